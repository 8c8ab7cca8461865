"""Batches of simulated spectra, each with the share that each family has in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_spectral.pigments.bands import NM, Chance, shifted
from intonaco_spectral.pigments.clusters import cluster_centres
from intonaco_spectral.pigments.families import FAMILIES
from intonaco_spectral.pigments.instruments import cropped, measured
from intonaco_spectral.pigments.paints import MASSTONES, absorption_of, painted, varied

_DRAWS, _KINDS = 12, 6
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
        colourants = [*(FAMILIES[it].colourant for it in self.families), "ion"]
        self._masstone = np.array([MASSTONES[it] for it in colourants], "f4")
        self._is_dye = np.array(colourants) == "dye"
        self._is_coloured = np.array([not it.endswith(_COLOURLESS) for it in names])

        # Within a family each product counts once, however often it was measured.
        products = [(it.lab, it.product) for it in samples]
        weights = np.array([1 / products.count(it) for it in products])
        weights /= np.bincount(self._family, weights)[self._family]
        commonness = np.array([FAMILIES[it].commonness for it in self.families])
        self.priors = np.r_[commonness / commonness.sum() * (1 - _UNKNOWN_SHARE), _UNKNOWN_SHARE]
        self._order = np.argsort(self._family, kind="stable")
        self._ladder = np.cumsum(weights[self._order])  # each family spans one unit of it

    def batch(self, seed: int, count: int) -> tuple[Floats, Floats]:
        """Reflectance (spectrum, band), and shares (spectrum, family) whose last is "unknown"."""
        chance = Chance(np.random.default_rng([1, seed]), count)
        family, absorption = self._pigments(chance)
        rng = chance.rng
        strange = np.flatnonzero((family == len(self.families)) & (rng.random(count) < 0.7))
        absorption[strange] = _invented(absorption[strange], Chance(rng, len(strange)))
        shares = np.eye(len(self.priors), dtype=np.float32)[family]

        mixed = np.flatnonzero(self._is_coloured[family] & (rng.random(count) < _MIXED_SHARE))
        few = Chance(rng, len(mixed))
        other_family, other = self._pigments(few)
        strength = absorption[mixed].max(axis=1, keepdims=True) / other.max(axis=1, keepdims=True)
        other *= self._is_coloured[other_family, None] * few.by_ratio(0.01, 1) * strength
        other_share = _visible_share(absorption[mixed], other)
        shares[mixed] *= 1 - other_share[:, None]
        shares[mixed, other_family] += other_share
        absorption[mixed] += other
        paints = painted(absorption, chance, self._is_dye[family, None])
        return cropped(measured(paints, chance), chance), shares

    def kinds(self) -> Floats:
        """(family, kind, band): the centres of k-means on each family's simulated log K/S."""
        centres = []
        for family in range(len(self.families)):
            chance = Chance(np.random.default_rng(family), 400)
            logs = np.log(self._absorptions_of(np.full(chance.count, family), chance))
            centres.append(cluster_centres(logs, _KINDS, chance.rng))
        return np.array(centres)

    def _pigments(self, chance: Chance) -> tuple[Indices, Floats]:
        family = chance.rng.choice(len(self.priors), chance.count, p=self.priors)
        absorption = self._absorptions_of(family, chance)
        return family, varied(
            absorption, chance, self._spread_nm[family, None], self._masstone[family, None]
        )

    def _absorptions_of(self, family: Indices, chance: Chance) -> Floats:
        """A product of each family, or something between two of them."""
        picks = np.searchsorted(self._ladder, family + chance.rng.random((2, chance.count)))
        draws = chance.rng.integers(_DRAWS, size=picks.shape)
        first, second = self._absorptions[self._order[picks.clip(max=len(self._order) - 1)], draws]
        blend = chance.sometimes(0.35) * chance.between(0, 0.5)
        return np.asarray(first * (second / first) ** blend)


def _visible_share(absorption: Floats, other: Floats) -> Floats:
    """How much of a mixture's look is owed to the other pigment."""
    alone, other_alone, both = (
        (it[:, 8:68] * 2 + 1) ** -1 for it in (absorption, other, absorption + other)
    )  # roughly their reflectance, in visible light
    own_effect = np.square(other_alone - both).sum(axis=1)
    other_effect = np.square(alone - both).sum(axis=1)
    return np.asarray(other_effect / (own_effect + other_effect + 1e-12))


def _invented(absorption: Floats, chance: Chance) -> Floats:
    """Pigments that do not exist: real bands far from their place, or random ones."""
    away_nm = chance.between(40, 160) * (1 - 2 * chance.sometimes(0.4))
    bands = np.full_like(absorption, 0.003)
    for share in 1, 0.7, 0.6, 0.4:
        distance = (NM - chance.between(350, 850)) / chance.by_ratio(15, 110)
        height = chance.sometimes(share) * chance.by_ratio(0.5, 20)
        exponent = (np.abs(distance) ** chance.between(1.5, 3)).clip(max=30)
        bands += height * np.exp(-exponent)
    is_moved = chance.sometimes(0.4) > 0
    return np.where(is_moved, shifted(absorption, away_nm), bands)


def _whole_absorption(sample: Sample, samples: Sequence[Sample], chance: Chance) -> Floats:
    """(draw, band). What was not measured is guessed, differently in each draw."""
    first, *_, last = np.flatnonzero(~np.isnan(sample.reflectance))
    logs = np.log(absorption_of(sample.reflectance, sample.hiding, sample.ground, chance))
    slope = (logs[:, [first]] - logs[:, [first + 4]]) / 20
    slope = slope * chance.between(0, 1) + 0.003 + chance.normal(0.009)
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
