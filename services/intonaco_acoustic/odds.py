"""Between probabilities and log odds."""

import numpy as np

from intonaco_io.arrays import Floats


def logistic(log_odds: Floats | float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(log_odds) / 2))


def log_odds(probability: Floats) -> Floats:
    bounded = np.clip(probability, 1e-4, 1 - 1e-4)
    return np.asarray(np.log(bounded / (1 - bounded)))
