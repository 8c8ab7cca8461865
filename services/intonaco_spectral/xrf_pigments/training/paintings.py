"""Random spots on random paintings: a varnish, up to three paints, a ground and a support."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from intonaco_io.arrays import Flags, Floats
from intonaco_spectral.xrf_pigments import atoms
from intonaco_spectral.xrf_pigments.compositions import CELLULOSE, PIGMENTS, PLASTER, RESIN
from intonaco_spectral.xrf_pigments.layers import Layer, paint, solid
from intonaco_spectral.xrf_pigments.signatures import SIGNATURES

NAMES = list(PIGMENTS)
_COMMONNESS = {name: often for it in SIGNATURES for name, often in it.pigments.items()}
_COMMONNESS |= {"gold": 0, "carbon black": 2, "red lake": 2, "indigo": 1}
_WHITES = {"lead white": 6, "titanium white": 2, "zinc white": 1.5, "chalk": 1, "lithopone": 0.3}
_GROUNDS = {"chalk": 4, "gypsum": 2.5, "lead white": 3, "titanium white": 1.5, "zinc white": 0.5}
_GROUNDS |= {"red ochre": 0.7, "barium white": 0.3, "lithopone": 0.2}
# Driers, dirt and treatments: the most of each, as a share of the paint's mass.
_TRACES = {"Pb": 3e-3, "Co": 3e-4, "Mn": 3e-4, "Fe": 1e-3, "Ca": 5e-3, "K": 4e-3, "Cl": 1e-2}
_TRACES |= {"S": 5e-3, "Zn": 5e-4, "Cu": 4e-4, "Ti": 5e-4, "Si": 1e-2, "Sr": 3e-4, "Zr": 5e-4}
_TRACES |= dict.fromkeys(("Cr", "Ni", "As", "Se", "Br", "Rb", "Sn", "Sb", "Ba", "Au", "Hg"), 1e-4)


@dataclass(frozen=True)
class Spots:
    layers: list[Layer]
    present: Flags  # (spot, pigment), in any layer, in the order of NAMES

    def holding(self, names: list[str]) -> Flags:
        """(spot, name), for names of pigments and of signatures."""
        members = {it.name: list(it.pigments) for it in SIGNATURES}
        columns = [[NAMES.index(it) for it in members.get(name, [name])] for name in names]
        return np.stack([self.present[:, own].any(1) for own in columns], axis=1)


def between(rng: Generator, low: float, high: float, shape: int | tuple[int, ...] = ()) -> Floats:
    """Evenly spread in the logarithm."""
    return np.asarray(np.exp(rng.uniform(np.log(low), np.log(high), shape)))


def random_spots(count: int, rng: Generator) -> Spots:
    def sometimes(chance: float) -> Flags:
        return rng.random(count) < chance

    def coat(shares: Floats, thickness_um: Floats, least_volume: float) -> Layer:
        present[:] |= (shares > 0) & (thickness_um > 0)[:, None]
        recipe = {name: it for name, it in zip(NAMES, shares.T, strict=True) if it.any()}
        layer = paint(recipe, thickness_um, rng.uniform(least_volume, 0.6, count), rng)
        return layer + _traces(layer, rng)

    present = np.zeros((count, len(NAMES)), bool)
    layers = [solid(RESIN, between(rng, 3, 60, count) * sometimes(0.5))]
    # A tenth are thick pellets or paint-outs, as in a lab's reference set.
    top_um = np.where(sometimes(0.1), between(rng, 100, 2000, count), between(rng, 5, 120, count))
    layers.append(coat(_mixture(count, rng), top_um * sometimes(0.96), 0.1))
    for chance in (0.35, 0.1):
        thickness_um = between(rng, 5, 60, count) * sometimes(chance)
        layers.append(coat(_mixture(count, rng), thickness_um, 0.1))
    present[:, NAMES.index("gold")] = is_gilt = sometimes(0.03)
    layers[1] += solid(PIGMENTS["gold"], between(rng, 0.1, 2, count) * is_gilt, rng)

    is_wall = sometimes(0.12)
    ground = _drawn(_GROUNDS, count, rng)
    ground += _drawn(_GROUNDS, count, rng) * (rng.uniform(0.1, 1, count) * sometimes(0.4))[:, None]
    ground_um = between(rng, 20, 600, count) * (sometimes(0.75) & ~is_wall)
    layers.append(coat(ground / ground.sum(1, keepdims=True), ground_um, 0.3))
    present[:, NAMES.index("chalk")] |= is_wall
    support = solid(CELLULOSE, between(rng, 100, 20_000, count) * ~is_wall, rng)
    return Spots([*layers, support + solid(PLASTER, 10_000.0 * is_wall, rng)], present)


def _mixture(count: int, rng: Generator) -> Floats:
    """(spot, pigment): one to four colours, and often a white."""
    commonness = {name: _COMMONNESS.get(name, 0.3) for name in NAMES}
    shares = _drawn(commonness, count, rng)
    for chance in (0.4, 0.15, 0.05):
        amounts = between(rng, 0.08, 1, count) * (rng.random(count) < chance)
        shares += _drawn(commonness, count, rng) * amounts[:, None]
    white = between(rng, 0.2, 12, count) * (rng.random(count) < 0.4)
    shares += _drawn(_WHITES, count, rng) * white[:, None]
    return np.asarray(shares / shares.sum(1, keepdims=True))


def _drawn(weights: dict[str, float], count: int, rng: Generator) -> Floats:
    chances = np.array([weights.get(name, 0) for name in NAMES])
    return np.eye(len(NAMES))[rng.choice(len(NAMES), count, p=chances / chances.sum())]


def _traces(layer: Layer, rng: Generator) -> Layer:
    shape = layer.grams_per_cm2.shape
    most = np.array([_TRACES.get(element, 0) for element in atoms.ELEMENTS])
    fractions = most * between(rng, 0.03, 1, shape) * (rng.random(shape) < 0.25)
    return Layer(fractions * layer.grams_per_cm2.sum(1, keepdims=True))
