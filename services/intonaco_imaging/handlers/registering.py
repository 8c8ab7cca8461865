"""The RPC that lays one picture on another."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from intonaco.scales import check_scale, frame_picture
from intonaco.v1 import registration_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_imaging.handlers.aligning import (
    check_named,
    place_registered,
    quality_of,
    registered,
)
from intonaco_imaging.resampling import Resampler, resample
from intonaco_imaging.showing import write_chequerboard, write_matches
from intonaco_io.errors import InputError
from intonaco_io.masks import check_same_size
from intonaco_io.planes import Plane

_MOST_COMPANIONS = 200


def register_picture(
    request: pb.RegisterPictureRequest, workspace: Workspace
) -> pb.RegisterPictureResponse:
    _check(request)
    workspace.model = "registration/1"
    base, picture = workspace.pictures(request.base, request.picture)
    response = pb.RegisterPictureResponse(
        frame=frame_picture(request, base, [request.base], workspace)
    )
    found = registered(
        base,
        picture,
        request.points,
        workspace,
        refine=not request.points_only,
        may_bend=not request.flat,
    )
    response.notes.extend([*base.notes, *picture.notes, *found.notes])
    middle = found.overlap.outline.mean(axis=0)

    aligned = picture.blank(base.width, base.height, base.frame)
    covered = Plane(base.width, base.height, workspace.scratch)
    resampler = Resampler(picture, found.warp, middle, nearest=request.nearest)
    share = resample(resampler, aligned, covered, workspace.stage(0.4, 0.6, "resampling"))
    response.quality.CopyFrom(quality_of(found, share))
    place_registered(request.picture, found, workspace)

    workspace.report(0.6, "writing the result")
    response.aligned_file = f"aligned{picture.lossless_suffix}"
    with ThreadPoolExecutor(1) as thread:  # compressing takes longest, and one core
        saved = thread.submit(aligned.save, workspace.write(response.aligned_file))
        covered.save_png(workspace.write("covered.png"))
        matched = found.matched
        centres = matched.centres[matched.agreeing] if matched else np.empty((0, 2))
        write_chequerboard(workspace.write("chequerboard.png"), base, aligned, centres)
        if matched:
            write_matches(workspace.write("matches.png"), base, matched)
        saved.result()

    progress = workspace.stage(0.9, 1, "moving the other pictures")
    for file in request.companions:
        companion = workspace.picture(file)
        check_same_size(companion, picture)
        moved = companion.blank(base.width, base.height, base.frame)
        resample(
            Resampler(companion, found.warp, middle, nearest=request.nearest), moved, None, progress
        )
        name = f"aligned-{Path(file.file_name).stem}{companion.lossless_suffix}"
        moved.save(workspace.write(name))
        response.companion_files.append(name)
        response.notes.extend(companion.notes)
        place_registered(file, found, workspace)
    return response


def _check(request: pb.RegisterPictureRequest) -> None:
    check_named(base=request.base, picture=request.picture)
    check_scale(request)
    if request.points_only and not request.HasField("points"):
        raise InputError("--points-only needs --points")
    if len(request.companions) > _MOST_COMPANIONS:
        raise InputError(f"--also takes at most {_MOST_COMPANIONS} pictures")
    stems = [Path(file.file_name).stem.casefold() for file in request.companions]
    for stem in stems:
        if stems.count(stem) > 1:
            raise InputError(f"--also: two pictures are named {stem}; rename one")
