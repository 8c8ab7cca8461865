"""Elements that lie in too few pixels to show in the sum of a cube."""

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.elements import ElementFit, find_elements
from intonaco_spectral.fluorescence.filters import Lines
from intonaco_spectral.fluorescence.lines import line_groups
from intonaco_spectral.fluorescence.sources import COMMON
from intonaco_spectral.spectra import Spectrum

_RARE_IN_PAINT = "Se", "Br", "Ag", "Bi"
_RUN_PX = 16  # pixels are tested alone, and in runs of this many
_MODEL_ERROR = 0.025  # of the counts under a line
_MOST_FITS = 8


def suspects(fit: ElementFit) -> list[Lines]:
    """The lines by which each element that the sum does not show would be seen."""
    found = []
    for element in (*COMMON, *_RARE_IN_PAINT):
        if element in fit.parts or element == fit.anode:
            continue
        for group in line_groups(element):
            if group.family == "M" or (group.family == "L" and group.main_kev < 3):
                continue
            shape = group.rates @ fit.detector.response(group.energies_kev, fit.axis_kev)
            if shape.sum() > 0.7:
                found.append(Lines(element, group.family, shape))
    return found


class Screen:
    """Adds up, for each suspect, the spectra in which it stands far out of the noise."""

    def __init__(
        self, suspected: list[Lines], filters: Floats, mean: Floats, pixel_count: int
    ) -> None:
        self._suspected, self._squares, self._sizes = suspected, filters**2, np.abs(filters)
        self._usual_noise = np.sqrt(mean @ self._squares).astype(np.float32)
        # Past the largest value that chance gives among all these tests.
        self._needed = np.sqrt(2 * np.log(pixel_count * len(suspected) + 100)) + 1
        self._sums = np.zeros((len(suspected), len(filters)))
        self._highest = np.zeros(len(suspected))

    def add(self, counts: Floats, net: Floats) -> None:
        """From (pixel, channel), and each suspect's net counts in those pixels."""
        hot = np.zeros(net.shape, bool)
        for size in (1, _RUN_PX):
            runs = np.arange(len(counts) // size * size).reshape(-1, size)
            sums = net if size == 1 else net[runs].sum(axis=1)
            # Most are so far from standing out that their own noise need not be worked out.
            near = (sums > 0.6 * self._needed * size**0.5 * self._usual_noise).any(axis=1)
            pooled = counts[runs[near]].sum(axis=1)
            variance = np.abs(pooled @ self._squares) + (_MODEL_ERROR * pooled @ self._sizes) ** 2
            scores = sums[near] / np.sqrt(variance + 1)
            hot[runs[near]] |= scores[:, None] > self._needed
            self._highest = np.maximum(self._highest, scores.max(axis=0, initial=0))
        rows = hot.any(axis=1)
        self._sums += hot[rows].T.astype(np.float32) @ counts[rows]

    def confirmed(self, total: Spectrum, fit: ElementFit) -> dict[str, float]:
        """The suspects that a full fit of their pixels finds, and how clearly."""
        found: dict[str, float] = {}
        fits = 0
        for at in np.argsort(-self._highest):
            element = self._suspected[at].element
            if self._highest[at] <= self._needed or fits == _MOST_FITS:
                break
            if element in found or np.count_nonzero(self._sums[at]) < 40:
                continue
            fits += 1
            facts = {**total.facts, **({"anode": fit.anode} if fit.anode else {})}
            spots = Spectrum(total.name, fit.axis_kev, self._sums[at], "keV", "counts", facts)
            significance = find_elements(spots).significance
            if significance.get(element, 0) > self._needed:
                found[element] = significance[element]
        return found

    def lines(self, element: str) -> Lines:
        """The group by which the element stood out most."""
        own = [at for at, it in enumerate(self._suspected) if it.element == element]
        return self._suspected[max(own, key=self._highest.__getitem__)]
