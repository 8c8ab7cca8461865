"""The RPC that makes a true-to-scale picture."""

import math

import numpy as np

from intonaco.scales import check_scale, described
from intonaco.v1 import registration_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_imaging.handlers.aligning import check_named, transform_of
from intonaco_imaging.rectifying import Bar, Rectification, by_bars, by_corners, by_points
from intonaco_imaging.registration.mark_tables import read_measured_points
from intonaco_imaging.registration.marks import check_inside
from intonaco_imaging.registration.warps import Warp
from intonaco_imaging.resampling import Resampler, resample
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.planes import Plane

_MOST_BARS, _SHORTEST_BAR_PX = 50, 10


def rectify_picture(
    request: pb.RectifyPictureRequest, workspace: Workspace
) -> pb.RectifyPictureResponse:
    _check(request)
    workspace.model = "rectification/1"
    picture = workspace.picture(request.picture)
    size = np.array([picture.width, picture.height], float)
    found = _rectification(request, size, workspace)
    frame, width, height = found.framed(size, request.pixel_mm, request.margin_mm)
    warp = Warp(np.linalg.inv(found.to_mm) @ np.reshape(frame.matrix, (3, 3)))
    base, covered = picture.blank(width, height, frame), Plane(width, height, workspace.scratch)
    resampler = Resampler(picture, warp, np.array([width, height]) / 2)
    resample(resampler, base, covered, workspace.stage(0.2, 0.6, "resampling"))

    workspace.report(0.6, "writing the result")
    response = pb.RectifyPictureResponse(
        frame=described(base),
        base_file=f"base{picture.lossless_suffix}",
        transform=transform_of(found.to_mm),
        error_mm=found.error_mm and round(found.error_mm, 3),
        proportion_error_fraction=found.proportion_error and round(found.proportion_error, 4),
        notes=[*picture.notes, *found.notes],
    )
    base.save(workspace.write(response.base_file))
    covered.save_png(workspace.write("covered.png"))
    workspace.frame = frame
    workspace.place(request.picture, response.transform.matrix)
    return response


def _check(request: pb.RectifyPictureRequest) -> None:
    check_named(picture=request.picture)
    check_scale(request)
    has_sides = request.HasField("width_mm") or request.HasField("height_mm")
    if request.HasField("points") == bool(request.corners or request.bars or has_sides):
        raise InputError(
            "give either --points, a table of measured points, or --corners with --width-mm and "
            "--height-mm or a --bar, or a --bar alone"
        )
    if (has_sides or request.corners) and len(request.corners) != 4:
        raise InputError("--corners takes the four corners of the rectangle that was measured")
    if request.corners and not (has_sides or request.bars):
        raise InputError("--corners needs a length: --width-mm and --height-mm, or a --bar")
    if len(request.bars) > _MOST_BARS:
        raise InputError(f"--bar can be given at most {_MOST_BARS} times")
    lengths = [("--bar", bar.length_mm) for bar in request.bars]
    for option, length in lengths + [("--height-mm", request.height_mm)] * request.HasField(
        "height_mm"
    ):
        if not 0.1 <= length <= 1e6:
            raise InputError(f"{option} takes a length from 0.1 to 1,000,000")
    if not 0 <= request.margin_mm <= 1e6:
        raise InputError("--margin-mm takes a length from 0 to 1,000,000")


def _rectification(
    request: pb.RectifyPictureRequest, size: Floats, workspace: Workspace
) -> Rectification:
    name = request.picture.file_name

    def places(option: str, *given: pb.PixelPlace) -> Floats:
        found = np.array([(place.x_px, place.y_px) for place in given])
        check_inside([option] * len(found), found, size, name)
        return found

    if request.HasField("points"):
        marks = read_measured_points(workspace.read(request.points), request.points.file_name)
        check_inside(marks.full_names, marks.in_picture, size, name)
        return by_points(marks)
    bars = [Bar(places("--bar", bar.start, bar.end), bar.length_mm) for bar in request.bars]
    if any(math.dist(*bar.ends_px) < _SHORTEST_BAR_PX for bar in bars):
        raise InputError(f"--bar: its ends must be at least {_SHORTEST_BAR_PX} pixels apart")
    if not request.corners:
        return by_bars(bars, size)
    sides_mm = request.width_mm, request.height_mm
    return by_corners(places("--corners", *request.corners), sides_mm, bars, size)
