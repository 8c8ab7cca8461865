"""How good a fitted palette is: its errors on mixtures left out, and what it leaves unknown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.mixing import layers
from intonaco_spectral.mixing.fitting import PaintOut, fit_palette
from intonaco_spectral.mixing.palette import Palette
from intonaco_spectral.mixing.recipes import Known, prepared, weigh
from intonaco_spectral.mixing.search import ROUNDS

WELL_KNOWN = 1.65  # a strength within this factor puts half and half within 0.12
_FOLDS = 8


@dataclass(frozen=True)
class HeldOut:
    paint_out: PaintOut
    predicted: Floats  # (reading, band), from its recipe
    found: dict[str, float]  # from its readings, among its own paints

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.nanmean((self.predicted - self.paint_out.drawdown.readings) ** 2)))

    @property
    def fraction_error(self) -> float:
        return sum(abs(self.found[it] - share) for it, share in self.paint_out.recipe.items()) / 2


def held_out(
    paint_outs: Sequence[PaintOut], nm: Floats, gloss: float, progress: Callable[[float], None]
) -> list[HeldOut]:
    """Each mixture, by a palette fitted without its fold. Its paints must be in other recipes."""
    mixtures = [at for at, it in enumerate(paint_outs) if len(it.recipe) > 1]
    results: dict[int, HeldOut] = {}
    for fold in range(min(_FOLDS, len(mixtures))):
        progress(fold / _FOLDS)
        left_out = mixtures[fold::_FOLDS]
        others = [it for at, it in enumerate(paint_outs) if at not in left_out]
        paints = {paint for it in others for paint in it.recipe}
        if testable := [at for at in left_out if paints.issuperset(paint_outs[at].recipe)]:
            palette = fit_palette(others, nm, gloss)
            results |= {at: _tested(paint_outs[at], palette) for at in testable}
    return [results[at] for at in sorted(results)]


def strength_factors(palette: Palette) -> Floats:
    """The factor within which each paint's K + S is known, beside the chief scatterer's S."""
    weights = np.exp(palette.constants)
    weights /= weights.sum(axis=1, keepdims=True)
    variances = np.vecdot(weights, np.matvec(palette.covariance, weights))
    deviations = np.maximum(variances, 0) ** 0.5
    factors: Floats = np.exp(deviations)
    return factors


def _tested(paint_out: PaintOut, whole: Palette) -> HeldOut:
    drawdown, palette = paint_out.drawdown, whole.only(list(paint_out.recipe))
    shares = np.array([paint_out.recipe[it] for it in palette.paints])
    thickness = layers.OPAQUE if "opaque" in drawdown.grounds else paint_out.thickness
    absorption, scattering = np.tensordot(shares * thickness, palette.coefficients, 1)
    grounds = drawdown.beneath(palette.white, palette.black, palette.gloss)[0]
    predicted = layers.reflect(absorption, scattering, grounds).body + palette.gloss

    known = Known(palette.gloss, None if paint_out.thickness == 1 else paint_out.thickness)
    mixer, seen, readings = prepared(drawdown, palette, known)
    trials = mixer.started([(0, *range(len(shares)))])
    mixer.fit(readings.reshape(-1, 1), np.zeros(1, int), trials, ROUNDS)
    fractions = weigh(trials, mixer, seen, readings)[0].fractions
    return HeldOut(paint_out, predicted, dict(zip(palette.paints, fractions.tolist(), strict=True)))
