"""The part of a spectrum that can be fitted, in counts."""

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_spectral.spectra import Spectrum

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
    """1 for whole counts. For a rate or a scaled spectrum, what its own noise implies."""
    if np.mean(np.abs(values - values.round()) < 1e-3) > 0.9 and values.max() >= 1:
        return 1
    bends = np.diff(values, 2) ** 2 / 6
    levels = (values[:-2] + 4 * values[1:-1] + values[2:]) / 6
    # Medians of short runs: means are right for few counts, and the median passes over peaks.
    runs = len(bends) // 16
    noise, level = (it[: 16 * runs].reshape(runs, 16).sum(axis=1) for it in (bends, levels))
    noisy = (noise > 0) & (level > 0)
    return 0.9 * float(np.median(level[noisy] / noise[noisy])) if noisy.any() else 1
