"""A saved cube as a scan: bands in rising order, and reflectance where that can be had."""

from collections.abc import Callable

import numpy as np

from intonaco_io.arrays import Flags, Floats
from intonaco_io.errors import InputError
from intonaco_spectral.files.axes import settle_axis, take_axis_beside
from intonaco_spectral.files.references import Referenced
from intonaco_spectral.files.saved import Given, SavedCube
from intonaco_spectral.files.scales import check_reflectance, settle_scale
from intonaco_spectral.spectra import Scan, Spectrum, strip_rows

_TRIED_ROWS = 8


class FileScan(Scan):
    def __init__(self, cube: SavedCube, given: Given, references: Referenced | None) -> None:
        self.name, self.width, self.height = cube.source, cube.width, cube.height
        self.facts, self.notes = cube.facts, cube.notes
        self._read = cube.read if references is None else references.window
        take_axis_beside(cube, [cube.bands], given)
        axis = settle_axis(cube, cube.bands, given)
        good = (
            np.ones(len(axis.order), bool)
            if cube.good_bands is None
            else cube.good_bands[axis.order]
        )
        if not good.any():
            raise InputError(f"{self.name}: all of its bands are marked as bad")
        if not good.all():
            self.notes.append(f"{self.name}: {(~good).sum()} bands marked as bad are left out")
        self.axis, self.axis_unit = axis.values[good], axis.unit
        order = axis.order[good]
        is_run = (np.diff(order) == 1).all()
        self._bands = slice(order[0], order[-1] + 1) if is_run else order
        self._scale = 1.0
        if references is not None and references.has_white:
            self.quantity = "reflectance"
        else:
            is_stated = axis.unit == "keV" or cube.full_scale or given.full_scale
            tried = np.zeros((0, len(order))) if is_stated else self._tried()
            self.quantity, self._scale = settle_scale(cube, axis.unit, tried, given)
        check_reflectance(self.name, self.quantity, given)

    def window(self, left: int, top: int, width: int, height: int) -> Floats:
        width, height = min(width, self.width - left), min(height, self.height - top)
        values = self._read(left, top, width, height)[..., self._bands]
        if self._scale != 1:
            values *= np.float32(1 / self._scale)
        return values

    def _tried(self) -> Floats:
        rows = np.unique(np.linspace(0, self.height - 1, _TRIED_ROWS + 2)[1:-1].astype(int))
        step = -(-self.width // 64)
        return np.concatenate([self.window(0, row, self.width, 1)[0, ::step] for row in rows])


def spectrum_at(scan: Scan, x: int, y: int) -> Spectrum:
    if not (0 <= x < scan.width and 0 <= y < scan.height):
        raise InputError(
            f"{scan.name}: has no pixel {x},{y}; its last is {scan.width - 1},{scan.height - 1}"
        )
    values = scan.window(x, y, 1, 1)[0, 0].astype(float)
    if np.isnan(values).all():
        raise InputError(f"{scan.name}: has no values at pixel {x},{y}")
    return Spectrum(f"x{x} y{y}", scan.axis, values, scan.axis_unit, scan.quantity, scan.facts)


def spectrum_over(
    scan: Scan,
    name: str,
    marked: Callable[[int, int], Flags] | None = None,
    progress: Callable[[float], None] = lambda done: None,
    *,
    add_counts: bool = False,
) -> Spectrum:
    """The mean of the pixels that `marked(top, rows)` marks, or of all.

    With `add_counts`, counts are summed instead, so that their noise is still that of counts.
    """
    totals, counts = np.zeros((2, len(scan.axis)))
    pixels, rows = 0, strip_rows(scan)
    for top in range(0, scan.height, rows):
        progress(top / scan.height)
        height = min(rows, scan.height - top)
        chosen = None if marked is None else marked(top, height)
        if chosen is not None and not chosen.any():
            continue
        values = scan.window(0, top, scan.width, height)
        values = values if chosen is None else values[chosen][np.newaxis]
        size = values.shape[0] * values.shape[1]
        sums = values.sum(axis=(0, 1), dtype=float)
        if np.isnan(sums).any():
            sums = np.nansum(values, axis=(0, 1), dtype=float)
            counts -= np.isnan(values).sum(axis=(0, 1))
        totals, counts, pixels = totals + sums, counts + size, pixels + size
    if not counts.any():
        raise InputError(f"{name}: marks no pixel of {scan.name} that has values")
    mean = np.divide(totals, counts, out=np.full_like(totals, np.nan), where=counts > 0)
    facts = {**scan.facts, "pixels": float(pixels)}
    if add_counts and scan.quantity == "counts":
        mean = mean * pixels
        facts |= {key: float(it) * pixels for key, it in facts.items() if key.endswith("_time_s")}
    return Spectrum(name, scan.axis, mean, scan.axis_unit, scan.quantity, facts)
