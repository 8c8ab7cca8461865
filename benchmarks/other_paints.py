"""Paints that unmixing was never tuned on: real watercolours, and acrylics' published K and S."""

import zipfile
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchmarks.mixed_paintings import reflectance
from benchmarks.spectral_sets import SPECTRA
from intonaco_io.arrays import Floats
from intonaco_spectral.mixing.drawdowns import Drawdown
from intonaco_spectral.mixing.fitting import PaintOut

Trial = tuple[Floats, list[PaintOut], list[PaintOut]]  # the bands, what to fit, and what to unmix
_USUAL_ML = 0.06
_ACRYLICS = (
    "Titanium White", "Carbon Black", "Cobalt Blue", "Chromium Oxide Green", "Red Oxide",
    "Quinacridone Magenta", "Hansa Yellow Opaque", "Pyrrole Red", "Yellow Ochre",
    "Ultramarine Blue", "Cerulean Blue", "Raw Umber",
)  # fmt: skip


def watercolours(count: int) -> Trial:
    """Washes of 13 paints on paper, to fit; and mixtures of two, to unmix."""
    with zipfile.ZipFile(SPECTRA / "ntu-watercolour-mixtures/NTU_WPSM_train.zip") as archive:
        given, results = (
            np.loadtxt(archive.open(f"MQ_train_1956_{it}_ok.csv"), delimiter=",", skiprows=1)
            for it in "XY"
        )
    nm, kept = np.arange(400.0, 751, 10), slice(2, 38)
    bands, amounts = given[:, :205].reshape(-1, 41, 5)[:, kept], given[:, 205:]
    results, paper = results[:, kept], bands[0, :, 4]
    washes, parts = np.unique(bands[..., 2:4].mT.reshape(-1, len(nm)), axis=0, return_inverse=True)
    parts = parts.reshape(-1, 2)
    # The rows have no names. Where two washes make a third, all three are of one paint.
    apart = np.abs(results[:, None] - washes).max(axis=2)
    same = apart.min(axis=1) < 1e-4
    ends = parts[same].ravel(), apart[same].argmin(axis=1).repeat(2)
    paints = connected_components(coo_array((np.ones(len(ends[0])), ends), (len(washes),) * 2))[1]
    millilitres = np.zeros(len(washes))
    millilitres[parts] = amounts
    fitted = [
        PaintOut(Drawdown.alone("", wash).on("white", paper), {str(paint): 1}, ml / _USUAL_ML)
        for wash, paint, ml in zip(washes, paints, millilitres, strict=True)
    ]
    mixed = np.flatnonzero(paints[parts[:, 0]] != paints[parts[:, 1]])
    mixtures = [
        PaintOut(
            Drawdown.alone("", results[row]).on("white", paper),
            dict(zip(map(str, paints[parts[row]]), amounts[row] / amounts[row].sum(), strict=True)),
        )
        for row in np.random.default_rng(0).choice(mixed, count, replace=False)
    ]
    return nm, fitted, mixtures


def acrylics(count: int) -> Trial:
    """Simulated and opaque: masstones and two tints, to fit; white and two colours, to unmix."""
    rows = np.loadtxt(SPECTRA / "km-coefficients/okumura.tsv", str, delimiter="\t", quotechar='"')
    constants = {
        str(row[0]): np.maximum(row[1:81].astype(float).reshape(2, 40)[:, 4:35], 1e-4)
        for row in rows
    }
    rng = np.random.default_rng(0)
    white, *colours = _ACRYLICS

    def paint_out(recipe: dict[str, float]) -> PaintOut:
        parts = [share * rng.lognormal(0, 0.05) * constants[it] for it, share in recipe.items()]
        absorption, scattering = 1e4 * np.sum(parts, axis=0)
        reading = reflectance(absorption, scattering, 0) + rng.normal(0, 0.001, 31)
        return PaintOut(Drawdown.alone("", reading).on("opaque"), recipe)

    def tints() -> Iterator[dict[str, float]]:
        yield {white: 1}
        for paint in colours:
            yield from ({paint: 1.0}, {paint: 0.5, white: 0.5}, {paint: 0.1, white: 0.9})

    def mixture() -> dict[str, float]:
        paints = [white, *map(str, rng.choice(colours, 2, replace=False))]
        return dict(zip(paints, 0.1 + 0.7 * rng.dirichlet([2, 1, 1]), strict=True))

    fitted = [paint_out(it) for it in tints()]
    return np.arange(400.0, 701, 10), fitted, [paint_out(mixture()) for _ in range(count)]
