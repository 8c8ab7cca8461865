"""What a silicon detector records of a line (Van Espen, Handbook of X-Ray Spectrometry, ch. 4)."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.lines import attenuation

MN_KEV = 5.895  # where makers state the resolution
ESCAPE_KEV = 1.742  # silicon's K line, which may leave the crystal
FWHM_PER_SIGMA = 2.3548
_SILICON_EDGE_KEV = 1.839
_FANO_KEV = 0.115 * 3.65e-3  # the Fano factor times the energy of one electron-hole pair


@dataclass(frozen=True)
class Detector:
    fwhm_kev: float = 0.15  # at Mn K-alpha
    tail: float = 0.02  # the share of a line in its low-energy tail
    tail_sigmas: float = 3  # the tail's decay length
    shelf: float = 0.005  # the share spread evenly below the line
    wings: float = 0.005  # the share of a 10 keV line in the wings that its natural width gives
    spread: float = 1  # how fast the width grows with energy; 1 is Fano's limit

    def sigma_kev(self, energies_kev: Floats) -> Floats:
        at_mn = (self.fwhm_kev / FWHM_PER_SIGMA) ** 2
        variance = at_mn + self.spread * _FANO_KEV * (np.asarray(energies_kev) - MN_KEV)
        sigma: Floats = np.sqrt(np.maximum(variance, at_mn / 9))
        return sigma

    def response(self, energies_kev: Floats, axis_kev: Floats) -> Floats:
        """(line, channel): the counts of one photon, with its escape peak.

        `axis_kev` holds the channels' centres. A row sums to 1 if the axis covers it.
        """
        energies = np.asarray(energies_kev, float)
        edges = channel_edges(np.asarray(axis_kev, float))
        escaped = escape_share(energies)
        counts = np.zeros((len(energies), len(axis_kev)))
        self._add_peaks(counts, edges, energies, 1 - escaped, plain=False)
        self._add_peaks(counts, edges, np.maximum(energies - ESCAPE_KEV, 0), escaped, plain=True)
        if self.shelf:
            below = (edges / energies[:, None]).clip(0, 1)
            counts = (1 - self.shelf) * counts + self.shelf * np.diff(below, axis=1)
        return counts

    def _add_peaks(
        self, counts: Floats, edges: Floats, energies: Floats, areas: Floats, *, plain: bool
    ) -> None:
        """Each peak is integrated over its own few channels, which may have any width."""
        sigma = self.sigma_kev(energies)
        left, right = (4.5, 4.5) if plain else (max(9, 5 * self.tail_sigmas), 9)
        first = np.maximum(np.searchsorted(edges, energies - left * sigma) - 1, 0)
        last = np.searchsorted(edges, energies + right * sigma)
        span = min(int((last - first).max(initial=0)) + 1, len(edges))
        places = np.minimum(first, len(edges) - span)[:, None] + np.arange(span)
        sigmas = (edges[places] - energies[:, None]) / sigma[:, None]
        below = ndtr(sigmas)
        if not plain:
            below += self.wings * energies[:, None] / 10 * (ndtr(sigmas / 2.8) - below)
            rate = 1 / self.tail_sigmas  # the tail is a Gaussian blurred by a one-sided exponential
            growth = np.exp(np.minimum(rate * sigmas + rate**2 / 2, 50))
            below += self.tail * growth * ndtr(-sigmas - rate)
        shares = np.maximum(np.diff(below, axis=1), 0)
        counts[np.arange(len(energies))[:, None], places[:, :-1]] += areas[:, None] * shares


def channel_edges(axis: Floats) -> Floats:
    middles = (axis[1:] + axis[:-1]) / 2
    return np.concatenate([[2 * axis[0] - middles[0]], middles, [2 * axis[-1] - middles[-1]]])


def escape_share(energies_kev: Floats) -> Floats:
    """The share of a line's counts that lands in its escape peak."""
    return np.interp(energies_kev, *_escape_table(), left=0, right=0)


@cache
def _escape_table() -> tuple[Floats, Floats]:
    """Reed and Ware's formula, for photons at right angles to the crystal's face."""
    energies = np.geomspace(_SILICON_EDGE_KEV + 0.01, 60, 80)
    ratio = attenuation("Si", np.array([ESCAPE_KEV])) / attenuation("Si", energies)
    yielded = 0.047 * (1 - 1 / 10.8)  # silicon's K yield, and the K shell's share of absorption
    return energies, yielded / 2 * (1 - ratio * np.log1p(1 / ratio))
