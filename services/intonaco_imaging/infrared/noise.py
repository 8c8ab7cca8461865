"""How far off the prediction is by chance, which differs from paint to paint and at edges."""

import numpy as np

from intonaco_imaging.infrared.network import BATCH, Network
from intonaco_io.arrays import Floats

LEAST_NOISE = 0.001  # a quarter of an 8-bit level: a perfect fit leaves no finding
_RATE = 0.02
_LOGS = -8, 12
_EVERYWHERE = 0.75  # of the typical variance, so that quiet paint is not stretched


class Noise:
    def __init__(self, signs: Floats, errors: Floats, rng: np.random.Generator) -> None:
        """Learns from shuffled rows, by the likelihood of Student's t of three degrees."""
        self._typical = float(np.median(np.abs(errors))) + LEAST_NOISE / 2
        self._network = network = Network([signs.shape[1], 24, 1], rng)
        squares, steps = np.square(errors / self._typical), len(errors) // BATCH
        for step in range(steps):
            batch = slice(step * BATCH, (step + 1) * BATCH)
            ratios = squares[batch] / np.exp(network(signs[batch]).clip(*_LOGS))
            network.descend(1 - 4 * ratios / (3 + ratios), _RATE * (1 - step / steps))

    def __call__(self, signs: Floats) -> Floats:
        """(row, column), from (row, column, sign)."""
        rows = signs.reshape(-1, signs.shape[2])
        logs = np.concatenate(
            [self._network(it) for it in np.array_split(rows, len(rows) // 8192 + 1)]
        )
        variances = np.exp(logs.clip(*_LOGS)).reshape(signs.shape[:2])
        spreads: Floats = np.sqrt(variances + _EVERYWHERE)
        return spreads * self._typical
