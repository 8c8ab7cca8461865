"""Pictures of recipes and of palettes."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.charts import chart, plain, save
from intonaco_spectral.mixing.drawdowns import Drawdown
from intonaco_spectral.mixing.palette import Palette

if TYPE_CHECKING:
    from intonaco_spectral.mixing.held_out import HeldOut

MOST_PANELS = 24
_INKS = {"explained": "black", "ambiguous": "#a05a00", "unexplained": "#b00020"}


def draw_fits(
    path: Path, title: str, nm: Floats, fits: Sequence[tuple[Drawdown, Floats, str, str]]
) -> None:
    """Each fit is a drawdown, what was modelled of it, the recipe in words, and the verdict."""
    figure, panels = _grid(title, len(fits), 0.75)
    for panel, (drawdown, modelled, recipe, verdict) in zip(panels, fits, strict=False):
        lines = [
            panel.plot(nm, drawdown.readings.T, ".", color="0.2", markersize=4)[0],
            panel.plot(nm, modelled.T, color="C0")[0],
            panel.plot(nm, (drawdown.readings - modelled).T, color="C1", linewidth=1)[0],
        ]
        words = f"{plain(drawdown.stem[:32])}: {verdict}\n{plain(recipe[:64])}"
        panel.set_title(words, fontsize=9, loc="left", color=_INKS[verdict], y=1)
    names = "measured reflectance", "modelled", "residual"
    figure.legend(lines, names, loc="lower right", ncols=3, frameon=False, fontsize=9)
    save(figure, path)


def draw_palette(path: Path, title: str, palette: Palette, determined: Sequence[bool]) -> None:
    figure, panels = _grid(title, len(palette.paints), 0.55)
    spreads = np.einsum("pii->pi", palette.covariance).clip(min=0) ** 0.5
    for at, panel in enumerate(panels):
        factors = np.exp(spreads[at]).reshape(2, -1)
        lines = []
        for values, factor in zip(palette.coefficients[at], factors, strict=True):
            lines += panel.semilogy(palette.nm, values)
            panel.fill_between(palette.nm, values / factor, values * factor, alpha=0.25)
        panel.minorticks_off()
        words = plain(palette.paints[at][:32]) + ("" if determined[at] else ": not determined")
        ink = _INKS["explained" if determined[at] else "unexplained"]
        panel.set_title(words, fontsize=9, loc="left", color=ink, y=1)
    names = "absorption K", "scattering S"
    figure.legend(lines, names, loc="lower right", ncols=2, frameon=False, fontsize=9)
    save(figure, path)


def draw_held_out(path: Path, results: Sequence[HeldOut]) -> None:
    figure, (fractions, spectra) = chart("Mixtures left out of the fit", 1, 2, (10, 5))
    pairs = [
        (share, it.found[paint]) for it in results for paint, share in it.paint_out.recipe.items()
    ]
    fractions.plot(*np.array(pairs).T, "o", alpha=0.6)
    fractions.set(xlabel="fraction in the recipe", ylabel="fraction found")
    measured = np.concatenate([it.paint_out.drawdown.readings for it in results])
    spectra.plot(
        measured.ravel(), np.concatenate([it.predicted for it in results]).ravel(), ".", ms=2
    )
    spectra.set(xlabel="measured reflectance", ylabel="predicted from the recipe")
    for panel in fractions, spectra:
        panel.axline((0, 0), slope=1, color="0.6", linewidth=1)
    save(figure, path)


def _grid(title: str, count: int, heading_in: float) -> tuple[Any, Any]:
    """Placed by hand: laying out by constraints takes longer than the unmixing."""
    columns = min(count, 4)
    rows = ceil(count / columns)
    width, height = max(7, 4.2 * columns), 1 + rows * (3.4 if rows == 1 else 2.4)
    figure, panels = chart(title, rows, columns, (width, height))
    figure.set_layout_engine(None)
    top = 1 - (0.25 + heading_in) / height
    figure.subplots_adjust(0.6 / width, 0.75 / height, 1 - 0.2 / width, top, 0.18, heading_in / 1.6)
    figure.text(0.6 / width, 0.15 / height, "wavelength (nm)", fontsize=9)
    for panel in panels[count:]:
        panel.remove()
    for panel in panels[:count]:
        panel.tick_params(labelsize=8)
        panel.locator_params(nbins=5)
    return figure, panels[:count]
