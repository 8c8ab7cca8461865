"""Matching against a user's library: Raman, infrared and reflectance."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.pigment_sets import Labelled, scoring_sets
from benchmarks.report import figure, heading
from benchmarks.spectral_sets import SPECTRA
from intonaco_spectral.pigments.candidates import Finding, pigment_name
from intonaco_spectral.pigments.identifying import Identifier
from intonaco_spectral.pigments.training.sources import spectra_in
from intonaco_spectral.pigments.vibrations import PeakLibrary
from intonaco_spectral.spectra import Spectrum

_MINERALS = {
    "Atacamit": "Atacamite",
    "Barytes": "Baryte",
    "Lithopon": "Baryte",
    "Chalk": "Calcite",
    "Chromyel": "Crocoite",
    "Chromdep": "Crocoite",
    "Chromyor": "Crocoite",
    "Marsyell": "Goethite",
    "Yellochr": "Goethite",
    "Leadwhit": "Cerussite",
}


def run() -> None:
    heading("Raman: one lab's spectra against the other's")
    ucl, rruff = _folder("raman-pigments/ucl"), _folder("raman-pigments/rruff")
    ucl = [(_MINERALS.get(name, name), it) for name, it in ucl]
    _report("UCL against RRUFF", *_against(ucl, rruff))
    _report("RRUFF against UCL", *_against(rruff, ucl))
    _report("UCL, simulated glow and noise, against UCL", *_against(_glowing(ucl), ucl))

    heading("Infrared: each spectrum against all the others")
    organics = _folder("ftir-organics")
    rounds = [
        _against([it], [*organics[:at], *organics[at + 1 :]]) for at, it in enumerate(organics)
    ]
    _report("polymers, waxes and fibres", [it[0][0] for it in rounds], [it[1][0] for it in rounds])

    heading("Reflectance: one maker's paints as the library, by Colour Index name")
    paints = [
        (found[0], it)
        for _, it in scoring_sets()["retouching-paints"]
        if (found := re.match(r"P[A-Z]k?r?\d+", it.name))
    ]
    library = [replace(it, name=code) for code, it in paints if "Golden" in it.name]
    others = [pair for pair in paints if "Golden" not in pair[1].name]
    codes = {it.name for it in library}
    findings = Identifier(library).identify([it for _, it in others], 3)
    _report(
        "other makers against Golden",
        [code * (code in codes) for code, _ in others],
        [it if it.candidates[0].pigment in codes else replace(it, doubt="none") for it in findings],
    )


def _folder(name: str) -> Labelled:
    spectra = [spectra_in(path)[0] for path in sorted((SPECTRA / name).glob("*.csv"))]
    return [(pigment_name(it.name).removesuffix("_1"), it) for it in spectra]


def _against(queries: Labelled, references: Labelled) -> tuple[list[str], list[Finding]]:
    library = PeakLibrary([replace(it, name=name) for name, it in references])
    truth = [name * (name in library.names) for name, _ in queries]
    return truth, [library.identify(it, 3) for _, it in queries]


def _glowing(labelled: Labelled) -> Labelled:
    """Under fluorescence five times as high as the strongest peak."""
    rng = np.random.default_rng(0)

    def spoilt(it: Spectrum) -> Spectrum:
        glow = 5 * np.exp(-(((it.axis - rng.uniform(500, 2500)) / 1200) ** 2))
        values = it.values + glow + rng.normal(0, 0.03, len(glow))
        return replace(it, axis=it.axis + rng.normal(0, 3), values=values)

    return [(name, spoilt(it)) for name, it in labelled]


def _report(what: str, truth: Sequence[str], findings: Sequence[Finding]) -> None:
    """The truth is empty for a material that the library lacks."""
    is_in = np.array(truth) != ""
    is_right = (
        np.array([it.candidates[0].pigment if it.candidates else "?" for it in findings]) == truth
    )
    is_match = np.array([not it.doubt for it in findings])
    figure(f"{what}: right first", f"{is_right.sum()} of {is_in.sum()}")
    figure("    matches that are right", f"{(is_match & is_right).sum()} of {is_match.sum()}")
    if not is_in.all():
        figure(
            "    unknown, of those it lacks", f"{(~is_match & ~is_in).sum()} of {(~is_in).sum()}"
        )
