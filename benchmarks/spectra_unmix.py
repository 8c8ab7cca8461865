"""Unmixing: REVIGO's mixtures, each left out of the fit; other paints; and cubes."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from benchmarks import other_paints, unmixing_cubes
from benchmarks.report import at_least, at_most, figure, heading
from benchmarks.spectral_sets import SPECTRA
from intonaco_io.arrays import Floats
from intonaco_spectral.mixing import layers, revigo
from intonaco_spectral.mixing.drawdowns import Drawdown, roughness
from intonaco_spectral.mixing.fitting import PaintOut, fit_palette
from intonaco_spectral.mixing.judging import lacks_gloss, likelier_gloss, rivals, verdict_of
from intonaco_spectral.mixing.linear import unmix_linearly
from intonaco_spectral.mixing.palette import Palette
from intonaco_spectral.mixing.recipes import Known, Recipe, notable_pigments, unmix

Case = tuple[PaintOut, Palette]
_WHITES_AND_BLACK = {"ZincWhite", "LeadWhite", "BariumSulphate", "CalciumCarbonate", "BoneBlack"}


class Score:
    """The fraction error is the share of the paint that is given to the wrong pigments."""

    def __init__(self, cases: Sequence[Case], answers: Sequence[list[Recipe]]) -> None:
        right, offered, errors = [], [], []
        for (paint_out, palette), recipes in zip(cases, answers, strict=True):
            truth = np.array([paint_out.recipe.get(it, 0) for it in palette.paints])
            said = [
                notable_pigments(it.fractions, palette) for it in (recipes[0], *rivals(recipes))
            ]
            right.append(said[0] == notable_pigments(truth, palette))
            offered.append(notable_pigments(truth, palette) in said)
            kinds = np.unique(palette.pigments, return_inverse=True)[1]
            errors.append(np.abs(np.bincount(kinds, recipes[0].fractions - truth)).sum() / 2)
        self.each_right = np.array(right)
        self.right, self.offered = float(np.mean(right)), float(np.mean(offered))
        self.error, self.median = float(np.mean(errors)), float(np.median(errors))

    def __str__(self) -> str:
        return f"{self.right:.0%} ({self.offered:.0%}); {self.error:.3f} ({self.median:.3f})"


def run() -> None:
    paint_outs = revigo.read_paint_outs(SPECTRA / "revigo-oil-mixtures")
    cases = [
        (it, revigo.fit_revigo([other for other in paint_outs if other is not it]))
        for it in paint_outs
        if len(it.recipe) > 1
    ]
    left_out(cases)
    others()
    unmixing_cubes.run()


def left_out(cases: list[Case]) -> None:
    heading(f"REVIGO's {len(cases)} mixtures, each left out of the fit, against the whole palette")
    pairs = [unmix(it.drawdown, palette, Known()) for it, palette in cases]
    score = Score(cases, pairs)
    at_least("both readings: the right pigments", score.right, 0.87, ".0%")
    at_most("both readings: mean fraction error", score.error, 0.08, ".3f")
    figure("below: right (or offered); mean error (median)", "")
    figure("both readings", str(score))
    rng = np.random.default_rng(0)
    inner = (revigo.NM > 410) & (revigo.NM < 690) & (revigo.NM % 20 == 0)
    changes: dict[str, Callable[[Floats], Floats]] = {
        "over white alone, the ground not told": lambda it: it[0],
        "over black alone, the ground not told": lambda it: it[1],
        "over white, 420 to 680 nm by 20": lambda it: np.where(inner, it[0], np.nan),
        "over white, the gloss taken off (simulated)": lambda it: np.maximum(it[0] - 0.04, 0),
        "over white, 3% gain and 0.3% noise (simulated)": lambda it: (
            it[0] * rng.normal(1, 0.03) + rng.normal(0, 0.003, 31)
        ),
    }
    for title, change in changes.items():
        answers = []
        for paint_out, palette in cases:  # each as a file of its own
            drawdown = Drawdown.alone("", change(paint_out.drawdown.readings))
            known = Known(likelier_gloss([drawdown], palette, Known()))
            answers.append(unmix(drawdown, palette, known))
        figure(title, str(Score(cases, answers)))
    linear = [[unmix_linearly(it.drawdown, palette, layers.SURFACE)] for it, palette in cases]
    figure("both readings, --method linear", str(Score(cases, linear)))
    _verdicts(cases, pairs, score)


def _verdicts(cases: list[Case], pairs: list[list[Recipe]], score: Score) -> None:
    def verdict(drawdown: Drawdown, recipes: list[Recipe]) -> str:
        return verdict_of(recipes[0], drawdown.readings, roughness(drawdown.readings))

    verdicts = np.array(
        [verdict(it.drawdown, own) for (it, _), own in zip(cases, pairs, strict=True)]
    )
    for word in "explained", "ambiguous", "unexplained":
        own = score.each_right[verdicts == word]
        figure(f"both readings, called {word}", f"{len(own)}, of which {own.sum()} right")
    counts: Counter[str] = Counter()
    for paint_out, palette in cases:
        pigment = dict(zip(palette.paints, palette.pigments, strict=True))
        colours = {pigment[it] for it, share in paint_out.recipe.items() if share >= 0.05}
        if colours := colours - _WHITES_AND_BLACK:
            lacking = palette.only([it for it in palette.paints if pigment[it] not in colours])
            counts[verdict(paint_out.drawdown, unmix(paint_out.drawdown, lacking, Known()))] += 1
    said = ", ".join(f"{count} {word}" for word, count in counts.most_common())
    figure("with the mixture's colour taken out of the palette", said)


def others() -> None:
    heading("Palettes of other paints: right (or offered); mean error (median)")
    for title, (nm, fitted, mixtures) in {
        "100 watercolours of two paints in 13": other_paints.watercolours(100),
        "60 acrylics of three paints in 12 (simulated)": other_paints.acrylics(60),
    }.items():
        gloss = layers.STRAY if lacks_gloss([it.drawdown for it in fitted]) else layers.SURFACE
        palette = fit_palette(fitted, nm, gloss)
        cases = [(it, palette) for it in mixtures]
        answers = [unmix(it.drawdown, palette, Known(gloss)) for it in mixtures]
        figure(title, str(Score(cases, answers)))
        linear = [[unmix_linearly(it.drawdown, palette, gloss)] for it in mixtures]
        figure("  with --method linear", str(Score(cases, linear)))
