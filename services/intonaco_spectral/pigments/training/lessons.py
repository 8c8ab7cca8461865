"""Batches of simulated spectra, each with the share that each family has in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_spectral.pigments.bands import NM, Chance, shifted
from intonaco_spectral.pigments.families import FAMILIES
from intonaco_spectral.pigments.features import levelled
from intonaco_spectral.pigments.instruments import cropped, measured
from intonaco_spectral.pigments.paints import absorption_of, painted, varied

_DRAWS = 12
_UNKNOWN_SHARE, _MIXED_SHARE = 0.12, 0.1
_COLOURLESS = "white", "chalk", "gypsum", "black"
# Whose infrared stands in where a family was measured only in visible light.
_INFRARED_LIKE = {
    "chrome yellow": "cadmium yellow",
    "eosin": "red lake",
    "emerald green": "malachite",
}


@dataclass(frozen=True)
class Sample:
    family: str  # empty for a pigment of no family
    lab: str
    product: str
    reflectance: Floats  # on NM, with NaN outside the measured range
    hiding: float = 1e3  # S times the thickness
    ground: float = 0.88


class Lessons:
    def __init__(self, samples: Sequence[Sample]) -> None:
        self.families = [it for it in FAMILIES if any(it == each.family for each in samples)]
        names = [*self.families, ""]
        chance = Chance(np.random.default_rng(0), _DRAWS)
        self._absorptions = np.stack([_whole_absorption(it, samples, chance) for it in samples])
        self._family = np.array([names.index(it.family) for it in samples])
        self._spread_nm = np.array([*(FAMILIES[it].spread_nm for it in self.families), 4], "f4")
        self._is_coloured = np.array([not it.endswith(_COLOURLESS) for it in names])

        # Within a family each product counts once, however often it was measured.
        products = [(it.lab, it.product) for it in samples]
        weights = np.array([1 / products.count(it) for it in products])
        weights /= np.bincount(self._family, weights)[self._family]
        commonness = np.array([FAMILIES[it].commonness for it in self.families])
        self.priors = np.r_[commonness / commonness.sum() * (1 - _UNKNOWN_SHARE), _UNKNOWN_SHARE]
        self._odds = weights * self.priors[self._family]
        self._order = np.argsort(self._family, kind="stable")
        self._starts = np.searchsorted(self._family[self._order], np.arange(len(names) + 1))

    def batch(self, seed: int, count: int) -> tuple[Floats, Floats]:
        """Reflectance (spectrum, band), and shares (spectrum, family) whose last is "unknown"."""
        chance = Chance(np.random.default_rng([1, seed]), count)
        family, absorption = self._pigments(chance)
        is_strange = (family == len(self.families))[:, None] & (chance.between(0, 1) < 0.7)
        absorption = np.where(is_strange, _invented(absorption, chance), absorption)
        shares = np.eye(len(self.priors), dtype=np.float32)[family]

        other_family, other = self._pigments(chance)
        can_mix = (self._is_coloured[family] & self._is_coloured[other_family])[:, None]
        strength = absorption.max(axis=1, keepdims=True) / other.max(axis=1, keepdims=True)
        other *= can_mix * chance.sometimes(_MIXED_SHARE) * chance.by_ratio(0.01, 1) * strength
        other_share = _visible_share(absorption, other)
        shares *= 1 - other_share[:, None]
        shares[np.arange(count), other_family] += other_share
        return cropped(measured(painted(absorption + other, chance), chance), chance), shares

    def _pigments(self, chance: Chance) -> tuple[Indices, Floats]:
        rng, count = chance.rng, chance.count
        sample = rng.choice(len(self._odds), count, p=self._odds / self._odds.sum())
        family = self._family[sample]
        relative = self._order[rng.integers(self._starts[family], self._starts[family + 1])]
        first = self._absorptions[sample, rng.integers(_DRAWS, size=count)]
        second = self._absorptions[relative, rng.integers(_DRAWS, size=count)]
        blend = chance.sometimes(0.35) * chance.between(0, 0.5)
        absorption = first * (second / first) ** blend
        return family, varied(absorption, self._spread_nm[family, None], chance)


def _visible_share(absorption: Floats, other: Floats) -> Floats:
    """How much of a mixture's look is owed to the other pigment."""
    both = 1 / (1 + 2 * (absorption + other))
    own_effect = np.square(1 / (1 + 2 * other) - both)[:, 8:68].sum(axis=1)
    other_effect = np.square(1 / (1 + 2 * absorption) - both)[:, 8:68].sum(axis=1)
    return np.asarray(other_effect / (own_effect + other_effect + 1e-12))


def _invented(absorption: Floats, chance: Chance) -> Floats:
    """Pigments that do not exist: real bands far from their place, or random ones."""
    away_nm = chance.between(40, 160) * (1 - 2 * chance.sometimes(0.4))
    bands = np.full_like(absorption, 0.003)
    for share in 1, 0.7, 0.6, 0.4:
        distance = (NM - chance.between(350, 850)) / chance.by_ratio(15, 110)
        height = chance.sometimes(share) * chance.by_ratio(0.5, 20)
        bands += height * np.exp(-np.minimum(np.abs(distance) ** chance.between(1.5, 3), 30))
    is_moved = chance.sometimes(0.4) > 0
    return np.where(is_moved, shifted(absorption, away_nm), bands)


def _whole_absorption(sample: Sample, samples: Sequence[Sample], chance: Chance) -> Floats:
    """(draw, band). What was not measured is guessed, differently in each draw."""
    seen = np.flatnonzero(~np.isnan(sample.reflectance))
    first, last = seen[0], seen[-1]
    level = levelled(sample.reflectance[None])[0]
    logs = np.log(absorption_of(level, sample.hiding, sample.ground, chance) + 1e-3)
    slope = (logs[:, [first]] - logs[:, [first + 4]]) / 20
    slope = slope * chance.between(0, 1) + 0.003 + chance.normal(0.012)
    logs[:, :first] = logs[:, [first]] + slope * (NM[first] - NM[:first])
    logs[:, last:] = logs[:, [last]]
    if NM[last] < 900:
        like = _INFRARED_LIKE.get(sample.family, sample.family)
        donors = [it for it in samples if it.family == like and it.reflectance[-5] > 0]
        for draw in range(chance.count if donors else 0):
            donor = np.log(_whole_absorption(donors[draw % len(donors)], samples, chance)[0])
            fading = np.exp((NM[last] - NM[last:]) / chance.rng.uniform(100, 800))
            logs[draw, last:] = donor[last:] + (logs[draw, last] - donor[last]) * fading
    return np.exp(logs)
