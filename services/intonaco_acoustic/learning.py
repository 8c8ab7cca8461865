"""Correct the untaught map with labels of both kinds.

A Gaussian process over the spectrum and the position learns where the untaught answer is wrong
(Rasmussen and Williams 2006, section 6.5: least-squares classification).
"""

from itertools import product

import numpy as np

from intonaco_acoustic.neighbours import is_placed, local_pitch_mm
from intonaco_acoustic.odds import log_odds, logistic
from intonaco_acoustic.ringing import Ringing
from intonaco_io.arrays import Floats, Indices

_MOST_LABELS = 1200  # the cost is cubic, and more add little
_MOST_FOR_TUNING = 250


def learn_from_labels(
    p_untaught: Floats, ringing: Ringing, xy_mm: Floats, labelled: Indices, detached: Floats
) -> Floats:
    """Each tap's probability, given that the taps `labelled` are `detached` (1) or sound (0)."""
    chosen = np.random.default_rng(0).permutation(len(labelled))[:_MOST_LABELS]
    labelled, target = labelled[chosen], 2 * detached[chosen] - 1
    untaught = np.clip(log_odds(p_untaught) / 4, -1.25, 1.25)
    spectrum = ringing.features - ringing.features.mean(axis=0)
    spectrum /= np.sqrt(np.mean(np.sum(spectrum**2, axis=1))) + 1e-9
    placed = is_placed(xy_mm)
    place = np.zeros_like(xy_mm)
    if placed.any():
        origin, step = xy_mm[placed].mean(axis=0), np.median(local_pitch_mm(xy_mm[placed])[1])
        place[placed] = (xy_mm[placed] - origin) / step

    def kernels(rows: Indices, columns: Indices) -> Floats:
        apart = _squared_distances(spectrum[rows], spectrum[columns])
        near = np.exp(-np.sqrt(_squared_distances(place[rows], place[columns])) / 3)
        return np.stack(
            [
                0.3 + np.outer(untaught[rows], untaught[columns]),
                np.exp(-apart / 2) + spectrum[rows] @ spectrum[columns].T,
                near * np.outer(placed[rows], placed[columns]),
            ]
        )

    residual = target - untaught[labelled]
    few = slice(_MOST_FOR_TUNING)
    weights, noise = _likeliest(kernels(labelled[few], labelled[few]), residual[few])
    inverse = np.linalg.inv(
        np.tensordot(weights, kernels(labelled, labelled), 1) + noise * np.eye(len(labelled))
    )
    pull = inverse @ residual
    parts = np.array_split(np.arange(len(untaught)), len(untaught) // 2000 + 1)
    mean = untaught + np.concatenate(
        [np.tensordot(weights, kernels(part, labelled), 1) @ pull for part in parts]
    )
    # Confidence comes from how well each label is foretold by the others, with a prior for few.
    left_out_errors = pull / np.diag(inverse)
    variance = (np.sum(left_out_errors**2) + 2) / (len(labelled) + 4)
    return logistic(mean * np.clip(2 / variance, 2, 5))


def _likeliest(kernels: Floats, residual: Floats) -> tuple[Floats, float]:
    """The kernels' weights and the noise that give the labels the highest marginal likelihood."""

    def cost(choice: tuple[float, ...]) -> float:
        covariance = np.tensordot(choice[:3], kernels, 1) + choice[3] * np.eye(len(residual))
        fit = residual @ np.linalg.solve(covariance, residual)
        return float(fit + np.linalg.slogdet(covariance)[1])

    best = min(product((0.05, 0.5), (0.02, 0.15, 0.8), (0.02, 0.15, 0.6), (0.03, 0.25)), key=cost)
    return np.array(best[:3]), best[3]


def _squared_distances(rows: Floats, columns: Floats) -> Floats:
    squares = np.sum(rows**2, axis=1)[:, None] + np.sum(columns**2, axis=1)
    return np.asarray(np.maximum(squares - 2 * rows @ columns.T, 0))
