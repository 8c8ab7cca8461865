"""Plots of spectra."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps

from intonaco_io.arrays import Floats
from intonaco_io.charts import chart, plain, save
from intonaco_spectral.spectra import AxisUnit, Spectrum

AXIS_LABELS: dict[AxisUnit, str] = {
    "nm": "wavelength (nm)",
    "1/cm": "wavenumber (1/cm)",
    "keV": "energy (keV)",
    "channel": "channel (no calibration)",
}
_MOST_NAMED = 30
_MOST_DRAWN = 200
_MOST_PANELS = 6


def write_plot(path: Path, title: str, spectra: Sequence[Spectrum], values: str = "") -> None:
    """A panel for each kind of spectrum. `values` says what they are, if not their quantity."""
    kinds: dict[tuple[str, str], list[Spectrum]] = {}
    for spectrum in spectra:
        kinds.setdefault((spectrum.axis_unit, spectrum.quantity), []).append(spectrum)
    groups = sorted(kinds.values(), key=len, reverse=True)[:_MOST_PANELS]
    figure, panels = chart(title, len(groups), 1, (12, 1 + 5 * len(groups)))
    for panel, group in zip(panels, groups, strict=True):
        draw_spectra(panel, group)
        panel.set_ylabel(values or group[0].quantity)
    save(figure, path)


def write_endmembers(
    path: Path,
    title: str,
    picture: np.ndarray,
    size_px: tuple[int, int],
    places: Sequence[tuple[int, int]],
    spectra: Sequence[Spectrum],
) -> None:
    """The spectra, beside a picture that shows where each lies."""
    figure, (view, plot) = chart(title, 1, 2, (15, 6))
    width, height = size_px
    extent = -0.5, width - 0.5, height - 0.5, -0.5
    view.imshow(picture, extent=extent, aspect="equal" if 0.1 < width / height < 10 else "auto")
    for at, place in enumerate(places):
        view.plot(*place, "o", color=_colour(at), markeredgecolor="white", markersize=9)
        label = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        view.annotate(str(at + 1), place, (7, 5), textcoords="offset points", bbox=label)
    draw_spectra(plot, spectra)
    save(figure, path)


def draw_spectra(panel: Any, spectra: Sequence[Spectrum]) -> None:
    """Spectra of one kind."""
    first = spectra[0]
    drawn = spectra[:: -(-len(spectra) // _MOST_DRAWN)]
    lines = []
    for at, spectrum in enumerate(drawn):
        style = ("-", "--", ":")[at // 10 if len(spectra) <= _MOST_NAMED else 0]
        lines += panel.plot(spectrum.axis, spectrum.values, style, color=_colour(at), linewidth=1)
    panel.set(xlabel=AXIS_LABELS[first.axis_unit], ylabel=first.quantity)
    panel.margins(x=0)
    panel.grid(alpha=0.3)
    if first.quantity == "counts":  # weak lines matter as much as strong ones
        panel.set_yscale("symlog", linthresh=10)
        panel.set_ylim(bottom=0)
    elif first.quantity in ("reflectance", "transmittance"):
        panel.set_ylim(0, max(_top(spectrum.values) for spectrum in drawn))
    if first.axis_unit == "1/cm" and first.quantity != "intensity":
        panel.invert_xaxis()  # as infrared spectra are printed
    if first.axis_unit == "nm" and max(it.axis[-1] for it in drawn) > 30_000:
        panel.set_xscale("log")
    if len(spectra) <= _MOST_NAMED:
        names = [plain(spectrum.name[:40]) for spectrum in spectra]
        panel.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=7.5)
    elif len(drawn) < len(spectra):
        panel.set_title(f"{len(drawn)} of {len(spectra):,} spectra", fontsize=10, loc="left")


def _colour(at: int) -> Any:
    return colormaps["tab10"](at % 10)


def _top(values: Floats) -> float:
    """The noise at a spectrometer's ends does not set the scale."""
    known = values[np.isfinite(values)]
    usual = float(np.percentile(known, 90)) if known.size else 1
    return max(0.02, 1.05 * min(float(known.max(initial=0)), max(1, 1.5 * usual)))
