"""What each photograph explains of the radiograph: which way round, how much, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_imaging.separation.bands import bands_of, blurred, precision_of, trust_by_band
from intonaco_imaging.separation.flips import best_flip
from intonaco_imaging.separation.paints import Paints, lab_from, looked_up, trends_of
from intonaco_imaging.separation.regression import Evidence, Regression
from intonaco_imaging.separation.views import Flip, Overview, View
from intonaco_io.arrays import Floats

_BLURS_PX = 0, 0.4, 0.5, 0.65, 0.85, 1.1, 1.5, 2.2  # of the overview


@dataclass(frozen=True)
class Side:
    view: View
    overview: Overview
    table: Floats  # of densities by colour
    density: Floats  # in the overview, up to a constant
    blur_px: float  # of the radiograph, beyond the photograph's own, in the overview
    evidence: Evidence

    @property
    def is_out_of_focus(self) -> bool:
        return self.blur_px >= _BLURS_PX[-2]

    @property
    def is_negative(self) -> bool:
        """Whether light paint is dark in the radiograph."""
        known = self.overview.known
        greys, density = self.overview.greys[known], self.density[known]
        agreement = np.mean((greys - greys.mean()) * (density - density.mean()))
        return bool(agreement < -0.5 * greys.std() * density.std())

    def density_of(self, rgb: Floats) -> Floats:
        """Of a window at full size."""
        return blurred(looked_up(self.table, rgb), self.blur_px * self.view.factor)


def laid_over(xray: Overview, view: View, flip: Flip | None, usual: Flip) -> tuple[View, Overview]:
    """The photograph as the radiograph lies. Without `flip`, it is found."""
    view = view.flipped(flip or "none")
    overview = view.overview()
    overview.check_shows_something(view.picture.name)
    if flip is None and (found := best_flip(xray, view, overview, usual)) != "none":
        return laid_over(xray, view, found, usual)
    return view, overview


def learn_sides(
    xray: Overview, photographs: Sequence[tuple[View, Overview]], seed: int
) -> list[Side]:
    """Fitted together, since each side is the other's noise."""
    rng, overviews = np.random.default_rng(seed), [overview for _, overview in photographs]
    blurs = _blurs(xray, overviews)
    paints = [Paints.of(it.values[it.known], rng) for it in overviews]
    terms = [
        (blurred(own.terms(overview.values), blur), overview.known)
        for own, overview, blur in zip(paints, overviews, blurs, strict=True)
    ]
    regression = Regression(xray, terms)
    weights = regression.fit(rounds=3)
    sides = []
    for at, evidence in enumerate(regression.held_out()):
        table, density = paints[at].table(weights[at]), terms[at][0] @ weights[at]
        sides.append(Side(*photographs[at], table, density, blurs[at], evidence))
    return sides


def _blurs(xray: Overview, overviews: Sequence[Overview]) -> list[float]:
    """A radiograph is seldom as sharp as a photograph, or in perfect register with it."""
    trends = [(trends_of(lab_from(it.values)), it.known) for it in overviews]
    weights = Regression(xray, trends).fit(rounds=2)
    densities = [terms @ own for (terms, _), own in zip(trends, weights, strict=True)]
    rest, blurs = xray.values - sum(densities), []
    for density, overview in zip(densities, overviews, strict=True):
        trusts = trust_by_band(xray.known & overview.known, 3)
        wanted = bands_of(rest + density, 3)[:-1]
        roots = [precision_of(*pair) ** 0.5 for pair in zip(wanted, trusts, strict=True)]
        target, fits = _weighted(wanted, roots), []
        for blur in _BLURS_PX:
            offered = _weighted(bands_of(blurred(density, blur), 3), roots)
            fits.append(float(offered @ target) / (float(np.linalg.norm(offered)) + 1e-9))
        blurs.append(_BLURS_PX[int(np.argmax(fits))])
    return blurs


def _weighted(bands: list[Floats], roots: list[Floats]) -> Floats:
    return np.concatenate([(it * root).ravel() for it, root in zip(bands, roots, strict=False)])
