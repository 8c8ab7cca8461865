"""A palette's K and S, from paint-outs of known recipes.

The constants are smooth over wavelength, and each paint-out has its own thickness, gloss and
batch of each paint. What the recipes leave open stays in the palette, as a covariance.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from intonaco_io.arrays import Floats, Indices
from intonaco_spectral.mixing import layers, tolerances
from intonaco_spectral.mixing.coats import Coats, Estimate
from intonaco_spectral.mixing.drawdowns import Drawdown, grounds_of, roughness
from intonaco_spectral.mixing.palette import Palette

_ROUNDS = 20
_RATE = 0.8
_FRESH_MEDIUM = 0.2  # any more would hide the slight absorption that tells whites apart
_WEIGHING = 0.0005  # the error of a share of the whole


@dataclass(frozen=True)
class PaintOut:
    drawdown: Drawdown
    recipe: Mapping[str, float]  # shares above 0, which sum to 1
    thickness: float = 1.0  # beside the others'


def fit_palette(
    paint_outs: Sequence[PaintOut],
    nm: Floats,
    gloss: float,
    pigments: Mapping[str, str] | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> Palette:
    paints = list(dict.fromkeys(paint for it in paint_outs for paint in it.recipe))
    white, black = grounds_of([it.drawdown for it in paint_outs], nm, gloss)
    coats, places = _coats(paint_outs, paints, nm, gloss, (white, black))
    usual = np.repeat([0.0, 1.0], len(nm))
    precision = np.linalg.inv(tolerances.of_paint(nm, tolerances.ANY_PAINT))
    departures = np.zeros((len(paints), len(usual)))
    estimate, noise = Estimate(coats), coats.noise
    for done in range(_ROUNDS):
        progress(done / _ROUNDS)
        coats.constants = usual + departures[places]
        coats.noise = noise + 0.1 * 0.5**done  # the broad shape first
        surprise, covariance = estimate.linearise()
        surprise += estimate.moved_by(departures[places]).reshape(surprise.shape)
        weights = np.linalg.inv(covariance)
        factor, gradient = _normal_equations(estimate, places, weights, surprise, precision)
        solved = linalg.cho_solve(factor, gradient, check_finite=False).reshape(departures.shape)
        left = surprise - estimate.moved_by(solved[places]).reshape(surprise.shape)
        estimate.step(np.matvec(weights, left), _RATE)
        departures += _RATE * np.clip(solved - departures, -1.5, 1.5)

    constants = usual + departures
    scattering = coats.shares * np.exp(constants[:, len(nm) :]).mean(axis=1)[places]
    scattering /= scattering.sum(axis=1, keepdims=True)
    chief = int(np.bincount(places.ravel(), scattering.ravel()).argmax())
    return Palette(
        paints,
        [(pigments or {}).get(paint, paint) for paint in paints],
        nm,
        constants,
        _left_unknown(factor, len(paints), chief),
        np.bincount(places[coats.shares > 0], minlength=len(paints)).astype(float),
        white,
        black,
        gloss,
        any(it.drawdown.grounds != ("opaque",) for it in paint_outs),
    )


def _coats(
    paint_outs: Sequence[PaintOut],
    paints: list[str],
    nm: Floats,
    gloss: float,
    charts: tuple[Floats, Floats],
) -> tuple[Coats, Indices]:
    count = len(paint_outs)
    slots = max(len(it.recipe) for it in paint_outs)
    spots = max(len(it.drawdown.names) for it in paint_outs)
    places, shares = np.zeros((count, slots), int), np.zeros((count, slots))
    readings = np.full((count, spots, len(nm)), np.nan)
    grounds, ground_spread = np.zeros_like(readings), np.zeros((count, spots))
    thickness = np.array([it.thickness for it in paint_outs])
    for row, paint_out in enumerate(paint_outs):
        recipe, drawdown = paint_out.recipe, paint_out.drawdown
        places[row, : len(recipe)] = [paints.index(paint) for paint in recipe]
        shares[row, : len(recipe)] = list(recipe.values())
        read = len(drawdown.names)
        readings[row, :read] = drawdown.readings
        grounds[row, :read], ground_spread[row, :read] = drawdown.beneath(*charts, gloss)
        if drawdown.grounds == ("opaque",):
            thickness[row] = layers.OPAQUE
    batch = tolerances.of_paint(nm, tolerances.ONE_BATCH)
    coats = Coats(
        nm,
        readings,
        np.array([roughness(it.drawdown.readings) for it in paint_outs]),
        np.zeros((count, slots, len(batch))),
        np.broadcast_to(batch, (count, slots, *batch.shape)),
        shares,
        _WEIGHING / np.maximum(shares, 2 * _WEIGHING),
        thickness,
        np.full(count, tolerances.THICKNESS),
        grounds,
        ground_spread,
        gloss,
        _FRESH_MEDIUM,
    )
    return coats, places


def _normal_equations(
    estimate: Estimate, places: Indices, weights: Floats, surprise: Floats, precision: Floats
) -> tuple[tuple[Floats, bool], Floats]:
    """Over all paints' constants, with each paint-out's own unknowns integrated out."""
    paints, size = int(places.max()) + 1, len(precision)
    normal = np.kron(np.eye(paints), precision).reshape(paints, size, paints, size)
    gradient = np.zeros((paints, size))
    for row, shares in enumerate(estimate.coats.shares):
        used = places[row, shares > 0]
        bandwise = estimate.by_constants[row, shares > 0]
        slopes = np.einsum("prcb,bd->pcdrb", bandwise, np.eye(size // 2))
        slopes = slopes.reshape(len(used), size, -1)
        weighted = slopes @ weights[row]
        gradient[used] += weighted @ surprise[row]
        normal[used[:, None], :, used] += weighted[:, None] @ slopes.mT
    square = normal.reshape(paints * size, -1).T
    triangle, lower = linalg.cho_factor(square, overwrite_a=True, check_finite=False)
    return (triangle, bool(lower)), gradient.ravel()


def _left_unknown(factor: tuple[Floats, bool], paints: int, chief: int) -> Floats:
    """Each paint's covariance, relative to the chief scatterer's S.

    A factor common to all paints changes no mixture, and opaque paint-outs cannot fix it.
    """
    size = len(factor[0]) // paints
    whole = linalg.cho_solve(factor, np.eye(paints * size)).reshape(paints, size, paints, size)
    standard = np.tile(np.arange(size // 2, size), 2)
    across = whole[:, :, chief][:, :, standard]
    own = np.einsum("pipj->pij", whole)
    return np.asarray(own - across - across.mT + across[chief][standard])
