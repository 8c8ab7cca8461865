"""Means along a member that the painting's own edges do not disturb."""

import numpy as np
from scipy.linalg import solveh_banded

from intonaco_io.arrays import Floats

_ROUNDS = 5
TINY = 1e-9


def outlier_weights(residuals: Floats, weights: Floats) -> Floats:
    """Cauchy's, for each column. NaN and zero weights go together."""
    sizes = np.nan_to_num(np.abs(residuals)) * np.sqrt(weights)
    used = weights > 0
    middle = np.maximum(used.sum(axis=0, keepdims=True) - 1, 0) // 2
    typical = np.take_along_axis(np.sort(np.where(used, sizes, np.inf), axis=0), middle, 0)
    return np.asarray(weights / (1 + np.square(sizes / (3 * typical + TINY))))


def level(values: Floats, weights: Floats) -> Floats:
    """Of each column, or of a vector. The weights are the rows'. With none, it is zero."""
    values, given = _prepared(values, weights)
    weights, mean = given, values[0]
    for _ in range(_ROUNDS):
        mean = (values * weights).sum(axis=0) / (weights.sum(axis=0) + TINY)
        weights = outlier_weights(values - mean, given)
    return np.asarray(mean)


def trend(values: Floats, weights: Floats, reach: float) -> Floats:
    """A vector smoothed over about `reach` rows. It runs on through rows without weight."""
    values, given = _prepared(values, weights)
    centre = level(values, given)
    if not given.any():
        return np.zeros(len(values))
    given = given / given[given > 0].mean()
    # Whittaker's smoother. Some stiffness in the slope keeps it from running off at the ends.
    bands = np.zeros((3, len(values)))
    for penalty, stencil in ((reach**4, np.array([1, -2, 1])), (0.2 * reach**2, np.array([1, -1]))):
        places = np.ones(len(values) - len(stencil) + 1)
        for shift in range(len(stencil)):
            products = stencil[shift:] * stencil[: len(stencil) - shift]
            bands[2 - shift, shift:] += penalty * np.convolve(places, products)
    fitted = np.zeros(len(values))
    for _ in range(_ROUNDS):
        weights = outlier_weights(values - centre - fitted, given) + TINY
        system = np.vstack([bands[:2], bands[2] + weights])
        fitted = solveh_banded(system, weights * (values - centre))
    return np.asarray(fitted + centre)


def _prepared(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    rows = weights if weights.ndim == values.ndim else weights[:, None]
    return np.nan_to_num(values).astype(float), rows * np.isfinite(values)
