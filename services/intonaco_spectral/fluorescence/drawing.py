"""An XRF spectrum with its fit and its labelled lines."""

from typing import Any

import numpy as np
from matplotlib import colormaps

from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.fluorescence.sources import SUM_PEAKS


def draw_spectrum(axes: Any, fit: ElementFit) -> None:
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
