"""The broad parts of a spectrum: the continuum, and the tube's lines after Compton scatter."""

from itertools import product

import numpy as np
from scipy.interpolate import BSpline

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.detector import Detector, channel_edges
from intonaco_spectral.fluorescence.lines import line_group

# Evidence for a less usual anode is discounted by these factors.
ANODES = {"Rh": 1, "Ag": 1, "Mo": 1, "Pd": 0.5, "W": 0.7, "Au": 0.3}
L_ANODES = "W", "Au"  # the others are known by their K lines
_ELECTRON_KEV = 511
_TURNS = (1, 1.25, 1.5, 1.75, 2, 2.5)  # 1 - cos(angle) from 90° on; past 2, two scatterings


def splines(axis_kev: Floats, spacing_kev: float) -> Floats:
    """(spline, channel): cubic B-splines that sum to 1, `spacing_kev` apart at 6 keV.

    They widen with energy, as the peaks do.
    """
    stretched = np.sqrt(np.asarray(axis_kev, float) + 6) * 2 * np.sqrt(12) / spacing_kev
    low, high = stretched[0], stretched[-1]
    inner = np.linspace(low, high, max(1, round(high - low)) + 1)
    knots = np.concatenate([[low] * 3, inner, [high] * 3])
    basis: Floats = BSpline.design_matrix(stretched, knots, 3).toarray().T
    return basis


def compton_shapes(anode: str, detector: Detector, axis_kev: Floats) -> Floats:
    """(shape, channel): at each angle, since files do not state the instrument's own."""
    group = line_group(anode, "L" if anode in L_ANODES else "K")
    assert group is not None
    strong = group.rates > 0.01
    energies, rates = group.energies_kev[strong, None], group.rates[strong]
    harder = np.where(energies[:, 0] > 1.05 * group.main_kev, rates, 0)
    ratios = np.array([rates - 0.6 * harder, rates + harder])
    widths = np.diff(channel_edges(axis_kev))
    shapes = []
    for turn, blur in product(_TURNS, (0.009, 0.024)):
        centres = energies / (1 + turn * energies / _ELECTRON_KEV)
        sigmas = np.hypot(blur * centres, detector.sigma_kev(centres))
        peaks = np.exp(-0.5 * np.minimum(((axis_kev - centres) / sigmas) ** 2, 200))
        shapes.append(ratios @ (peaks * widths / (sigmas * np.sqrt(2 * np.pi))))
    return np.concatenate(shapes)
