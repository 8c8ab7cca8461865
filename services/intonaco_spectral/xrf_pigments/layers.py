"""Layers of paint, varnish and support, at many spots at once."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.xrf_pigments import atoms
from intonaco_spectral.xrf_pigments.compositions import OIL, PIGMENTS, Pigment

_IMPURITY_SPREAD = 1.2  # of the logarithm, from one source of a pigment to another


@dataclass(frozen=True)
class Layer:
    grams_per_cm2: Floats  # (spot, element), in the order of atoms.ELEMENTS

    def __add__(self, other: Layer) -> Layer:
        """The two, stirred together."""
        return Layer(self.grams_per_cm2 + other.grams_per_cm2)


def solid(
    material: Pigment, thickness_um: Floats | float, rng: np.random.Generator | None = None
) -> Layer:
    """One material alone. With `rng`, each spot's impurities are those of another source."""
    grams = np.atleast_1d(thickness_um) * 1e-4 * material.density
    pure = sum(share * atoms.mass_fractions(it) for it, share in material.compounds.items())
    fractions = np.tile(pure, (len(grams), 1))
    for element, share in material.impurities.items():
        varied = 1 if rng is None else rng.lognormal(-0.3, _IMPURITY_SPREAD, len(grams))
        fractions[:, atoms.ELEMENTS.index(element)] += np.minimum(share * varied, 0.15)
    return Layer(grams[:, None] * fractions / fractions.sum(1, keepdims=True))


def paint(
    shares: Mapping[str, Floats | float],
    thickness_um: Floats | float,
    pigment_volume: Floats | float = 0.35,
    rng: np.random.Generator | None = None,
) -> Layer:
    """Oil paint. `shares` divide the pigments' volume, and sum to 1 at each spot.

    Each number is one for all spots, or an array with one for each.
    """
    filled_um = np.multiply(thickness_um, pigment_volume)
    layer = solid(OIL, thickness_um - filled_um)
    for name, share in shares.items():
        layer += solid(PIGMENTS[name], filled_um * share, rng)
    return layer
