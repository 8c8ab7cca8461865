"""A spectrum with its fit and labelled lines, above the pigments that it gives."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps

from intonaco_io.charts import chart, plain, save
from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.fluorescence.sources import SUM_PEAKS
from intonaco_spectral.xrf_pigments.naming import Finding

_MOST_BARS = 9
_COLOURS = {"match": "#1b6ca8", "one of": "#6fa8d0", "possible": "#b9b9b9"}


def draw_fit(path: Path, name: str, fit: ElementFit, findings: list[Finding]) -> None:
    figure, (top, bottom) = chart(name, 2, 1, (12, 7.5))
    figure.set_layout_engine("none")  # a fixed layout halves the time
    top.set_position((0.07, 0.42, 0.91, 0.5))
    bottom.set_position((0.46, 0.07, 0.52, 0.26))
    _draw_spectrum(top, fit)
    _draw_findings(bottom, findings)
    save(figure, path)


def _draw_spectrum(axes: Any, fit: ElementFit) -> None:
    kev, palette = fit.axis_kev, colormaps["tab10"]
    axes.plot(kev, fit.counts, color="0.6", lw=0.7, label="measured")
    axes.plot(kev, fit.fitted, color="black", lw=0.9, label=f"fit (χ²/n {fit.misfit:.1f})")
    axes.plot(kev, fit.background, color="black", lw=0.7, ls=":", label="background")
    peaks: list[tuple[int, str, Any]] = []
    for group in fit.groups:
        colour = palette(fit.elements.index(group.element) % 10)
        above = fit.background + group.curve
        axes.fill_between(kev, fit.background, above, color=colour, alpha=0.4, lw=0)
        if group.counts > 3 * group.sigma or group is fit.main_group(group.element):
            peaks.append((int(group.curve.argmax()), f"{group.element} {group.family}", colour))
    for source, curve in fit.instrument.items():
        if (curve**2 / fit.variance).sum() > 25:
            text = "sum" if source == SUM_PEAKS else source.removesuffix(" scatter")
            # An anode's K lines say more than its L lines, which lie under argon's.
            hard = curve * (kev > 15) if source == fit.anode else curve
            at = int((hard if hard.max() > 0.01 * curve.max() else curve).argmax())
            peaks.append((at, f"({text})", "0.35"))
    highest = float(max(fit.counts.max(), fit.fitted.max()))
    lowest = max(float(np.percentile(fit.fitted, 10)) / 3, highest / 1e5)
    free_kev = -np.inf
    for at, text, colour in sorted(peaks, key=lambda peak: peak[0]):
        label_kev = max(float(kev[at]), free_kev)
        free_kev = label_kev + float(np.ptp(kev)) / 75
        axes.annotate(
            text,
            (kev[at], max(fit.fitted[at], lowest)),
            (label_kev, highest * 1.3),
            color=colour,
            rotation=90,
            ha="center",
            va="bottom",
            arrowprops={"arrowstyle": "-", "color": colour, "lw": 0.5, "relpos": (0.5, 0)},
        )
    axes.set(yscale="log", xlabel="Energy (keV)", ylabel="Counts", xlim=(kev[0] - 0.3, kev[-1]))
    axes.set_ylim(lowest, highest * (highest / lowest) ** 0.36)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)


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
