"""A spectrum with its fit and labelled lines, above the pigments that it gives."""

from pathlib import Path
from typing import Any

from intonaco_io.charts import chart, plain, save
from intonaco_spectral.fluorescence.drawing import draw_spectrum
from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.xrf_pigments.naming import Finding

_MOST_BARS = 9
_COLOURS = {"match": "#1b6ca8", "one of": "#6fa8d0", "possible": "#b9b9b9"}


def draw_fit(path: Path, name: str, fit: ElementFit, findings: list[Finding]) -> None:
    figure, (top, bottom) = chart(name, 2, 1, (12, 7.5))
    figure.set_layout_engine("none")  # a fixed layout halves the time
    top.set_position((0.07, 0.42, 0.91, 0.5))
    bottom.set_position((0.46, 0.07, 0.52, 0.26))
    draw_spectrum(top, fit)
    _draw_findings(bottom, findings)
    save(figure, path)


def _keys(members: list[Finding]) -> tuple[str, ...]:
    return min((it.keys for it in members), key=len)


def _draw_findings(axes: Any, findings: list[Finding]) -> None:
    groups: dict[str, list[Finding]] = {}
    for it in findings:
        groups.setdefault(it.signature.name, []).append(it)
    shown = sorted(groups.values(), key=lambda own: -own[0].group_score)[:_MOST_BARS]
    for row, members in enumerate(shown):
        first = members[0]
        bar = axes.barh(row, first.group_score, color=_COLOURS[first.verdict])
        axes.bar_label(bar, [first.verdict], padding=4)
    labels = [
        ", ".join(it.pigment for it in own if it.verdict == own[0].verdict)
        + f" ({' '.join(_keys(own)) or 'by reflectance'})"
        for own in shown
    ]
    axes.set_yticks(range(len(shown)), [plain(it) for it in labels], fontsize=9)
    axes.set(xlim=(0, 1.12), ylim=(max(len(shown), 5) - 0.4, -0.6))
    axes.set_xlabel("Score: in some layer" if shown else "No pigment that XRF can name")
    axes.spines[["top", "right"]].set_visible(False)
