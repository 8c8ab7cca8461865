"""The table and the plot of what spectra show."""

from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from intonaco_io.charts import chart, plain, save
from intonaco_io.tables import as_text, write_table
from intonaco_spectral.pigments.candidates import Finding
from intonaco_spectral.pigments.families import FAMILIES

MOST_DRAWN = 12
_HEADER = "spectrum,rank,pigment,score,verdict,doubt,features,also,includes"
_COLOURS = "#d55e00", "#0072b2", "#009e73"
_PANEL_IN = 5.0, 3.3


def write_matches(path: Path, findings: Sequence[Finding]) -> None:
    write_table(path, _HEADER.split(","), (row for it in findings for row in _rows(it)))


def _rows(finding: Finding) -> Iterator[list[str]]:
    name = as_text(finding.spectrum)
    if not finding.candidates:
        yield [name, "1", "", "0", "unknown", finding.doubt, "", "", ""]
    for rank, it in enumerate(finding.candidates, start=1):
        verdict = "unknown" if finding.doubt else "match" if rank == 1 else "alternative"
        grounds = [
            finding.doubt,
            "; ".join(map(str, finding.features)) or "the curve as a whole",
            as_text(finding.also),
        ]
        yield [
            *(name, str(rank), as_text(it.pigment), f"{it.confidence:.4f}", verdict),
            *(grounds if rank == 1 else [""] * 3),
            FAMILIES[it.pigment].includes if it.pigment in FAMILIES else "",
        ]


def write_plot(path: Path, title: str, findings: Sequence[Finding], *, is_light: bool) -> None:
    shown = findings[:MOST_DRAWN]
    columns = min(len(shown), 2 if len(shown) == 4 else 3)
    rows = ceil(len(shown) / columns)
    width, height = max(7.5, columns * _PANEL_IN[0]), max(4.8, 0.5 + rows * _PANEL_IN[1])
    if len(findings) > len(shown):
        title += f": the first {len(shown)} of {len(findings):,}"
    figure, panels = chart(title, rows, columns, (width, height))
    figure.set_layout_engine(None)  # it takes longer than the drawing
    figure.subplots_adjust(0.7 / width, 0.55 / height, 0.99, 1 - 0.85 / height, 0.14, 0.32)
    figure.supxlabel(
        "Wavelength (nm). Coloured: each candidate's closest simulated paint."
        if is_light
        else "Wavenumber (1/cm). Coloured: the library's spectra.",
        fontsize=9,
    )
    figure.supylabel("Reflectance" if is_light else "Root of the height above the baseline", size=9)
    for panel, finding in zip(panels, shown, strict=False):
        _draw(panel, finding)
    for panel in panels[len(shown) :]:
        panel.set_visible(False)
    save(figure, path)


def _draw(panel: Any, finding: Finding) -> None:
    verdict = "unknown" if finding.doubt else finding.candidates[0].pigment
    panel.set_title(plain(f"{finding.spectrum[:30]}: {verdict[:28]}"), size=10, loc="left", y=1)
    if finding.compared is None:
        panel.text(0.5, 0.5, finding.doubt.replace(", ", ",\n"), ha="center", size=7)
        panel.set(xticks=[], yticks=[])
        return
    axis, values = finding.compared
    lines = panel.plot(axis, values, color="black", linewidth=1.6, zorder=3)
    labels = ["measured"]
    for rank, (it, colour) in enumerate(zip(finding.candidates, _COLOURS, strict=False)):
        if it.curve is not None and (rank == 0 or it.confidence >= 0.02):
            lines += panel.plot(axis, it.curve, color=colour, linewidth=1)
            labels.append(plain(f"{it.pigment[:28]} {it.confidence:.2f}"))
    seen, top = axis[~np.isnan(values)], max(0.1, 1.5 * float(np.nanmax(values)))
    for feature in finding.features:
        if seen[0] <= feature.position <= seen[-1]:
            panel.axvline(feature.position, color="0.6", linewidth=0.6, linestyle=":")
            words = f"{feature.kind} {feature.position:.0f}"
            panel.text(
                feature.position, 0.98 * top, words, size=7, rotation=90, va="top", ha="right"
            )
    panel.set(xlim=(seen[0], seen[-1]), ylim=(0, top))
    panel.locator_params(nbins=5)
    panel.tick_params(labelsize=8)
    panel.legend(lines, labels, fontsize=8, loc="upper right", framealpha=0.7)
