"""The RPC that finds what changed between two photographs."""

from collections.abc import Sequence

from intonaco.scales import check_scale, frame_picture
from intonaco.v1 import picture_change_pb2 as pb
from intonaco.v1.registration_pb2 import PixelPlace
from intonaco.workspace import Workspace
from intonaco_imaging.change.judging import Judge, Pair
from intonaco_imaging.change.tally import Change, Tally
from intonaco_imaging.handlers.aligning import (
    check_named,
    place_registered,
    quality_of,
    registered,
)
from intonaco_imaging.resampling import Resampler, each_tile, resample
from intonaco_io.errors import InputError
from intonaco_io.planes import Plane
from intonaco_io.tables import write_table
from intonaco_io.threads import on_one_thread

_MOST_LISTED = 100
_CAUTION = (
    "A change is a difference that light does not explain. Narrow shadows, glints and things "
    "that stand before the surface can pass for one: look at each before you record it."
)


@on_one_thread
def compare_pictures(
    request: pb.ComparePicturesRequest, workspace: Workspace
) -> pb.ComparePicturesResponse:
    check_named(before=request.before, after=request.after)
    check_scale(request)
    workspace.model = "picture-change/1"
    before, after = workspace.pictures(request.before, request.after)
    response = pb.ComparePicturesResponse(
        frame=frame_picture(request, before, [request.before], workspace)
    )
    found = registered(before, after, request.points, workspace)
    if not found.matched:
        raise InputError(f"{after.name}: shares too little detail with {before.name} to compare")
    place_registered(request.after, found, workspace)
    aligned = after.blank(before.width, before.height, before.frame)
    covered = Plane(before.width, before.height, workspace.scratch)
    resampler = Resampler(after, found.warp, found.overlap.outline.mean(axis=0))
    share = resample(resampler, aligned, covered, workspace.stage(0.4, 0.5, "resampling"))

    workspace.report(0.5, "learning the light")
    judge = Judge.of(Pair(before, aligned, covered))
    tally = Tally(before.width, before.height, workspace.scratch)
    progress = workspace.stage(0.55, 0.85, "comparing")
    for window, verdicts in each_tile(before.width, before.height, judge.verdicts, progress):
        tally.add(window, verdicts)
    changes = tally.changes()

    workspace.report(0.85, "writing the result")
    response.quality.CopyFrom(quality_of(found, share))
    response.compared_px, response.uncertain_px = tally.compared_px, tally.uncertain_px
    _list(changes, response, workspace)
    for name in ("changed", "uncertain", "compared"):
        getattr(tally, name).save_png(workspace.write(f"{name}.png"))
    aligned.save(workspace.write(f"aligned{after.lossless_suffix}"))
    tally.write_sheet(workspace.write("before-after.png"), before, aligned, changes)
    response.notes.extend([*before.notes, *after.notes, *found.notes, *[_CAUTION] * bool(changes)])
    if response.changed_px + response.uncertain_px > 0.3 * response.compared_px:
        response.notes.append(
            "So much differs that light is hard to tell from change: some may be missed."
        )
    return response


def _list(
    changes: Sequence[Change], response: pb.ComparePicturesResponse, workspace: Workspace
) -> None:
    frame = response.frame
    listed = [
        pb.PictureChange(
            id=number,
            centre=PixelPlace(x_px=round(it.x_px, 1), y_px=round(it.y_px, 1)),
            area_px=it.area_px,
            area_mm2=round(it.area_px * frame.pixel_mm**2, 6) if frame.pixel_mm else None,
            lightness_change=round(it.lightness_change, 1),
            colour_change=round(it.colour_change, 1),
        )
        for number, it in enumerate(changes, 1)
    ]
    response.change_count, response.changed_px = len(changes), sum(it.area_px for it in changes)
    response.changes.extend(listed[:_MOST_LISTED])
    if frame.pixel_mm:
        response.changed_mm2 = round(response.changed_px * frame.pixel_mm**2, 6)

    def row(it: pb.PictureChange) -> list[str]:
        x, y = it.centre.x_px, it.centre.y_px
        in_mm = frame.left_mm + x * frame.pixel_mm, frame.top_mm + y * frame.pixel_mm, it.area_mm2
        cells = it.id, x, y, it.area_px, it.lightness_change, it.colour_change
        return [*map(str, cells), *(f"{each:.3f}" if frame.pixel_mm else "" for each in in_mm)]

    header = "id x_px y_px area_px lightness_change colour_change x_mm y_mm area_mm2"
    write_table(workspace.write("changes.csv"), header.split(), map(row, listed))
