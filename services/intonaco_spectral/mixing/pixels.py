"""A recipe for each pixel of a cube.

A painting has few recipes. They are searched for at a few dozen unlike pixels, and fitted at some
hundreds. Every other pixel starts from the nearest of those, and tries its best few recipes.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from intonaco_io.arrays import Flags, Floats, Indices
from intonaco_spectral.mixing import layers
from intonaco_spectral.mixing.judging import SURE, allowed_misfit
from intonaco_spectral.mixing.palette import Palette
from intonaco_spectral.mixing.recipes import NOTABLE
from intonaco_spectral.mixing.search import ROUNDS, recipe_costs, search
from intonaco_spectral.mixing.trials import Choice, Mixer, Trials

_SEARCHED, _TYPICAL = 48, 640
_KEPT = 2, 6, 6, 2  # from each search: recipes of one paint, two, three and four
_PAINT_WORTH = 8.0  # in log evidence: what a paint must add, at the pixels that it is needed for
_MOST_CHOICES = 160
_TRIED, _WITHIN = 3, 12.0  # a pixel tries these recipes, if their cost is so near the best's
_PIXEL_ROUNDS = 4
_LEEWAY = 0.3  # once the paints are chosen: one painting has one batch of each, and one gloss


class Unmixed(NamedTuple):
    fractions: Floats  # (paint, pixel)
    thickness: Floats  # in paint-outs; NaN where the ground does not show
    misfits: Floats  # root mean square, in reflectance
    ambiguous: Flags


def seen_thickness(amounts: Floats, coefficients: Floats) -> Floats:
    """The sum of (paint, pixel) amounts, where the ground shows enough to tell it."""
    absorption, scattering = amounts.T @ coefficients.swapaxes(0, 1).astype(amounts.dtype)
    total = amounts.sum(axis=0)
    seen = layers.shows_ground(absorption, scattering) & (total < np.sqrt(layers.OPAQUE))
    return np.where(seen, total, np.nan)


def unlike_pixels(sample: Floats, count: int, seed: int) -> Floats:
    """Drawn as k-means++ draws its first centres, so that small areas are among them."""
    rng = np.random.default_rng(seed)
    roots = np.sqrt(np.maximum(sample, 0))
    chosen: list[int] = []
    nearest = np.ones(len(sample))
    while len(chosen) < count and nearest.any():
        drawn = rng.uniform(0, nearest.sum() * 0.999999)
        chosen.append(int(np.searchsorted(np.cumsum(nearest), drawn)))
        apart = roots - roots[chosen[-1]]
        squares = np.einsum("nb,nb->n", apart, apart)
        nearest = squares if len(chosen) == 1 else np.minimum(nearest, squares)
    return sample[chosen]


class PixelMixer:
    """Made from a sample of a cube's (pixel, band), then called on any of its pixels."""

    def __init__(
        self,
        sample: Floats,
        mixer: Mixer,
        palette: Palette,
        most_paints: int,
        seed: int = 0,
        progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        self._mixer, self._palette = mixer, palette
        typical = unlike_pixels(sample, _TYPICAL, seed)
        self._roots = np.sqrt(np.maximum(typical, 0)).astype(np.float32)
        found: set[Choice] = set()
        for done, pixel in enumerate(typical[:_SEARCHED]):
            progress(0.7 * done / _SEARCHED)
            for trials, count in zip(
                search(mixer, palette, pixel, most_paints), _KEPT, strict=False
            ):
                found.update(trials.take(np.arange(min(count, len(trials.costs)))).choices)
        choices = self._needed(typical[:_SEARCHED], found)
        progress(0.8)
        self._mixer = replace(mixer, leeway=_LEEWAY)
        self._fitted, costs = self._fit_all(typical, choices)
        # A recipe that is clear in one place settles the places that cannot tell.
        popularity = np.zeros(len(choices))
        for _ in range(10):
            popularity = np.log(softmax(popularity - costs, axis=1).sum(axis=0) + 0.1)
        costs -= popularity
        self._ambiguous = self._in_doubt(costs)
        self._plan(costs, popularity)
        used = {paint for trials in self._starts for paint in np.unique(trials.paints).tolist()}
        self._rows = np.cumsum([at in used for at in range(len(palette.paints))]) - 1
        self._coefficients = palette.coefficients[sorted(used)]
        self.paints = [palette.paints[at] for at in sorted(used)]

    def __call__(self, pixels: Floats) -> Unmixed:
        roots = np.sqrt(np.maximum(pixels, 0))
        nearness = roots @ self._roots.T
        nearness -= np.vecdot(self._roots, self._roots) / 2
        nearest, readings = nearness.argmax(axis=1), np.ascontiguousarray(pixels.T)
        amounts = np.zeros((len(self.paints), len(pixels)), np.float32)
        least, misfits = np.full((2, len(pixels)), np.inf, np.float32)
        for starts, places, priors in zip(self._starts, self._places, self._priors, strict=True):
            owners = np.flatnonzero(places[nearest] >= 0)
            own = places[nearest[owners]]
            trials = self._mixer.fit(readings, owners, starts.take(own), _PIXEL_ROUNDS)
            costs = trials.costs + priors[own]
            better = costs < least[owners]
            won = owners[better]
            least[won], misfits[won] = costs[better], trials.misfits[better]
            amounts[:, won] = 0
            amounts[self._rows[trials.paints[:, better]], won] = trials.amounts[:, better]
        thickness = seen_thickness(amounts, self._coefficients)
        return Unmixed(amounts / amounts.sum(axis=0), thickness, misfits, self._ambiguous[nearest])

    def _fit_all(self, pixels: Floats, choices: list[Choice]) -> tuple[list[Trials], Floats]:
        """Trials by number of paints, and (pixel, choice) costs. `choices` rise in length."""
        fitted, costs = [], []
        for size in sorted(set(map(len, choices))):
            group = [it for it in choices if len(it) == size]
            trials = self._mixer.started(group, len(pixels))
            self._mixer.fit(pixels.T, np.arange(len(pixels)).repeat(len(group)), trials, ROUNDS)
            fitted.append(trials)
            costs.append(trials.costs.reshape(len(pixels), -1))
        return fitted, np.hstack(costs)

    def _needed(self, pixels: Floats, found: set[Choice]) -> list[Choice]:
        """The recipes of the fewest paints that explain the pixels, with their simpler parts."""
        choices = sorted(found, key=lambda it: (len(it), it))
        fitted, costs = self._fit_all(pixels, choices)
        priors = [recipe_costs(self._palette, it.paints).reshape(len(pixels), -1) for it in fitted]
        costs += np.hstack(priors)
        misfits = np.hstack([it.misfits.reshape(len(pixels), -1) for it in fitted]).min(axis=1)
        explained = misfits <= allowed_misfit(pixels.mean(axis=1), self._mixer.noise)
        costs = costs[explained] if explained.any() else costs  # foreign paint has no say
        holds = {
            paint: np.array([paint in it[1:] for it in choices]) for it in found for paint in it[1:]
        }
        while True:
            best = costs.min(axis=1)
            losses = {
                paint: (np.where(own, np.inf, costs).min(axis=1) - best).sum()
                for paint, own in holds.items()
            }
            spare = min(losses, key=losses.__getitem__)
            if losses[spare] > _PAINT_WORTH:
                break
            costs[:, holds.pop(spare)] = np.inf
        regrets = (costs - best[:, None]).min(axis=0)
        kept: set[Choice] = set()
        for at in np.argsort(regrets, kind="stable"):
            if regrets[at] > 0 and (len(kept) >= _MOST_CHOICES or np.isinf(regrets[at])):
                break
            setting, *paints = choices[at]
            kept.update(
                (setting, *part)
                for size in range(1, len(paints) + 1)
                for part in combinations(paints, size)
            )
        return sorted(kept, key=lambda it: (len(it), it))

    def _in_doubt(self, costs: Floats) -> Flags:
        """For each typical pixel, whether recipes of other pigments fit it as well."""
        kinds = np.unique(self._palette.pigments, return_inverse=True)[1]
        sets = []
        for trials in self._fitted:
            notable = trials.amounts >= NOTABLE * trials.amounts.sum(axis=0)
            bits = np.bitwise_or.reduce(notable << kinds[trials.paints], axis=0)
            sets.append(bits.reshape(len(costs), -1))
        pigments = np.hstack(sets)
        best = np.take_along_axis(pigments, costs.argmin(axis=1)[:, None], axis=1)
        return np.asarray((softmax(-costs, axis=1) * (pigments == best)).sum(axis=1) < SURE)

    def _plan(self, costs: Floats, popularity: Floats) -> None:
        """Batches of trials to start from, each with at most one for a typical pixel."""
        widths = [len(trials.costs) // len(costs) for trials in self._fitted]
        groups = np.repeat(np.arange(len(widths)), widths)
        firsts = np.cumsum([0, *widths])
        batches = defaultdict(list)
        for pixel, row in enumerate(costs):
            tried = [at for at in np.argsort(row)[:_TRIED] if row[at] < row.min() + _WITHIN]
            for rank, choice in enumerate(tried):
                earlier = np.count_nonzero(groups[tried[:rank]] == groups[choice])
                batches[groups[choice], earlier].append((pixel, choice))
        self._starts: list[Trials] = []
        self._places: list[Indices] = []
        self._priors: list[Floats] = []
        for (group, _), members in batches.items():
            pixels, choices = np.array(members).T
            starts = self._fitted[group].take(pixels * widths[group] + choices - firsts[group])
            places = np.full(len(costs), -1)
            places[pixels] = np.arange(len(pixels))
            self._starts.append(starts)
            self._places.append(places)
            self._priors.append(-popularity[choices])
