"""What the network sees of a spectrum, and the sizes that training and running share."""

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.xrf_pigments.bands import EDGES_KEV, in_bands

# The pigment network's bands, merged: in twos from 1.6 keV, and in fives from 15 to 28 keV.
_BOUNDS = np.concatenate([np.arange(16, 288, 2), np.arange(288, 449, 5)])
CENTRES_KEV = (EDGES_KEV[_BOUNDS[1:]] + EDGES_KEV[_BOUNDS[:-1]]) / 2
BAND_COUNT = len(CENTRES_KEV)
FEWEST_COUNTS, MOST_COUNTS = 300, 100_000  # in the mean pixel of a cube that is learnt from
EMBEDDING_SIZE = 16
OVERVIEW_PX = 32  # the transformer sees the whole painting at this size
HALO_PX = 2  # how far the colour of a pixel looks at its neighbours


def banded(axis_kev: Floats, counts: Floats) -> Floats:
    """(…, band) from (…, channel). A band that was not measured is 0."""
    fine = np.maximum(in_bands(axis_kev, counts)[..., : _BOUNDS[-1]], 0)
    return np.asarray(np.add.reduceat(fine, _BOUNDS[:-1], axis=-1), np.float32)
