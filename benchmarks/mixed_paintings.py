"""Simulated cubes of mixed paint, whose every pixel's recipe is known."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from intonaco_io.arrays import Floats


@dataclass(frozen=True)
class Painting:
    cube: Floats  # (row, column, band)
    fractions: Floats  # (row, column, paint)
    thickness: Floats


def reflectance(absorption: Floats, scattering: Floats, ground: Floats | float) -> Floats:
    """The textbook's form (Kubelka 1948), then Saunderson's, apart from the product's own."""
    a = 1 + absorption / scattering
    b = np.sqrt(a * a - 1)
    hidden = b / np.tanh(b * scattering)
    inner = (1 - ground * (a - hidden)) / (a - ground + hidden)
    return np.asarray(0.04 + 0.96 * 0.51 * inner / (1 - 0.49 * inner))


def painted(
    coefficients: Floats, ground: Floats, side: int, seed: int, noise: float = 0.003
) -> Painting:
    """Passages of one or two colours, blended with the first paint, which is the white."""
    rng = np.random.default_rng(seed)

    def field(share: float) -> Floats:
        rough = gaussian_filter(rng.normal(size=(side, side)), side * share, mode="wrap")
        return np.asarray((rough - rough.mean()) / rough.std())

    passages = np.argmax([field(0.07) for _ in range(14)], axis=0)
    shares = np.exp(1.2 * np.stack([field(0.04) for _ in coefficients], axis=-1))
    shares[..., 0] *= 2
    for passage in range(14):
        absent = np.ones(len(coefficients), bool)
        absent[rng.choice(np.arange(1, len(absent)), 1 + passage % 2, replace=False)] = False
        absent[0] = passage % 7 == 6
        shares[(passages == passage)[..., None] & absent] = 0
    fractions = shares / shares.sum(axis=-1, keepdims=True)
    thickness = np.exp(0.4 * field(0.03))
    amounts = fractions * thickness[..., None]
    mixed = np.tensordot(amounts, coefficients, 1)
    cube = reflectance(mixed[..., 0, :], mixed[..., 1, :], ground)
    return Painting(
        (cube + rng.normal(0, noise, cube.shape)).astype(np.float32), fractions, thickness
    )
