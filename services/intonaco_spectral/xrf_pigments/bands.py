"""The network's energy bands, which any instrument's channels are poured into."""

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.detector import channel_edges

BAND_COUNT = 512
# From 1.1 to 34 keV. They widen as a detector's peaks do: about three span a peak.
EDGES_KEV = np.linspace(np.sqrt(3.1), 6, BAND_COUNT + 1) ** 2 - 2
CENTRES_KEV = (EDGES_KEV[1:] + EDGES_KEV[:-1]) / 2
UNMEASURED = -1


def in_bands(axis_kev: Floats, counts: Floats) -> Floats:
    """(…, band) from (…, channel). A band that the channels do not cover is UNMEASURED."""
    edges = channel_edges(axis_kev)
    places = np.interp(EDGES_KEV, edges, np.arange(len(edges)))
    channel = np.minimum(places.astype(int), len(axis_kev) - 1)
    below = counts.cumsum(-1, float)[..., channel] - counts[..., channel] * (channel + 1 - places)
    covered = (EDGES_KEV[:-1] >= edges[0]) & (EDGES_KEV[1:] <= edges[-1])
    return np.asarray(np.where(covered, np.diff(below).clip(0), UNMEASURED), np.float32)
