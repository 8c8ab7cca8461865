"""The fit of every pixel as one matrix product, with shapes taken from the fit of their sum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.fluorescence.groups import GroupCounts
from intonaco_spectral.fluorescence.scatter import splines

# How far a pixel is expected to stray from the mean, as a share of the mean. A fit that is told
# so is far less noisy than one that leaves each of these free, and they lose their hold as counts
# rise. The counts of the lines that are mapped are left free, so the maps are unbiased.
_BACKGROUND_STRAY, _INSTRUMENT_STRAY, _SOFT_LINE_STRAY, _RATIO_STRAY = 0.3, 1.0, 2.0, 0.3
_FREE = 1e4


@dataclass(frozen=True)
class Lines:
    """A group of lines to measure."""

    element: str
    family: str
    shape: Floats  # one count, over the fit's channels

    @property
    def name(self) -> str:
        return f"{self.element}-{self.family}"


def lines_of(group: GroupCounts) -> Lines:
    return Lines(group.element, group.family, group.shape)


def filters(
    fit: ElementFit, pixel_count: int, wanted: Sequence[Lines], suspected: Sequence[Lines] = ()
) -> Floats:
    """(channel, group): a spectrum's counts times these are each group's net counts.

    `fit` is that of the sum of `pixel_count` pixels. Each of `suspected` is measured as if it
    alone were added to the model, so it costs the wanted groups nothing.
    """
    mean = fit.fitted / pixel_count
    noise = np.sqrt(np.maximum(mean, 0.02 * np.median(mean) + 1e-9))
    free = np.array([lines.shape for lines in wanted]).reshape(-1, len(mean)) / noise
    strays = _strays(fit, {lines.name for lines in wanted}) / pixel_count / noise
    norms = np.maximum(np.linalg.norm(free, axis=1, keepdims=True), 1e-12)
    design = np.vstack([free / norms * _FREE, strays])
    solved = np.linalg.solve(design @ design.T + np.eye(len(design)), design)
    rows = [solved[: len(wanted)] * _FREE / norms]
    if suspected:
        shapes = np.array([lines.shape for lines in suspected]) / noise
        unexplained = shapes - shapes @ design.T @ solved
        rows.append(unexplained / np.sum(unexplained * shapes, axis=1, keepdims=True))
    return np.asarray((np.vstack(rows) / noise).T, np.float32)


def _strays(fit: ElementFit, wanted: set[str]) -> Floats:
    """Each way in which a spectrum may change without a change in what is mapped."""
    rows = [3 * fit.background, *(_BACKGROUND_STRAY * fit.background * splines(fit.axis_kev, 2))]
    rows += [_INSTRUMENT_STRAY * curve for curve in fit.instrument.values()]
    for group in fit.groups:
        if group.name not in wanted:
            rows.append(_SOFT_LINE_STRAY * max(group.counts, group.sigma) * group.shape)
        if group.family != "M":  # paint above it takes more of the softer lines
            centred = fit.axis_kev - np.average(fit.axis_kev, weights=group.shape)
            spread = float(np.average(centred**2, weights=group.shape)) ** 0.5
            rows.append(
                _RATIO_STRAY * group.curve * _by_peak(centred, group.shape) / max(spread, 1)
            )
    return np.array(rows)


def _by_peak(centred_kev: Floats, shape: Floats) -> Floats:
    """Each peak's mean of `centred_kev`, so that a peak grows as a whole and does not move."""
    slopes = np.diff(shape, prepend=0, append=0)
    peak = np.cumsum((slopes[:-1] < 0) & (slopes[1:] >= 0))
    means = np.bincount(peak, centred_kev * shape) / np.maximum(np.bincount(peak, shape), 1e-30)
    return np.asarray(means[peak])
