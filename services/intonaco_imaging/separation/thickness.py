"""How thickly each side is painted, from place to place.

A photograph does not show it, but the radiograph does: where paint is thicker, the same edge
between two colours is stronger. That tells whose the broad clouds in the radiograph are.
"""

from collections.abc import Sequence

import numpy as np

from intonaco_imaging.separation.bands import (
    TINY,
    bands_of,
    doubled,
    halved,
    precision_of,
    trust_by_band,
)
from intonaco_imaging.separation.views import Overview
from intonaco_io.arrays import Flags, Floats

_PRIOR = (8, 0.15), (3, 0.06)  # a reach in cells of 4 pixels, and the thickness's spread there
_WORTHS = 0.15, 0.6  # of a pixel as evidence, by band: the finest holds a photograph's grain
_STEPS = 30
_BAND_COUNT = len(_WORTHS)


def thickness_changes(
    xray: Overview, densities: Sequence[Floats], knowns: Sequence[Flags]
) -> list[Floats]:
    """For each side, as a share of its usual thickness: a Gaussian process's posterior mean."""
    count, shape = len(densities), xray.values.shape
    trusts = trust_by_band(np.all([xray.known, *knowns], axis=0), _BAND_COUNT)
    edges = [bands_of(density, _BAND_COUNT) for density in densities]
    misfit = xray.values - sum(densities)
    misfits = bands_of(misfit, _BAND_COUNT)
    changes = [np.zeros_like(misfit)] * count
    for _ in range(2):
        explained = sum(it * change for it, change in zip(densities, changes, strict=True))
        left = bands_of(misfit - explained, _BAND_COUNT)
        sums: Floats = np.zeros((*shape, count * (count + 1)), np.float32)
        for level, trust in enumerate(trusts):
            columns = [*(it[level] for it in edges), misfits[level]]
            weights = _WORTHS[level] * precision_of(left[level], trust)
            products = [weights * it[level] * column for it in edges for column in columns]
            sums = 4 * halved(sums + np.dstack(products))
        equations = sums.transpose(2, 0, 1).reshape(count, count + 1, *sums.shape[:2])
        cells = _posterior_mean(equations[:, :-1].astype(float), equations[:, -1].astype(float))
        cells = cells.clip(-0.9, 2).astype(np.float32)
        changes = [doubled(doubled(it, misfits[1].shape), shape) for it in cells]
    return changes


def thickness_levels(
    misfit: Floats, changes: Sequence[Floats], known: Flags, spread: float
) -> Floats:
    """The density that each change carries along, beyond that already assumed.

    It is fitted, so paint whose contrast varies for another reason moves no broad tone.
    """
    first, count = 3, 7
    bands = bands_of(misfit, count)[first:-1]
    columns = [bands_of(change, count)[first:-1] for change in changes]
    trusts = trust_by_band(known, count)[first:]
    levels = np.zeros(len(changes))
    for _ in range(2):
        matrix, vector = np.eye(len(changes)) / (spread**2 + TINY), np.zeros(len(changes))
        for level, (band, trust) in enumerate(zip(bands, trusts, strict=True)):
            terms = np.dstack([it[level] for it in columns])
            weighted = terms * 0.3 * precision_of(band - terms @ levels, trust)[..., None]
            matrix += np.tensordot(weighted, terms, ((0, 1), (0, 1)))
            vector += np.tensordot(band, weighted)
        levels = np.linalg.solve(matrix, vector)
    return levels


def _posterior_mean(precisions: Floats, evidence: Floats) -> Floats:
    """Conjugate gradients with the prior's covariance as preconditioner, so it needs no inverse."""
    kernels = [
        (spread**2 * _kernel(evidence.shape[1], reach), _kernel(evidence.shape[2], reach))
        for reach, spread in _PRIOR
    ]
    mean, direction, whitened = np.zeros((3, *evidence.shape))
    residual, last_size = evidence.copy(), 1.0
    for _ in range(_STEPS):
        smoothed = sum(down @ residual @ across for down, across in kernels)
        size = float(np.vdot(residual, smoothed))
        if size < TINY:
            break
        direction = smoothed + size / last_size * direction
        whitened = residual + size / last_size * whitened
        response = (precisions * direction).sum(axis=1) + whitened
        step = size / float(np.vdot(direction, response))
        mean, residual, last_size = mean + step * direction, residual - step * response, size
    return np.asarray(mean)


def _kernel(size: int, reach: float) -> Floats:
    places = np.arange(size) / reach
    return np.asarray(np.exp(-0.5 * np.subtract.outer(places, places).clip(-9, 9) ** 2))
