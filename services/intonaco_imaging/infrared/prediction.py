"""The infrared that the visible paint would give, were there nothing under it."""

from typing import Literal, Protocol

import cv2
import numpy as np

from intonaco_imaging.infrared.network import BATCH, Network, Whitening
from intonaco_io.arrays import Floats, Indices

Method = Literal["cnn", "linear"]
_WIDTH, _RATE = 48, 0.006
_STRIDE_PX = 2
_STRIP_PIXELS = 8192  # their inputs stay in the processor's cache


class Predictor(Protocol):
    """`colours` are (row, column, component), and whitened."""

    def inputs(self, colours: Floats, pixels: Indices) -> Floats:
        """A row for each of these pixels, which are counted row by row."""

    def learn(self, inputs: Floats, infrared: Floats, share_done: tuple[float, float]) -> None:
        """One round, from and to these shares of the whole."""

    def __call__(self, colours: Floats) -> Floats: ...


class Linear:
    """Least squares, from each pixel's own colour."""

    def inputs(self, colours: Floats, pixels: Indices) -> Floats:
        return colours.reshape(-1, colours.shape[2])[pixels]

    def learn(self, inputs: Floats, infrared: Floats, share_done: tuple[float, float]) -> None:
        terms = np.c_[inputs, np.ones(len(inputs))]
        self._weights = np.linalg.lstsq(terms, infrared)[0].astype(np.float32)

    def __call__(self, colours: Floats) -> Floats:
        predicted: Floats = np.tensordot(colours, self._weights[:-1], 1) + self._weights[-1]
        return predicted


class Convolutional:
    """After Karella, Blažek and Striová: one convolution, then layers that work pixel by pixel.

    The surroundings let it blur and shift the paint as each infrared band does. It knows no
    position, and has far too few weights to tell one place from another by its texture.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._network: Network | None = None

    def inputs(self, colours: Floats, pixels: Indices) -> Floats:
        rows, columns = np.divmod(pixels, colours.shape[1])
        return np.stack([tap[rows, columns] for tap in _taps(colours)], axis=1)

    def learn(self, inputs: Floats, infrared: Floats, share_done: tuple[float, float]) -> None:
        if self._network is None:
            self._whitening = Whitening(inputs[:20_000], 0.01)
            self._mean, self._spread = infrared.mean(axis=0), infrared.std(axis=0) + 1e-4
            self._network = Network([inputs.shape[1], _WIDTH, _WIDTH, infrared.shape[1]], self._rng)
        network, inputs = self._network, self._whitening(inputs)
        wanted = (infrared - self._mean) / self._spread
        variances = np.full(wanted.shape[1], 0.01, np.float32)
        shares = np.linspace(*share_done, len(inputs) // BATCH, endpoint=False).tolist()
        for step, done in enumerate(shares):
            batch = slice(step * BATCH, (step + 1) * BATCH)
            errors = network(inputs[batch]) - wanted[batch]
            squares = errors * errors
            if share_done[0]:  # each band counts by its precision
                variances += (squares.mean(axis=0) + 1e-6 - variances) / (step + 1)
            # Cauchy's loss: a pixel that is far off, as a drawn one is, hardly pulls.
            slopes = errors / variances / (2 + (squares / variances).mean(axis=1, keepdims=True))
            slopes /= slopes.std() + 1e-12
            network.descend(slopes, _RATE * min(1, (network.step_count + 1) / 20, 1.5 - 1.5 * done))

    def __call__(self, colours: Floats) -> Floats:
        assert self._network is not None
        network = self._network.after(self._whitening)
        height, width, _ = colours.shape
        predicted = np.empty((height, width, len(self._mean)), np.float32)
        taps, rows = _taps(colours), max(1, _STRIP_PIXELS // width)
        for top in range(0, height, rows):
            inputs = np.stack([tap[top : top + rows] for tap in taps]).reshape(len(taps), -1).T
            outputs = network(inputs) * self._spread + self._mean
            predicted[top : top + rows] = outputs.reshape(-1, width, len(self._mean))
        return predicted


def _taps(colours: Floats) -> list[Floats]:
    """The kernel's inputs, as shifted planes: 3 x 3 sharp ones, and 3 x 3 soft ones further out."""
    height, width, count = colours.shape
    planes: list[tuple[np.ndarray, int]] = [(colours[..., it], 1) for it in range(count)]
    planes += [(cv2.GaussianBlur(plane, (7, 7), 1.2), _STRIDE_PX) for plane, _ in planes[:3]]
    taps = []
    for plane, stride in planes:
        padded = np.pad(plane, stride, "symmetric")
        starts = 0, stride, 2 * stride
        taps += [
            padded[top : top + height, left : left + width] for top in starts for left in starts
        ]
    return taps
