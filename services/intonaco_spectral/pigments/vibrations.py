"""Raman and infrared spectra, matched against a user's library by their peaks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pybaselines import Baseline
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.signal import find_peaks

from intonaco_io.arrays import Floats
from intonaco_spectral.pigments.candidates import (
    SURE,
    Candidate,
    Feature,
    Finding,
    pigment_name,
    softmax,
)
from intonaco_spectral.spectra import Spectrum

STEP = 2.0
WAVENUMBERS = np.arange(80, 4001, STEP)
_SHIFTS = range(-3, 4)  # in steps; much more, and anhydrite would pass for gypsum
_FEWEST_POINTS = 50
_LEAST_LIKENESS = 0.7  # below this, no reference is as probable as "unknown"


@dataclass(frozen=True)
class _Peaks:
    """(spectrum, wavenumber). Heights are zero where nothing was seen."""

    heights: Floats
    seen: Floats


def peaks_of(spectrum: Spectrum) -> Floats:
    """On `WAVENUMBERS`, without baseline, spikes or noise; NaN outside the measured range."""
    known = ~np.isnan(spectrum.values)
    axis, values = spectrum.axis[known], spectrum.values[known].astype(float)
    seen = (axis[0] <= WAVENUMBERS) & (axis[-1] >= WAVENUMBERS)
    heights = np.full(len(WAVENUMBERS), np.nan, np.float32)
    if seen.sum() < _FEWEST_POINTS or len(axis) < _FEWEST_POINTS / 2:
        return heights
    if spectrum.quantity in ("transmittance", "reflectance"):
        values = -np.log10(np.maximum(values, 1e-3))
    values = _despiked((values - values.min()) / (np.ptp(values) or 1))
    values = gaussian_filter1d(values, 0.5 * STEP / np.median(np.diff(axis)), mode="nearest")
    values = np.interp(WAVENUMBERS[seen], axis, values)
    smooth = gaussian_filter1d(values, 1.5, mode="nearest")
    noise = np.median(abs(values - smooth)) * 1.5
    baseline, _ = Baseline().asls(smooth, lam=2e4, p=0.005)
    above = np.maximum(smooth - baseline - 2 * noise - 1e-4, 0)
    # Peaks' heights change with the laser and the crystal's direction far more than their places.
    heights[seen] = np.sqrt(above / (above.max() or 1) + 0.02) - np.sqrt(0.02)
    return heights


def _despiked(values: Floats) -> Floats:
    """A cosmic ray lights one point, and leaves both its neighbours dark."""
    near, around = median_filter(values, 3), median_filter(values, 21)
    noise = np.median(abs(np.diff(values))) * 1.5
    neighbours = abs(near - around).clip(min=noise)
    is_spike = values - near > neighbours * 8
    return np.where(is_spike, near, values)


class PeakLibrary:
    def __init__(self, references: Sequence[Spectrum]) -> None:
        self._peaks = _split(np.array([peaks_of(it) for it in references]))
        self._squares = self._peaks.heights**2
        names = [pigment_name(it.name) for it in references]
        self.names = list(dict.fromkeys(names))
        place = {name: at for at, name in enumerate(self.names)}
        self._owner = np.array([place[name] for name in names])
        self._even_likeness = float(np.clip(self._chance_likeness(), _LEAST_LIKENESS, 0.95))

    def identify(self, spectrum: Spectrum, count: int) -> Finding:
        heights = peaks_of(spectrum)
        if not (heights > 0).any():
            why = "no peaks" if (heights == 0).any() else "too short: it needs 100/cm and 25 points"
            return Finding(spectrum.name, [], why)
        likeness, shifts = self._likeness(heights)
        order = np.argsort(-likeness, kind="stable")
        best = order[np.sort(np.unique(self._owner[order], return_index=True)[1])]  # for each name
        unlike = 1.01 - np.r_[likeness[best], self._even_likeness]
        chances = softmax(-5 * np.log(unlike))
        candidates = [
            Candidate(self.names[self._owner[at]], float(chance), self._fitted(at, shifts, heights))
            for at, chance in zip(best[:count], chances, strict=False)
        ]
        nearest = candidates[0].curve
        assert nearest is not None
        doubt = ""
        if chances[0] < SURE:
            is_rivalled = chances[1:-1].sum() > chances[-1]
            doubt = "several fit as well" if is_rivalled else "unlike all in the library"
        shared = _strongest(heights, np.minimum(heights, nearest))
        return Finding(
            spectrum.name,
            candidates,
            doubt,
            float(chances[-1]),
            [Feature("peak", at, "1/cm") for at in shared],
            (WAVENUMBERS, heights),
            self._remainder(heights, nearest, candidates[0].pigment),
        )

    def _chance_likeness(self) -> float:
        """How alike the library's different materials get: being as alike proves nothing."""
        nearest = [0.0]
        for at in range(0, len(self._owner), 1 + len(self._owner) // 100):
            if self._peaks.heights[at].any():
                own = np.where(self._peaks.seen[at] > 0, self._peaks.heights[at], np.nan)
                others = self._likeness(own)[0][self._owner != self._owner[at]]
                nearest.append(float(others.max(initial=0)))
        return float(np.quantile(nearest, 0.7))

    def _likeness(self, heights: Floats) -> tuple[Floats, Floats]:
        """The cosine with each reference, over the range that both have, at its best shift."""
        library = self._peaks
        own = _split(np.array([np.roll(heights, -shift) for shift in _SHIFTS]))
        own_energy = library.seen @ own.heights.T**2
        their_energy = self._squares @ own.seen.T
        cosines = library.heights @ own.heights.T / np.sqrt(own_energy * their_energy + 1e-9)
        # Agreement over a part of the peaks is weaker evidence than agreement over all.
        own_share = own_energy / np.nansum(heights**2)
        their_share = their_energy / (self._squares.sum(axis=1, keepdims=True) + 1e-9)
        trust = 1 - np.square(_SHIFTS) * 0.005
        cosines *= own_share**0.12 * their_share**0.08 * trust
        return cosines.max(axis=1), np.array(_SHIFTS)[cosines.argmax(axis=1)]

    def _fitted(self, at: int, shifts: Floats, heights: Floats) -> Floats:
        curve = np.roll(self._peaks.heights[at], shifts[at]) * ~np.isnan(heights)
        shared, own = float(np.nansum(curve * heights)), float(curve @ curve)
        scale = shared / (own + 1e-9)
        curve[self._peaks.seen[at] == 0] = np.nan
        return np.asarray(curve * scale)

    def _remainder(self, heights: Floats, nearest: Floats, name: str) -> str:
        """What the peaks that the first candidate lacks look like: a binder, or another pigment."""
        explained = gaussian_filter1d(np.nan_to_num(nearest), 1) * 1.3
        rest = np.maximum(heights - explained, 0)
        if np.nansum(rest**2) < 0.08 * np.nansum(heights**2):
            return ""
        likeness, _ = self._likeness(rest)
        other = self.names[self._owner[likeness.argmax()]]
        return other if other != name and likeness.max() > _LEAST_LIKENESS else ""


def _split(heights: Floats) -> _Peaks:
    return _Peaks(np.nan_to_num(heights), (~np.isnan(heights)).astype(np.float32))


def _strongest(heights: Floats, shared: Floats) -> list[float]:
    places, _ = find_peaks(np.nan_to_num(heights), prominence=0.1)
    order = np.argsort(-np.nan_to_num(shared[places]))[:5]
    return [float(WAVENUMBERS[at]) for at in places[order] if shared[at] > 0.1]
