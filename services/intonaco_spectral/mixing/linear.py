"""Linear unmixing, to compare with: right for paints side by side, and wrong for paints mixed."""

import numpy as np
from scipy.optimize import nnls

from intonaco_io.arrays import Floats
from intonaco_spectral.mixing import layers
from intonaco_spectral.mixing.drawdowns import Drawdown
from intonaco_spectral.mixing.palette import Palette
from intonaco_spectral.mixing.pixels import Unmixed
from intonaco_spectral.mixing.recipes import Recipe


class LinearMixer:
    """Non-negative least squares on each paint's own opaque reflectance."""

    def __init__(self, palette: Palette, gloss: float) -> None:
        self.paints = palette.paints
        self.masstones = layers.masstones(palette.coefficients, gloss)

    def weights(self, pixels: Floats) -> Floats:
        basis = np.ascontiguousarray(self.masstones.T)
        return np.array([nnls(basis, it, maxiter=1000)[0] for it in pixels])

    def __call__(self, pixels: Floats) -> Unmixed:
        weights = self.weights(pixels)
        misfits = np.sqrt(np.mean((pixels - weights @ self.masstones) ** 2, axis=1))
        count = len(pixels)
        return Unmixed(_shares(weights).T, np.full(count, np.nan), misfits, np.zeros(count, bool))


def unmix_linearly(drawdown: Drawdown, palette: Palette, gloss: float) -> Recipe:
    """One recipe for the mean of its readings."""
    read = drawdown.read
    mixer = LinearMixer(palette.within(read), gloss)
    weights = mixer.weights(drawdown.readings[:, read].mean(axis=0, keepdims=True))
    modelled = np.full(drawdown.readings.shape, np.nan)
    modelled[:, read] = weights @ mixer.masstones
    unknown = np.full(len(palette.paints), np.nan)
    return Recipe(_shares(weights)[0], unknown, "opaque", layers.OPAQUE, modelled, 0, 0)


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12))
