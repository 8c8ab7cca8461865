"""The film's tone curve, learnt from how the step at an edge changes with the paint under it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import least_squares

from intonaco_imaging.cradle.robust import TINY, outlier_weights
from intonaco_io.arrays import Floats

_KNOTS, _STEPS = 9, 256
_BENDING, _SLOPING = 12.0, 1.0  # what the log of the curve's slope pays, against one pair's error
_MOST_LOG_SLOPE = 3
_STRETCHES = 8  # of an edge, each with a step of its own: wood is not evenly thick


@dataclass(frozen=True)
class Film:
    """Maps greys to attenuations, in which wood and paint add up, and back."""

    greys: Floats
    attenuations: Floats

    @classmethod
    def of(cls, log_slopes: Floats, darkest: float, lightest: float) -> Self:
        places = np.linspace(0, _KNOTS - 1, _STEPS)
        slopes = np.exp(np.interp(places, np.arange(_KNOTS), log_slopes - log_slopes.mean()))
        greys = np.r_[darkest - 10, np.linspace(darkest, lightest, _STEPS + 1), lightest + 10]
        rises = np.diff(greys) * np.pad(slopes, 1, mode="edge")
        return cls(greys, np.r_[0, rises.cumsum()] - rises[0])

    def attenuation(self, greys: Floats) -> Floats:
        return np.asarray(np.interp(greys, self.greys, self.attenuations))

    def grey(self, attenuations: Floats) -> Floats:
        return np.asarray(np.interp(attenuations, self.attenuations, self.greys))

    def slope(self, greys: Floats) -> Floats:
        middles = (self.greys[1:] + self.greys[:-1]) / 2
        return np.asarray(
            np.interp(greys, middles, np.diff(self.attenuations) / np.diff(self.greys))
        )


def learn_film(pairs: Sequence[Floats], darkest: float, lightest: float) -> Film:
    """`pairs` has, for each edge, (2, blocks) greys just outside and inside it. The curve is the
    smooth one that makes each edge's step the same on dark paint and on light."""
    flat = np.zeros(_KNOTS)
    if sum(it.shape[1] for it in pairs) < 20:
        return Film.of(flat, darkest, lightest)
    pairs = [part for it in pairs for part in np.array_split(it, _STRETCHES, axis=1)]
    greys = np.concatenate(pairs, axis=1)
    edges = np.repeat(np.arange(len(pairs)), [it.shape[1] for it in pairs])

    def errors(log_slopes: Floats, weights: Floats) -> Floats:
        film = Film.of(log_slopes, darkest, lightest)
        outside, inside = film.attenuation(greys)
        # Both sides are as uncertain as each other, so errors count in the greys of both.
        precisions = 1 / film.slope(greys).prod(axis=0)
        totals = np.bincount(edges, weights * precisions) + TINY
        steps = np.bincount(edges, weights * precisions * (inside - outside)) / totals
        return np.asarray((inside - outside - steps[edges]) * np.sqrt(precisions))

    def costs(log_slopes: Floats, weights: Floats, typical: float) -> Floats:
        scaled = errors(log_slopes, weights) * np.sqrt(weights) / typical
        bends, slopes = np.diff(log_slopes, 2) * _BENDING, np.diff(log_slopes) * _SLOPING
        return np.r_[scaled, bends, slopes, log_slopes.mean()]

    log_slopes: Floats = flat
    weights: Floats = np.ones(len(edges))
    for _ in range(3):
        residuals = errors(log_slopes, weights)
        weights = outlier_weights(residuals, np.ones(len(edges)))
        typical = 1.5 * float(np.median(np.abs(residuals))) + 1e-4
        limits = -_MOST_LOG_SLOPE, _MOST_LOG_SLOPE
        log_slopes = least_squares(
            costs, log_slopes, bounds=limits, args=(weights, typical), ftol=1e-4
        ).x
    return Film.of(log_slopes, darkest, lightest)
