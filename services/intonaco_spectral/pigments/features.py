"""A spectrum as the network sees it: its level, its shape, and the detail in its dark parts."""

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.pigments.bands import NM, blurring, levelled

PLANE_COUNT = 6


def planes_of(values: Floats) -> Floats:
    """(spectrum, plane, band) from reflectance on `NM`, which is NaN outside the measured range."""
    level = levelled(values)
    smooth = level @ blurring(4)
    darkest = smooth.min(axis=1, keepdims=True)
    contrast = smooth.max(axis=1, keepdims=True) - darkest + 0.01
    shape = (level - darkest) / contrast
    depth = np.log((smooth - darkest) / contrast + 0.01 + 0.002 / contrast)
    planes = np.empty((len(values), PLANE_COUNT, len(NM)), np.float32)
    planes[:, 0] = 1
    planes[:, 1] = 0.7 * np.log(np.clip(level, 0, 2) + 0.03) + 1
    planes[:, 2] = 2 * shape - 1
    planes[:, 3] = 0.5 * depth + 1
    planes[:, 4] = np.arcsinh(30 * np.gradient(shape, axis=1))
    planes[:, 5] = np.arcsinh(8 * np.gradient(depth, axis=1))
    planes *= ~np.isnan(values)[:, None]
    return planes
