"""A mapped survey as files for people: the table, the map and the outlines."""

from collections import Counter
from pathlib import Path

import numpy as np

from intonaco_acoustic.assessment import DETACHED_ABOVE, SOUND_BELOW, Basis, Verdict
from intonaco_acoustic.mapping import MappedSurvey
from intonaco_acoustic.neighbours import is_placed
from intonaco_acoustic.strikes import Fault
from intonaco_acoustic.survey import Label
from intonaco_io.errors import InputError
from intonaco_io.figures import bounded_area, bounded_total
from intonaco_io.outlines import write_outlines
from intonaco_io.pictures import PlacedPicture
from intonaco_io.sheet import Box, Marker, Sheet
from intonaco_io.tables import as_text, write_table

# Blue through grey to vermilion: the ends differ in hue and in lightness for every kind of vision.
_COLOURS = ((133, 190, 230), (190, 216, 234), (240, 234, 214), (240, 170, 80), (200, 72, 0))
_MARKERS: dict[Verdict, Marker] = {
    Verdict.SOUND: "dot",
    Verdict.DETACHED: "square",
    Verdict.UNCERTAIN: "ring",
    Verdict.RETAKE: "cross",
}
_BASES = {
    Basis.TAPS: "the taps alone",
    Basis.REFERENCES: "reference taps",
    Basis.LABELS: "labelled taps",
    Basis.UNKNOWN: "nothing yet: give reference taps",
}
_AREAS_LISTED = 12


def area_id(rank: int) -> str:
    return f"A{rank + 1}"


def write_taps(path: Path, mapped: MappedSurvey) -> None:
    survey, assessment = mapped.survey, mapped.assessment

    def numbers(values: np.ndarray, form: str) -> list[str]:
        return ["" if value != value else format(value, form) for value in values.tolist()]

    columns = {
        "file": [as_text(name) for name in survey.names],
        "x_mm": numbers(survey.xy_mm[:, 0], ".12g"),
        "y_mm": numbers(survey.xy_mm[:, 1], ".12g"),
        "p_detached": numbers(assessment.p_detached, ".5f"),
        "verdict": [verdict.value for verdict in assessment.verdicts],
        "fault": [Fault(fault).reason for fault in survey.strikes.fault.tolist()],
        "label": [Label(label).name.lower() if label else "" for label in survey.labels.tolist()],
        "zone": [as_text(zone) for zone in survey.zones],
        "picus_index": numbers(assessment.picus_index, ".3f"),
    }
    if survey.time_s is not None:
        columns["time_s"] = numbers(survey.time_s, ".3f")
    write_table(path, list(columns), zip(*columns.values(), strict=True))


def write_areas(path: Path, mapped: MappedSurvey, title: str) -> None:
    outlines = (
        (area_id(rank), bounded_area(*found.extent), found.outline)
        for rank, found in enumerate(mapped.surface.detachments)
    )
    write_outlines(path, _box(mapped, None), "detached", _title(mapped, title), outlines)


def draw_map(
    path: Path, mapped: MappedSurvey, title: str, photo: PlacedPicture | None
) -> list[float]:
    """Draw the map, and return the matrix from its pixels to the surface's frame."""
    survey, assessment, surface = mapped.survey, mapped.assessment, mapped.surface
    box = _box(mapped, photo)
    total = bounded_total(*surface.total, incomplete=mapped.is_incomplete)
    total += "; references are needed" * mapped.needs_references
    side_px = int(np.clip(8 * max(box.width, box.height) / surface.spacing_mm, 900, 3000))
    subtitle = (
        f"Detached: {total}. Tapped: {surface.tapped_m2:.3g} m², every {surface.spacing_mm:.0f} mm."
    )
    sheet = Sheet(box, _title(mapped, title), subtitle, side_px)
    if photo:
        sheet.picture(photo)
    sheet.field(surface.x_mm, surface.y_mm, surface.p_detached, surface.tapped, _COLOURS)
    sheet.legend_heading("Probability of detachment")
    sheet.legend_ramp(_COLOURS, {at: f"{at:g}" for at in (0, SOUND_BELOW, 0.5, DETACHED_ABOVE, 1)})
    sheet.legend_entry("outline of a detached area", "line")
    sheet.legend_entry("not tapped", "hatch")

    sheet.legend_heading("Taps")
    counts, verdicts = Counter(assessment.verdicts), np.array(assessment.verdicts)
    for verdict, marker in _MARKERS.items():
        sheet.markers(
            survey.xy_mm[(verdicts == verdict) & is_placed(survey.xy_mm)],
            marker,
            surface.spacing_mm,
        )
        sheet.legend_entry(f"{verdict}: {counts[verdict]:,}", marker)
    sheet.legend_heading("Judged from")
    for basis in dict.fromkeys(zone.basis for zone in assessment.zones):
        sheet.legend_entry(_BASES[basis])

    for found in surface.detachments:
        for ring in (found.outline.exterior, *found.outline.interiors):
            sheet.line(np.asarray(ring.coords))
    if surface.detachments:
        sheet.legend_heading("Areas, with their bounds")
    for rank, found in enumerate(surface.detachments[:_AREAS_LISTED]):
        inside = found.outline.point_on_surface()
        sheet.label(inside.x, inside.y, area_id(rank))
        sheet.legend_entry(
            f"{area_id(rank)}  {bounded_area(*found.extent)}{' +' * found.open_ended}"
        )
    if len(surface.detachments) > _AREAS_LISTED:
        sheet.legend_entry(f"and {len(surface.detachments) - _AREAS_LISTED:,} smaller")
    if any(found.open_ended for found in surface.detachments[:_AREAS_LISTED]):
        sheet.legend_entry("+ runs into untapped wall")
    sheet.save(path)
    return sheet.pixels_to_mm


def _title(mapped: MappedSurvey, title: str) -> str:
    return f"{'SIMULATED. ' * mapped.survey.simulated}Detached plaster: {title}"


def _box(mapped: MappedSurvey, photo: PlacedPicture | None) -> Box:
    xy_mm = mapped.survey.xy_mm[is_placed(mapped.survey.xy_mm)]
    if photo:
        corner = np.array([photo.left_mm, photo.top_mm])
        opposite = corner + np.array([photo.width_mm, photo.height_mm])
        if not ((xy_mm >= corner) & (xy_mm <= opposite)).all(axis=1).any():
            raise InputError(
                f"no tap falls on the photograph, which spans x {corner[0]:g} to {opposite[0]:g} "
                f"and y {corner[1]:g} to {opposite[1]:g} mm: check its width and origin"
            )
    low, high = np.array([axis[[0, -1]] for axis in (mapped.surface.x_mm, mapped.surface.y_mm)]).T
    if photo:
        low, high = np.minimum(low, corner), np.maximum(high, opposite)
    return Box(*low.tolist(), *(high - low).tolist())
