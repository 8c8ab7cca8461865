"""The recipe of a coat of paint, chosen by its evidence among those that a search found."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.mixing import layers, tolerances
from intonaco_spectral.mixing.coats import Coats, Estimate
from intonaco_spectral.mixing.drawdowns import Drawdown, Ground, roughness
from intonaco_spectral.mixing.palette import Palette
from intonaco_spectral.mixing.search import MOST_IN_A_RECIPE, recipe_costs, search
from intonaco_spectral.mixing.trials import SHARE_SPREAD, Mixer, Setting, Trials

NOTABLE = 0.05  # the share from which a pigment counts as part of a recipe
_WEIGHED = 4, 24, 8, 2  # on each ground: recipes of one paint, two, three and four
_ROUNDS = 7
_FREEDOM = 8  # Student's: some coats stray much further from the model than others
_TOLD_THICKNESS = 0.1
_ANY_THICKNESS = 0.6  # of log thickness, for paint that is not known to be a drawdown


@dataclass(frozen=True)
class Recipe:
    fractions: Floats  # of each of the palette's paints
    spreads: Floats  # their deviations, if these are the right paints
    ground: str
    thickness: float  # in paint-outs
    modelled: Floats  # (reading, band)
    strain: float  # the squared errors over their expected size, by band: about 1 or less
    cost: float  # minus the log of its evidence and its prior
    probability: float = 1.0  # of its notable pigments, among all the recipes that were weighed


@dataclass(frozen=True)
class Known:
    """What holds for every coat of a file."""

    gloss: float = layers.SURFACE
    thickness: float | None = None  # in paint-outs
    most_paints: int = MOST_IN_A_RECIPE


def settings_for(drawdown: Drawdown, charts: tuple[Floats, Floats], known: Known) -> list[Setting]:
    grounds: list[tuple[Ground, ...]] = [drawdown.grounds]
    if drawdown.grounds == ("unknown",):
        grounds = (
            [("white",), ("black",)] if known.thickness else [("opaque",), ("white",), ("black",)]
        )
    spread = tolerances.THICKNESS if len(drawdown.names) > 1 else _ANY_THICKNESS
    return [
        Setting(
            " and ".join(dict.fromkeys(each)),
            *replace(drawdown, grounds=each).beneath(*charts, known.gloss),
            layers.OPAQUE if "opaque" in each else known.thickness or 1,
            _TOLD_THICKNESS if known.thickness else spread,
            np.log(len(grounds)),
        )
        for each in grounds
    ]


def prepared(drawdown: Drawdown, palette: Palette, known: Known) -> tuple[Mixer, Palette, Floats]:
    """A mixer, the palette and the readings, all on the bands that were read."""
    palette, drawdown = palette.within(drawdown.read), drawdown.where_read()
    if not palette.knows_hiding:
        hidden: tuple[Ground, ...] = ("opaque",)
        drawdown = replace(drawdown, grounds=hidden * len(drawdown.names))
    settings = settings_for(drawdown, (palette.white, palette.black), known)
    noise = roughness(drawdown.readings)
    mixer = Mixer(palette.nm, palette.coefficients, settings, known.gloss, noise)
    return mixer, palette, drawdown.readings


def unmix(drawdown: Drawdown, palette: Palette, known: Known) -> list[Recipe]:
    """The best recipe for each set of notable pigments, likeliest set first."""
    mixer, palette, readings = prepared(drawdown, palette, known)
    alike = defaultdict(list)
    for trials, count in zip(
        search(mixer, palette, readings, known.most_paints), _WEIGHED, strict=False
    ):
        places = [
            np.flatnonzero(trials.settings == at)[:count] for at in range(len(mixer.settings))
        ]
        best = trials.take(np.concatenate(places))
        for recipe in weigh(best, mixer, palette, readings):
            alike[notable_pigments(recipe.fractions, palette)].append(recipe)
    least = min(it.cost for group in alike.values() for it in group)
    odds = [sum(np.exp(least - it.cost) for it in group) for group in alike.values()]
    recipes = []
    for group, own in zip(alike.values(), odds, strict=True):
        recipe = min(group, key=lambda it: it.cost)
        modelled = np.full(drawdown.readings.shape, np.nan)
        modelled[:, drawdown.read] = recipe.modelled
        recipes.append(replace(recipe, modelled=modelled, probability=float(own / sum(odds))))
    return sorted(recipes, key=lambda it: -it.probability)


def notable_pigments(fractions: Floats, palette: Palette) -> frozenset[str]:
    totals: dict[str, float] = defaultdict(float)
    for paint in np.flatnonzero(fractions):
        totals[palette.pigments[paint]] += fractions[paint]
    return frozenset(pigment for pigment, total in totals.items() if total >= NOTABLE)


def weigh(trials: Trials, mixer: Mixer, palette: Palette, readings: Floats) -> list[Recipe]:
    """Fit again, now allowing for what is unknown of the palette, and for the batch."""
    paints, count = trials.paints.T, len(trials.settings)
    settings = [mixer.settings[at] for at in trials.settings]
    coats = Coats(
        palette.nm,
        np.broadcast_to(readings, (count, *readings.shape)),
        np.full(count, mixer.noise),
        palette.constants[paints],
        palette.covariance[paints] + tolerances.of_paint(palette.nm, tolerances.ONE_BATCH),
        np.ones(paints.shape),
        np.full(paints.shape, SHARE_SPREAD),
        np.array([it.thickness for it in settings]),
        np.array([it.thickness_spread for it in settings]),
        np.array([it.grounds for it in settings]),
        np.array([it.ground_spread for it in settings]),
        mixer.gloss,
    )
    estimate = Estimate(coats)
    logs = trials.unknowns[:-2].T
    estimate.scalars[:, : paints.shape[1]] = logs - logs.mean(axis=1, keepdims=True)
    thickness = np.log(trials.amounts.sum(axis=0) / coats.thickness)
    estimate.scalars[:, paints.shape[1] : -1] = np.clip(thickness, -1.5, 1.5)[:, None]
    for _ in range(_ROUNDS):
        surprise, covariance = estimate.linearise()
        pull = np.linalg.solve(covariance, surprise[..., None])[..., 0]
        gloss_cost = estimate.gloss_cost()
        unsettled = estimate.step(pull)
    squares = np.vecdot(surprise, pull)
    # A coat that strays further than the tolerances allow is judged by tolerances that are wider.
    widening = np.maximum((_FREEDOM + squares) / (_FREEDOM + readings.size), 1)
    costs = np.minimum(squares, readings.size) + (_FREEDOM + readings.size) * np.log(widening)
    costs = (costs + np.linalg.slogdet(covariance).logabsdet) / 2 + gloss_cost + unsettled**2
    costs += recipe_costs(palette, trials.paints) + [it.cost for it in settings]
    modelled = estimate.with_medium(pull)
    fractions, spreads = np.zeros((2, count, len(palette.paints)))
    np.put_along_axis(fractions, paints, estimate.fractions, axis=1)
    np.put_along_axis(spreads, paints, estimate.fraction_spread(covariance), axis=1)
    return [
        Recipe(
            fractions[at],
            spreads[at],
            settings[at].name,
            float(estimate.thicknesses[at].mean()),
            modelled[at],
            float(squares[at] / readings.size),
            float(costs[at]),
        )
        for at in range(count)
    ]
