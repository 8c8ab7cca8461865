"""The acoustic classifier's RPCs."""

import math
from collections import Counter

import numpy as np

from intonaco.v1 import acoustic_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_acoustic import labels, outputs
from intonaco_acoustic.folder import LONGEST_TAP_S, read_folder, recordings_in
from intonaco_acoustic.grid import Grid
from intonaco_acoustic.long_recording import read_long_recording
from intonaco_acoustic.mapping import MappedSurvey, map_survey
from intonaco_acoustic.strikes import Fault, align_strikes, choose_channel, choose_scale
from intonaco_acoustic.survey import Survey
from intonaco_io.audio import open_recording
from intonaco_io.bundles import Bundle
from intonaco_io.errors import InputError
from intonaco_io.formats import TABLE_SUFFIXES
from intonaco_io.pictures import PlacedPicture, read_placed_picture

_UNITS = {pb.LENGTH_UNIT_MM: "mm", pb.LENGTH_UNIT_CM: "cm", pb.LENGTH_UNIT_M: "m"}


def map_taps(request: pb.MapTapsRequest, workspace: Workspace) -> pb.MapTapsResponse:
    photo = _photograph(request.photograph, workspace) if request.HasField("photograph") else None
    survey = _survey(request, workspace)
    workspace.place(request.survey)
    if request.HasField("zones"):
        path, name = workspace.read(request.zones), request.zones.file_name
        labels.apply_zones(survey, path, name, _UNITS.get(request.unit))
        workspace.place(request.zones)
    if request.HasField("labels"):
        labels.apply_labels(survey, workspace.read(request.labels), request.labels.file_name)
    labels.apply_references(survey, request.references)

    workspace.report(0.6, "judging the taps")
    by_picus_index = request.method == pb.TAP_METHOD_PICUS
    workspace.model = "picus-index/1" if by_picus_index else "flexure/1"
    title = request.survey.file_name.removesuffix(".zip")
    try:
        mapped = map_survey(survey, by_picus_index=by_picus_index)
    except InputError as error:
        raise InputError(f"{title}: {error}") from error

    workspace.report(0.85, "drawing the map")
    response = _response(mapped)
    outputs.write_taps(workspace.write("taps.csv"), mapped)
    outputs.write_areas(workspace.write("areas.svg"), mapped, title)
    response.map_transform.matrix[:] = outputs.draw_map(
        workspace.write("map.png"), mapped, title, photo
    )
    return response


def check_tap(request: pb.CheckTapRequest) -> pb.CheckTapResponse:
    with open_recording(request.recording, "the recording", LONGEST_TAP_S) as recording:
        channels = recording.read()
    samples = channels[:, choose_channel([channels])]
    strikes = align_strikes([samples], recording.rate_hz, choose_scale([samples]))
    fault = Fault(strikes.fault[0])
    return pb.CheckTapResponse(
        retake=fault is not Fault.NONE,
        reason=fault.reason,
        onset_s=strikes.onset_s[0],
        peak_fraction=np.abs(samples).max(initial=0),
        sample_rate_hz=recording.rate_hz,
    )


def _survey(request: pb.MapTapsRequest, workspace: Workspace) -> Survey:
    def progress(done_fraction: float) -> None:
        workspace.report(0.6 * done_fraction, "listening to the taps")

    if not request.HasField("survey"):
        raise InputError("the request names no survey")
    grid, asked = None, request.grid
    if request.HasField("grid"):
        row_pitch_mm = asked.row_pitch_mm or asked.pitch_mm
        grid = Grid(
            asked.columns,
            asked.rows,
            asked.pitch_mm,
            row_pitch_mm,
            asked.back_and_forth,
            asked.trust_count,
        )
    path, name = workspace.read(request.survey), request.survey.file_name
    if name.lower().endswith(TABLE_SUFFIXES):
        raise InputError(f"{name}: is a table; give the folder that holds it and the recordings")
    if name.lower().endswith(".zip"):
        with Bundle(path, name.removesuffix(".zip")) as bundle:
            recordings = recordings_in(bundle)
            if not grid or len(recordings) != 1:
                if request.skip_at_s or request.missed_at_s:
                    raise InputError("--skip-at and --missed-at are for one long recording")
                return read_folder(bundle, grid, _UNITS.get(request.unit), progress)
            path, name = workspace.scratch / "recording", recordings[0]
            bundle.copy(name, path)
    if not grid:
        raise InputError(
            f"{name}: a single recording needs its grid, such as --grid 16x16 --pitch-mm 30"
        )
    return read_long_recording(path, name, grid, request.skip_at_s, request.missed_at_s, progress)


def _photograph(asked: pb.Photograph, workspace: Workspace) -> PlacedPicture:
    name = asked.picture.file_name
    if not asked.HasField("picture"):
        raise InputError("the request's photograph names no picture")
    if not (1 <= asked.width_mm < 1e7 and math.isfinite(asked.left_mm + asked.top_mm)):
        raise InputError(
            f"{name}: say how much wall it shows with --photo-width-mm and, if its top left corner "
            "is not the taps' origin, where that is with --photo-origin-mm"
        )
    path = workspace.read(asked.picture)
    photo = read_placed_picture(path, name, asked.left_mm, asked.top_mm, asked.width_mm)
    mm = photo.original_pixel_mm
    workspace.place(asked.picture, [mm, 0, photo.left_mm, 0, mm, photo.top_mm, 0, 0, 1])
    return photo


def _response(mapped: MappedSurvey) -> pb.MapTapsResponse:
    surface = mapped.surface
    return pb.MapTapsResponse(
        total=pb.Extent(**surface.total._asdict()),
        areas=[
            pb.Detachment(
                id=outputs.area_id(rank),
                extent=pb.Extent(**found.extent._asdict()),
                centre_x_mm=round(found.outline.centroid.x, 1),
                centre_y_mm=round(found.outline.centroid.y, 1),
                tap_count=found.tap_count,
                open_ended=found.open_ended,
            )
            for rank, found in enumerate(surface.detachments)
        ],
        tapped_m2=round(surface.tapped_m2, 6),
        spacing_mm=round(surface.spacing_mm, 2),
        taps=pb.VerdictCounts(**Counter(verdict.value for verdict in mapped.assessment.verdicts)),
        needs_references=mapped.needs_references,
        zones=[
            pb.Zone(
                name=zone.name,
                tap_count=zone.tap_count,
                basis=f"BASIS_{zone.basis.name}",
                ringing_band_hz=zone.band_hz and round(zone.band_hz),
            )
            for zone in mapped.assessment.zones
        ],
        incomplete=mapped.is_incomplete,
        simulated=mapped.survey.simulated,
        notes=mapped.notes,
    )
