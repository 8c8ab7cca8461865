"""The broad parts of a spectrum: the continuum, and the tube's lines after Compton scatter."""

from itertools import product

import numpy as np
from scipy.interpolate import BSpline

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.detector import channel_edges
from intonaco_spectral.fluorescence.lines import line_group

ANODES = ("Rh", "Ag", "Mo", "Pd")  # those whose K lines a detector for paintings sees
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


def compton_shapes(anode: str, axis_kev: Floats) -> Floats:
    """(shape, channel): at each angle, since files do not state the instrument's own."""
    group = line_group(anode, "K")
    if group is None:
        return np.zeros((0, len(axis_kev)))
    beta = np.array([not name.startswith("KL") for name in group.transitions])
    lines = [np.average(group.energies_kev[it], weights=group.rates[it]) for it in (~beta, beta)]
    energies, widths = np.array(lines)[:, None], np.diff(channel_edges(axis_kev))
    shapes = []
    for turn, blur in product(_TURNS, (0.011, 0.025)):
        centres = energies / (1 + turn * energies / _ELECTRON_KEV)
        sigmas = blur * centres
        peaks = np.exp(-0.5 * np.minimum(((axis_kev - centres) / sigmas) ** 2, 200))
        peaks *= widths / (sigmas * np.sqrt(2 * np.pi))
        shapes += [peaks[0] + ratio * peaks[1] for ratio in (0.06, 0.35)]
    return np.array(shapes)
