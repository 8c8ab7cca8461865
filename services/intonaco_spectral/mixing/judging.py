"""Whether a recipe can be trusted, and which geometry the readings were taken in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.mixing import layers
from intonaco_spectral.mixing.drawdowns import Drawdown
from intonaco_spectral.mixing.palette import Palette
from intonaco_spectral.mixing.recipes import Known, Recipe, unmix

Verdict = Literal["explained", "ambiguous", "unexplained"]
SURE = 0.9  # the probability from which a recipe stands alone
_RIVAL = 0.03
_MOST_RIVALS = 3
_MOST_STRAIN = 2.0
_UNDER_ANY_GLOSS = 0.015  # the most matt of REVIGO's paints reads 0.02 with its gloss included
_WITNESSES = 6
_OTHER_GEOMETRY_COST = 3.0  # and 1 for each witness: dust and matt films mimic the other geometry


def verdict_of(recipe: Recipe, readings: Floats, noise: float) -> Verdict:
    misfit = np.sqrt(np.nanmean((readings - recipe.modelled) ** 2))
    level = float(np.nanmean(readings))
    if recipe.strain > _MOST_STRAIN or misfit > allowed_misfit(level, noise):
        return "unexplained"
    return "explained" if recipe.probability >= SURE else "ambiguous"


def rivals(recipes: Sequence[Recipe]) -> list[Recipe]:
    if recipes[0].probability >= SURE:
        return []
    return [recipes[1], *(it for it in recipes[2 : 1 + _MOST_RIVALS] if it.probability >= _RIVAL)]


def allowed_misfit(mean_reflectance: Floats | float, noise: float) -> Floats:
    """The root mean square residual past which a spectrum is not of the palette's paints."""
    return np.asarray(0.04 * np.sqrt(np.maximum(mean_reflectance, 0) + 0.02) + 2 * noise)


def darkest(drawdown: Drawdown) -> float:
    """The least of its means over four bands, which noise hardly lowers."""
    bands = drawdown.readings[:, drawdown.read]
    return float(np.lib.stride_tricks.sliding_window_view(bands, 4, axis=1).mean(axis=2).min())


def lacks_gloss(drawdowns: Sequence[Drawdown]) -> bool:
    return min(map(darkest, drawdowns)) < _UNDER_ANY_GLOSS


def likelier_gloss(drawdowns: Sequence[Drawdown], palette: Palette, known: Known) -> float:
    """What the surface adds to these readings, going by the darkest of them."""
    if lacks_gloss(drawdowns):
        return layers.STRAY
    witnesses = sorted(drawdowns, key=darkest)[:_WITNESSES]

    def cost(gloss: float) -> float:
        simple = replace(known, gloss=gloss, most_paints=min(known.most_paints, 3))
        total = sum(unmix(it, palette, simple)[0].cost for it in witnesses)
        return total + (gloss != palette.gloss) * (_OTHER_GEOMETRY_COST + len(witnesses))

    return min(layers.SURFACE, layers.STRAY, key=cost)
