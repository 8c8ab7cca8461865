"""Spectra as a table, which `spectra show` reads back."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.tables import as_text, write_table
from intonaco_spectral.spectra import AxisUnit, Spectrum

AXIS_HEADINGS: dict[AxisUnit, str] = {
    "nm": "wavelength_nm",
    "1/cm": "wavenumber_cm-1",
    "keV": "energy_kev",
    "channel": "channel",
}
_SAME_WITHIN_STEPS = 0.02  # as the phases of one assay are


def write_spectra(path: Path, spectra: Sequence[Spectrum]) -> bool:
    """The axis, then a column for each. Says whether their axes differed, and were interpolated."""
    axis = spectra[0].axis
    differ = not all(_is_same(it.axis, axis) for it in spectra)
    if differ:
        axis = _common_axis(spectra)
    columns = [_along(axis, it) if differ else it.values for it in spectra]
    header = [AXIS_HEADINGS[spectra[0].axis_unit], *(as_text(it.name) for it in spectra)]
    write_table(path, header, map(_cells, np.column_stack([axis, *columns])))
    return differ


def write_points(path: Path, spectra: Sequence[Spectrum]) -> None:
    """A row for each point as it was measured, under its spectrum's name."""
    rows = (
        [as_text(it.name), *_cells(point)]
        for it in spectra
        for point in np.column_stack([it.axis, it.values])
    )
    write_table(path, ["spectrum", AXIS_HEADINGS[spectra[0].axis_unit], "value"], rows)


def _cells(row: Floats) -> list[str]:
    return [f"{value:.9g}" if value == value else "" for value in row.tolist()]


def _step(axis: Floats) -> float:
    return float(np.median(np.diff(axis))) if len(axis) > 1 else 0


def _is_same(axis: Floats, other: Floats) -> bool:
    if axis is other or len(axis) != len(other):
        return axis is other
    return bool(np.abs(axis - other).max() <= _SAME_WITHIN_STEPS * _step(axis))


def _common_axis(spectra: Sequence[Spectrum]) -> Floats:
    """In each stretch, the points of the finest axis that reaches it."""
    parts: list[Floats] = []
    covered: list[tuple[float, float]] = []
    for axis in sorted({id(it.axis): it.axis for it in spectra}.values(), key=_step):
        new = axis
        for low, high in covered:
            new = new[(new < low) | (new > high)]
        if len(new):
            parts.append(new)
            covered.append((axis[0], axis[-1]))
    return np.sort(np.concatenate(parts))


def _along(axis: Floats, spectrum: Spectrum) -> Floats:
    return np.interp(axis, spectrum.axis, spectrum.values, left=np.nan, right=np.nan)
