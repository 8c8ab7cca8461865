"""The RPC that takes a cradle out of a radiograph."""

from collections.abc import Iterator

import numpy as np

from intonaco.scales import frame_picture
from intonaco.v1 import cradle_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_imaging.cradle import outputs
from intonaco_imaging.cradle.finding import Finding, find_members, finding_of
from intonaco_imaging.cradle.members import Member, read_members, write_members
from intonaco_imaging.cradle.radiograph import Radiograph
from intonaco_imaging.cradle.removal import Cradle, fit_cradle
from intonaco_io.decoding import HYPOTHESIS
from intonaco_io.errors import InputError
from intonaco_io.rasters import Picture

_IS_POSITIVE: dict[int, bool | None] = {
    pb.RADIOGRAPH_POLARITY_UNSPECIFIED: None,
    pb.RADIOGRAPH_POLARITY_NEGATIVE: False,
    pb.RADIOGRAPH_POLARITY_POSITIVE: True,
}


def remove_cradle(request: pb.RemoveCradleRequest, workspace: Workspace) -> pb.RemoveCradleResponse:
    if not request.HasField("radiograph"):
        raise InputError("the request names no radiograph")
    if request.polarity not in _IS_POSITIVE:
        raise InputError(f"there is no polarity {request.polarity}")
    workspace.model = "cradle-shadows/1"
    picture = workspace.picture(request.radiograph)
    frame = frame_picture(request, picture, [request.radiograph], workspace)
    workspace.report(0.1, "finding the members")
    radiograph, size = Radiograph(picture), (picture.width, picture.height)
    if request.HasField("members"):
        drawn = read_members(workspace.read(request.members), request.members.file_name, *size)
        finding = finding_of(radiograph, drawn, _IS_POSITIVE[request.polarity])
    else:
        finding = find_members(radiograph, _IS_POSITIVE[request.polarity])
    radiograph = radiograph.inverted() if finding.is_positive else radiograph
    progress = workspace.stage(0.2, 0.5, "measuring the wood")
    cradle = fit_cradle(radiograph, finding.members, progress, grain=not request.keep_grain)
    parts = outputs.take_out(radiograph, cradle, workspace.stage(0.5, 0.8, "taking it out"))

    workspace.report(0.8, "saving")
    members = [it.member for it in cradle.shadows]
    cleaned_file = f"cleaned{picture.lossless_suffix}"
    description = f"{HYPOTHESIS} A radiograph without its cradle." if members else ""
    parts.cleaned.save(workspace.write(cleaned_file), description)
    parts.removed.save(workspace.write("cradle.tif"), f"The radiograph less {cleaned_file}.")
    write_members(workspace.write("members.csv"), members, *size)
    if finding.doubtful:
        write_members(workspace.write("doubtful.csv"), finding.doubtful, *size)
    left = [*finding.doubtful, *cradle.unseen]
    preview = picture.preview(outputs.OVERLAY_PX)
    outputs.write_overlay(workspace.write("overlay.png"), picture, preview, members, left)
    if members:
        outputs.write_sheet(workspace.write("before-after.png"), preview, parts)
    judged = "POSITIVE" if finding.is_positive else "NEGATIVE"
    return pb.RemoveCradleResponse(
        frame=frame,
        cleaned_file=cleaned_file,
        members=[_described(it, picture) for it in members],
        doubtful_count=len(finding.doubtful),
        polarity=f"RADIOGRAPH_POLARITY_{judged}" if members else request.polarity,
        changed_fraction=round(parts.changed_fraction, 4),
        burnt_out_fraction=round(parts.burnt_out_fraction, 4),
        notes=[*picture.notes, *_notes(request, finding, cradle, parts)],
    )


def _described(member: Member, picture: Picture) -> pb.CradleMember:
    corners = member.corners(picture.width, picture.height)
    return pb.CradleMember(
        name=member.name,
        vertical=member.vertical,
        corners_px=np.round(corners, 1).ravel().tolist(),
        width_px=round(member.width, 1),
        width_mm=round(member.width * picture.frame.pixel_mm, 1) if picture.frame else None,
    )


def _notes(
    request: pb.RemoveCradleRequest, finding: Finding, cradle: Cradle, parts: outputs.Parts
) -> Iterator[str]:
    if not finding.members and not request.HasField("members"):
        yield (
            "No cradle or stretcher was found, so the radiograph is unchanged. If it has one that "
            "is faint, or leans by over 6°, outline it in members.csv and give that with --members."
        )
    if finding.doubtful:
        yield (
            "The straight bands in doubtful.csv, pink in overlay.png, look more like paint than "
            "wood, and were left. Add any that are wood to members.csv, for --members."
        )
    for member in cradle.unseen:
        yield f"Member {member.name} was left: no edge of wood shows near its outline."
    for shadow in cradle.shadows:
        if any(edge.rise == 0 for edge in shadow.edges):
            yield (
                f"One side of member {shadow.member.name} shows no edge near its outline, and was "
                "taken as drawn. If a line is left there, correct it in members.csv."
            )
    if cradle.shadows and not finding.is_polarity_clear:
        shade, other = ("dark", "negative") if finding.is_positive else ("light", "positive")
        yield f"The {shade} bands were taken for wood. If they are gaps, give --polarity {other}."
    ungrained = [it.member.name for it in cradle.shadows if it.member not in cradle.with_grain]
    if ungrained and not request.keep_grain:
        yield (
            f"The grain was left in {', '.join(ungrained)}: the member, or the painting that shows "
            "beside it, is too narrow to tell it from the panel's."
        )
    if parts.burnt_out_fraction > 0.005:
        yield (
            f"{parts.burnt_out_fraction:.1%} of what lay under the wood was burnt out. It comes "
            "back as a flat grey, and the paint there may be denser than that."
        )
