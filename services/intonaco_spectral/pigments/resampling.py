"""Any instrument's reflectance, on the model's wavelengths."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from intonaco_io.arrays import Flags, Floats
from intonaco_spectral.pigments.bands import NM
from intonaco_spectral.spectra import Spectrum

NEEDED = "at least 140 nm without a gap of over 50 nm, starting below 620 nm and ending above 600"
_WIDEST_GAP_NM = 50.5
_NOISIEST = 0.025  # a zigzag's height, beyond which the end of a spectrum is cut off


def resampling(axis_nm: Floats) -> Floats:
    """(point, band): a local parabola, which averages close points and joins distant ones.

    The columns of bands that were not measured are NaN.
    """
    matrix = np.full((len(axis_nm), len(NM)), np.nan, np.float32)
    if len(axis_nm) < 4:
        return matrix
    padded = np.r_[np.full(4, -np.inf), axis_nm, np.full(4, np.inf)]
    around = padded[np.searchsorted(axis_nm, NM)[:, None] + np.arange(8)] - NM[:, None]
    seen = (around[:, 4] - around[:, 3] <= _WIDEST_GAP_NM) | (np.abs(around).min(axis=1) <= 1.5)
    fourth_nearest = np.sort(np.abs(around[seen]))[:, 3]
    widths = (fourth_nearest * 0.4).clip(min=2.4)
    away = (axis_nm[:, None] - NM[seen]) / widths
    squares = (away * away).clip(max=25)
    weights = np.exp(squares / -2) * (squares < 25)
    terms = [weights]
    for _ in range(4):
        terms.append(terms[-1] * away)
    moments = np.array([term.sum(axis=0) for term in terms]).T
    normal = moments[:, np.add.outer(range(3), range(3))] + 1e-9 * np.eye(3)
    first_row = np.linalg.inv(normal)[:, 0]
    matrix[:, seen] = sum(first_row[:, power] * terms[power] for power in range(3))
    return matrix


def on_bands(spectra: Sequence[Spectrum]) -> Floats:
    """(spectrum, band), with NaN outside each one's longest usable stretch."""
    alike: dict[tuple[int, bytes], list[int]] = defaultdict(list)
    for at, spectrum in enumerate(spectra):
        alike[hash(spectrum.axis.tobytes()), np.isnan(spectrum.values).tobytes()].append(at)
    result = np.empty((len(spectra), len(NM)), np.float32)
    for rows in alike.values():
        first = spectra[rows[0]]
        known = ~np.isnan(first.values) & (first.axis > NM[0] - 60) & (first.axis < NM[-1] + 60)
        axis, values = first.axis[known], np.array([spectra[row].values[known] for row in rows])
        values = values.clip(-1, 5).astype(np.float32)
        matrix = resampling(axis)
        bands = values @ np.nan_to_num(matrix)
        seen = longest_run(~np.isnan(matrix.sum(axis=0)) & (len(axis) > 0))
        result[rows] = _trimmed(np.where(seen, bands, np.nan))
    return result


def is_enough(values: Floats) -> Flags:
    """Whether each of (spectrum, band) has the range that is `NEEDED`."""
    seen = ~np.isnan(values)
    first, last = np.where(seen, NM, 2000).min(axis=1), np.where(seen, NM, 0).max(axis=1)
    return np.asarray((last - first >= 140) & (first <= 620) & (last >= 600))


def longest_run(flags: Flags) -> Flags:
    runs = np.cumsum(~flags)
    longest = np.bincount(runs, flags).argmax()
    return np.asarray((runs == longest) & flags)


def _trimmed(values: Floats) -> Floats:
    """Without the ends that are noise, where lamps and detectors are faint.

    No pigment's curve turns twice within 10 nm there. The scatter of an instrument's own points
    would not tell, since its software has often smoothed them.
    """
    steps = np.pad(np.diff(values), ((0, 0), (1, 3)), constant_values=np.nan)
    before, first, second, after = (steps[:, at : at + len(NM)] for at in range(4))
    leg = np.where(first * second < 0, first, (first + second) * (second * after < 0))
    is_unclear = (before * first < 0) & (np.abs(leg) > _NOISIEST) | (values < -0.02)
    violet = np.logical_or.accumulate((is_unclear & (NM < 440))[:, ::-1], axis=1)[:, ::-1]
    infrared = np.logical_or.accumulate(is_unclear & (NM > 850), axis=1)
    violet[:, 1:] |= violet[:, :-1]  # the turn's other end
    return np.where(violet | infrared, np.nan, values)
