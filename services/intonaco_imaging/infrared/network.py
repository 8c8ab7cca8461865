"""A small network that learns in seconds, without torch."""

from copy import copy
from itertools import pairwise

import numpy as np

from intonaco_io.arrays import Floats

BATCH = 256


class Network:
    """Rectified layers beside a linear path, from rows of inputs to rows of outputs."""

    def __init__(self, sizes: list[int], rng: np.random.Generator) -> None:
        self._weights = [
            rng.standard_normal((before, after), np.float32) / before**0.5
            for before, after in pairwise(sizes)
        ]
        self._weights[-1] *= 0.1
        self._biases = [np.zeros(size, np.float32) for size in sizes[1:]]
        self._bypass = np.zeros((sizes[0], sizes[-1]), np.float32)
        self._parts = [self._bypass, *self._weights, *self._biases]
        self._moments = [(np.zeros_like(it), np.zeros_like(it)) for it in self._parts]
        self._layers: list[Floats] = []
        self.step_count = 0

    def __call__(self, inputs: Floats) -> Floats:
        self._layers = [inputs]
        for weights, biases in zip(self._weights[:-1], self._biases, strict=False):
            layer = self._layers[-1] @ weights
            layer += biases
            self._layers.append(np.maximum(layer, 0, out=layer))
        outputs: Floats = self._layers[-1] @ self._weights[-1]
        outputs += self._biases[-1]
        outputs += inputs @ self._bypass
        return outputs

    def after(self, whitening: Whitening) -> Network:
        """A copy for predicting, which whitens its inputs at no cost."""
        joined, first = copy(self), self._weights[0]
        joined._weights = [whitening.matrix @ first, *self._weights[1:]]
        joined._bypass = whitening.matrix @ self._bypass
        joined._biases = biases = list(self._biases)
        biases[0] = biases[0] - whitening.offset @ first
        biases[-1] = biases[-1] - whitening.offset @ self._bypass
        return joined

    def gradients(self, slopes: Floats) -> list[Floats]:
        """`slopes` are those of the loss against the last call's outputs."""
        of_bypass = self._layers[0].T @ slopes
        of_weights, of_biases = list[Floats](), list[Floats]()
        for depth, layer in reversed(list(enumerate(self._layers))):
            of_weights.insert(0, layer.T @ slopes)
            of_biases.insert(0, slopes.sum(axis=0))
            if depth:
                slopes = slopes @ self._weights[depth].T
                slopes *= layer > 0
        return [of_bypass, *of_weights, *of_biases]

    def descend(self, slopes: Floats, rate: float) -> None:
        """A step of Adam (arXiv:1412.6980)."""
        self.step_count += 1
        rate *= (1 - 0.99**self.step_count) ** 0.5 / (1 - 0.9**self.step_count)
        parts = zip(self._parts, self.gradients(slopes), self._moments, strict=True)
        for part, gradient, (mean, power) in parts:
            mean += 0.1 * (gradient - mean)
            power += 0.01 * (gradient * gradient - power)
            part -= rate * mean / (np.sqrt(power) + 1e-8)


class Whitening:
    """Onto principal axes of about equal spread. Those under `floor` of the first stay smaller."""

    def __init__(self, rows: Floats, floor: float, most: int | None = None) -> None:
        mean = rows.mean(axis=0, dtype=float)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(rows.T)))
        axes /= np.sqrt(variances.clip(0) + floor * variances[-1] + 1e-8)
        self.matrix = axes[:, ::-1][:, :most].astype(np.float32)
        self.offset = (mean @ self.matrix).astype(np.float32)

    def __call__(self, values: Floats) -> Floats:
        whitened: Floats = values.reshape(-1, values.shape[-1]) @ self.matrix
        whitened -= self.offset
        return whitened.reshape(*values.shape[:-1], -1)
