"""The part of a spectrum that can be fitted, in counts."""

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_spectral.spectra import Spectrum

NOT_COUNTS = "is not in plain counts, so its noise was judged from its scatter."
_LOWEST_KEV, _HIGHEST_KEV = 1.1, 42
_MOST_CHANNELS = 65536


def usable_channels(spectrum: Spectrum) -> slice:
    """Above the detector's threshold, and short of the last channel, which may hold overflow."""
    name, axis = spectrum.name, spectrum.axis
    if spectrum.axis_unit == "channel":
        raise InputError(f"{name} has no energy calibration: give one with --calibration")
    if spectrum.axis_unit != "keV":
        raise InputError(f"{name} is not an XRF spectrum: its axis is in {spectrum.axis_unit}")
    if len(axis) > _MOST_CHANNELS:
        raise InputError(f"{name} has {len(axis):,} channels; the limit is {_MOST_CHANNELS:,}")
    within = (axis >= _LOWEST_KEV) & (axis <= _HIGHEST_KEV)
    if np.count_nonzero(spectrum.values[within] < 0) > 0.05 * within.sum():
        raise InputError(f"{name} has negative counts: give it with its background left in")
    counted = np.flatnonzero(within & (spectrum.values > 0))
    if len(counted) < 2 or counted[-1] - counted[0] < 32:
        raise InputError(
            f"{name} has too few channels with counts between {_LOWEST_KEV} and {_HIGHEST_KEV} "
            f"keV to fit. Its axis runs from {axis[0]:.4g} to {axis[-1]:.4g} keV: is that right?"
        )
    step_kev = (axis[counted[-1]] - axis[counted[0]]) / (counted[-1] - counted[0])
    if step_kev > 0.13:
        raise InputError(f"{name}: channels of {step_kev:.3g} keV are too wide to tell lines apart")
    return slice(int(counted[0]) + 1, int(counted[-1]))


def without_gaps(values: Floats) -> Floats:
    places, known = np.arange(len(values)), np.isfinite(values)
    return np.interp(places, places[known], values[known])


def counts_per_unit(values: Floats) -> float:
    """1 for plain counts. For a rate or a scaled spectrum, what its own noise implies."""
    # Sixth differences leave little of a peak, and 924 times the noise's variance.
    squares, levels = np.diff(np.asarray(values, float), 6) ** 2 / 924, values[3:-3]
    # Medians of short runs: means are right for few counts, and the median passes over peaks.
    runs = len(squares) // 24
    noise, level = (it[: 24 * runs].reshape(runs, 24).sum(axis=1) for it in (squares, levels))
    noisy = (noise > 0) & (level > 0)
    implied = 0.9 * float(np.median(level[noisy] / noise[noisy])) if noisy.any() else 1
    is_whole = np.mean(np.abs(values - values.round()) < 1e-3) > 0.9 and values.max() >= 1
    return 1 if is_whole and implied > 0.3 else implied
