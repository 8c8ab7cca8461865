"""The RPC on thermal sequences."""

import numpy as np

from intonaco.scales import check_scale, place
from intonaco.v1 import thermography_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_detection.thermal import drawing, outputs
from intonaco_detection.thermal.analysis import DEFAULT_METHOD, Analysis, Method, analyse
from intonaco_detection.thermal.sequences import Sequence, read_sequence
from intonaco_detection.thermal.stacks import TimeAxis
from intonaco_io.errors import InputError

_METHODS: dict[int, Method] = {
    pb.THERMAL_METHOD_UNSPECIFIED: DEFAULT_METHOD,
    pb.THERMAL_METHOD_PCT: "pct",
    pb.THERMAL_METHOD_PPT: "ppt",
    pb.THERMAL_METHOD_CAE: "cae",
    pb.THERMAL_METHOD_SNGAN: "sngan",
}
_TIME_AXES: dict[int, TimeAxis] = {pb.TIME_AXIS_FIRST: "first", pb.TIME_AXIS_LAST: "last"}


def analyse_thermal(
    request: pb.AnalyseThermalRequest, workspace: Workspace
) -> pb.AnalyseThermalResponse:
    _check(request)
    title = request.sequence.file_name.removesuffix(".zip")
    sequence = read_sequence(
        workspace.read(request.sequence),
        request.sequence.file_name,
        workspace.scratch,
        _TIME_AXES.get(request.time_axis),
        workspace.stage(0, 0.4, "reading the frames"),
    )
    count, rows, columns = sequence.frames.shape
    frame = place(request, columns, [request.sequence], workspace)
    pixel_mm = frame.pixel_mm if frame else 0
    response = pb.AnalyseThermalResponse(
        frame_count=count,
        width_px=columns,
        height_px=rows,
        pixel_mm=pixel_mm or None,
        notes=sequence.notes,
    )
    if count == 1:
        _show_single_frame(sequence, title, response, workspace)
        return response

    method = _METHODS[request.method]
    workspace.model = f"thermal-{method}/1"
    try:
        analysis = analyse(
            sequence.frames,
            method,
            request.seed,
            workspace.stage(0.4, 0.85, "comparing with a sound wall"),
        )
    except InputError as error:
        raise InputError(f"{title}: {error}") from error
    workspace.report(0.85, "drawing the map")
    _write(analysis, method, title, pixel_mm, workspace)
    response.method = pb.ThermalMethod.Value(f"THERMAL_METHOD_{method.upper()}")  # type: ignore[assignment]
    _describe(analysis, response)
    if sequence.frames.itemsize == 1:
        response.notes.append("The frames have 8 bits: their range must be the same in all.")
    if not pixel_mm:
        response.notes.append("Sizes are in pixels: give --pixel-mm or --width-mm for millimetres.")
    return response


def _check(request: pb.AnalyseThermalRequest) -> None:
    if not request.HasField("sequence"):
        raise InputError("the request names no thermal sequence")
    if request.method not in _METHODS:
        raise InputError(f"there is no thermal method {request.method}")
    check_scale(request)


def _show_single_frame(
    sequence: Sequence, title: str, response: pb.AnalyseThermalResponse, workspace: Workspace
) -> None:
    frame = np.where(np.isfinite(sequence.frames[0]), sequence.frames[0], np.float32("nan"))
    if np.isnan(frame).all():
        raise InputError(f"{title}: it holds no numbers")
    unit = "°C" if sequence.celsius else "counts, or the file's own unit"
    drawing.draw_frame(workspace.write("frame.png"), frame, title, unit, response.pixel_mm)
    outputs.write_values(workspace.write("frame.tif"), frame)
    found = response.single_frame
    found.lowest, found.highest = float(np.nanmin(frame)), float(np.nanmax(frame))
    found.celsius = sequence.celsius
    response.notes.append(
        "A single frame cannot show hidden defects: they look the same in it as paint, damp, "
        "draughts and the lens's vignetting. Record a sequence as the surface cools."
    )


def _write(
    analysis: Analysis, method: Method, title: str, pixel_mm: float, workspace: Workspace
) -> None:
    findings, signed = analysis.findings, analysis.cold_frames > 0
    outputs.write_mask(workspace.write("defects.png"), findings.mask(sure=True))
    outputs.write_mask(workspace.write("uncertain.png"), findings.mask(sure=False))
    score = np.where(findings.unjudged, np.nan, findings.score)
    outputs.write_values(workspace.write("score.tif"), score)
    outputs.write_defects(workspace.write("defects.csv"), findings, pixel_mm, signed=signed)
    outputs.write_outlines(workspace.write("defects.svg"), findings, title, pixel_mm)
    drawing.draw_map(workspace.write("map.png"), analysis, title, pixel_mm)
    kind = "Phase at harmonic" if method == "ppt" else "Principal component"
    drawing.draw_pictures(
        workspace.write("components.png"), analysis.pictures, title, kind, pixel_mm
    )


def _describe(analysis: Analysis, response: pb.AnalyseThermalResponse) -> None:
    findings, mm = analysis.findings, response.pixel_mm

    def area(pixels: int) -> pb.ThermalArea:
        return pb.ThermalArea(area_px=pixels, area_mm2=round(pixels * mm**2, 4) if mm else None)

    for name, found in zip(outputs.defect_ids(findings), findings.defects, strict=True):
        x, y = found.centre_px
        cools = pb.COOLING_RATE_SLOWER if found.contrast > 0 else pb.COOLING_RATE_FASTER
        response.defects.add(
            id=name,
            uncertain=not found.sure,
            size=area(found.area_px),
            centre_x_px=round(x, 2),
            centre_y_px=round(y, 2),
            peak_score=round(found.peak_score, 1),
            contrast_fraction=round(abs(found.contrast), 3),
            cools=cools if analysis.cold_frames else pb.COOLING_RATE_UNSPECIFIED,
            open_ended=found.at_edge,
        )
    response.defective.CopyFrom(area(int(findings.mask(sure=True).sum())))
    response.uncertain.CopyFrom(area(int(findings.mask(sure=False).sum())))
    response.not_judged.CopyFrom(area(int(findings.unjudged.sum())))
    response.cold_frame_count = analysis.cold_frames
    response.cooling_frame_count = response.frame_count - analysis.first_frame
    response.dead_pixel_count = analysis.dead_pixels
    response.notes.extend(analysis.notes)
