"""A first correction of a file's energy scale, from where its peaks lie."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import convolve1d

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.lines import line_groups
from intonaco_spectral.fluorescence.sources import COMMON

MOST_GAIN, MOST_OFFSET_KEV = 0.04, 0.2
_USUAL = ("Ar", "Ca", "Ti", "Fe", "Cu", "Zn", "Sr", "Hg", "Pb", "Rh")


@dataclass(frozen=True)
class Calibration:
    """What is added to the file's energy E: offset + gain E + bend E²."""

    offset_kev: float = 0
    gain: float = 0
    bend_per_kev: float = 0

    @property
    def shift_kev(self) -> float:
        """At 10 keV."""
        return float(self.corrected(np.array([10.0]))[0]) - 10

    def corrected(self, axis_kev: Floats) -> Floats:
        return axis_kev + self.offset_kev + (self.gain + self.bend_per_kev * axis_kev) * axis_kev


def peaks(axis_kev: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The energies of the clear peaks, and their heights in standard deviations."""
    sigma = max(0.07 / float(np.median(np.diff(axis_kev))), 0.8)
    reach = np.arange(-int(4 * sigma), int(4 * sigma) + 1) / sigma
    kernel = (1 - reach**2) * np.exp(-(reach**2) / 2)
    kernel -= kernel.mean()
    height = convolve1d(counts, kernel, mode="nearest")
    noise = np.sqrt(convolve1d(np.maximum(counts, 1), kernel**2, mode="nearest"))
    before, here, after = height[:-2], height[1:-1], height[2:]
    clear = np.flatnonzero((here > before) & (here >= after) & (here > 4 * noise[1:-1]))
    shift = (before - after)[clear] / (before - 2 * here + after)[clear] / 2
    energies = np.interp(clear + 1 + shift, np.arange(len(axis_kev)), axis_kev)
    return energies, (height / noise)[clear + 1]


def match_peaks(axis_kev: Floats, counts: Floats) -> Calibration:
    """The smallest correction that puts the peaks on lines of the usual elements."""
    energies, heights = peaks(axis_kev, counts)
    strongest = np.argsort(heights)[-16:]
    energies, weights = energies[strongest], np.sqrt(heights[strongest])
    if not len(energies):
        return Calibration()
    gains = np.linspace(-MOST_GAIN, MOST_GAIN, 81)[:, None]
    offsets = np.linspace(-MOST_OFFSET_KEV, MOST_OFFSET_KEV, 41)[None]
    moved = energies * (1 + gains[..., None]) + offsets[..., None]
    match = np.interp(moved, *_likeness()) @ (weights / weights.sum())
    score = match - 0.1 * (gains / MOST_GAIN) ** 2 - 0.1 * (offsets / MOST_OFFSET_KEV) ** 2
    row, column = np.unravel_index(score.argmax(), score.shape)
    return Calibration(float(offsets[0, column]), float(gains[row, 0]))


@cache
def _likeness() -> tuple[Floats, Floats]:
    """For each energy, how much a peak there looks like a line that paintings give."""
    grid = np.arange(1, 40, 0.005)
    likeness = np.zeros(len(grid))
    for element in sorted({*COMMON, *_USUAL, "Ag", "Mo"}):
        for group in line_groups(element):
            if group.family != "K" and group.main_kev < 4 and element != "Pb":
                continue
            for energy, rate in zip(group.energies_kev, group.rates, strict=True):
                if rate > 0.045:
                    weight = (1 if element in _USUAL else 0.7) * (1 if rate > 0.2 else 0.8)
                    near = np.exp(-0.5 * np.minimum(((grid - energy) / 0.035) ** 2, 200))
                    likeness = np.maximum(likeness, weight * near)
    return grid, likeness
