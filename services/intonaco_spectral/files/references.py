"""Reflectance from raw values: (sample - dark) / (white - dark), times the white's reflectance."""

import warnings
from collections.abc import Callable

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_spectral.files.saved import Saved, SavedCube, SavedSpectra, Windows
from intonaco_spectral.spectra import STRIP_BYTES

Reference = SavedCube | SavedSpectra


class Referenced:
    """A cube under its references, each a spectrum, a scanned line, or a frame of its size."""

    def __init__(
        self, cube: SavedCube, white: Reference | None, dark: Reference | None, reflectance: float
    ) -> None:
        self._read, self._reflectance = cube.read, np.float32(reflectance)
        self.has_white = white is not None
        self._white = None if white is None else _windows(white, cube)
        self._dark = None if dark is None else _windows(dark, cube)
        if white is not None and self._white is not None:
            row = 0, cube.height // 2, cube.width, 1
            _check_bright(white, self._white(*row), self._dark(*row) if self._dark else None)

    def window(self, left: int, top: int, width: int, height: int) -> Floats:
        place = left, top, width, height
        values = self._read(*place)
        dark = self._dark(*place) if self._dark else None
        if dark is not None:
            values -= dark
        if self._white is not None:
            values *= _gains(self._white(*place), dark, self._reflectance)
        return values


def referenced_spectra(
    spectra: SavedSpectra, white: Reference | None, dark: Reference | None, reflectance: float
) -> Floats:
    points = spectra.values.shape[1]
    darkness = None if dark is None else _spectrum(dark, spectra, points)
    values = spectra.values if darkness is None else spectra.values - darkness
    if white is None:
        return values
    brightness = _spectrum(white, spectra, points)
    _check_bright(white, brightness, darkness)
    return values * _gains(brightness, darkness, reflectance)


def _gains(white: Floats, dark: Floats | None, reflectance: float | np.float32) -> Floats:
    """NaN where the white is no brighter than the dark, as at a dead pixel."""
    span = white if dark is None else white - dark
    return np.asarray(np.divide(reflectance, span, out=np.full_like(span, np.nan), where=span > 0))


def _check_bright(file: Reference, white: Floats, dark: Floats | None) -> None:
    if np.isnan(_gains(white, dark, 1)).mean() > 0.5:
        raise InputError(f"{file.source}: is no brighter than the dark; are the two swapped?")


def _windows(reference: Reference, cube: SavedCube) -> Windows:
    """Arrays that broadcast against the cube's windows."""
    if isinstance(reference, SavedCube) and reference.width == cube.width:
        _check_bands(reference, reference.bands, cube, cube.bands)
        if reference.height == cube.height:
            return reference.read
        line = _line(reference).astype(np.float32)[np.newaxis]
        # Laid out like the cube, so that arithmetic runs through both in order.
        line, values = np.empty_like(cube.read(0, 0, cube.width, 1)), line
        line[:] = values
        return lambda left, top, width, height: line[:, left : left + width]
    spectrum = _spectrum(reference, cube, cube.bands).astype(np.float32)
    if isinstance(reference, SavedCube):
        cube.notes.append(
            f"{reference.source}: is not as wide as {cube.source}, so its mean spectrum is used, "
            "and uneven light is not corrected"
        )
    return lambda left, top, width, height: spectrum


def _spectrum(reference: Reference, saved: Saved, points: int) -> Floats:
    values = _line(reference) if isinstance(reference, SavedCube) else reference.values
    _check_bands(reference, values.shape[1], saved, points)
    return _mean(lambda: np.nanmean(values, axis=0))


def _line(cube: SavedCube) -> Floats:
    """(column, band): the mean of its rows."""
    totals, counts = np.zeros((2, cube.width, cube.bands))
    rows = max(1, STRIP_BYTES // (4 * cube.width * cube.bands))
    for top in range(0, cube.height, rows):
        values = cube.read(0, top, cube.width, min(rows, cube.height - top))
        totals += np.nansum(values, axis=0, dtype=float)
        counts += np.isfinite(values).sum(axis=0)
    return _mean(lambda: totals / counts)


def _mean(mean: Callable[[], Floats]) -> Floats:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of nothing is NaN
        return mean()


def _check_bands(reference: Reference, count: int, saved: Saved, points: int) -> None:
    if count != points:
        raise InputError(f"{reference.source}: has {count} bands, but {saved.source} has {points}")
    own, other = reference.axis, saved.axis
    if own is not None and other is not None and not np.allclose(own, other, rtol=1e-3):
        raise InputError(f"{reference.source}: its bands are not those of {saved.source}")
