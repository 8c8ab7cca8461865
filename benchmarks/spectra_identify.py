"""Naming pigments from the reflectance spectra of labs that the model never met."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.pigment_sets import Labelled, development_set, scoring_sets
from benchmarks.report import at_least, figure, heading
from benchmarks.running import INTONACO, finished, running_mesh, timed
from benchmarks.spectral_sets import SPECTRA
from intonaco import Client
from intonaco_io.arrays import Flags, Floats, Indices
from intonaco_spectral.pigments.bands import NM
from intonaco_spectral.pigments.candidates import Finding
from intonaco_spectral.pigments.identifying import Identifier
from intonaco_spectral.pigments.resampling import on_bands
from intonaco_spectral.pigments.training.lessons import Sample
from intonaco_spectral.pigments.training.sources import open_samples
from intonaco_spectral.spectra import Spectrum


def run() -> None:
    sets = scoring_sets()
    known = {name: [pair for pair in it if pair[0]] for name, it in sets.items()}
    pooled = [pair for it in known.values() for pair in it]
    samples = [it for it in open_samples(SPECTRA) if it.family]

    heading("The right family first, and among three")
    for name, labelled in {**known, "km-coefficients": _known(development_set())}.items():
        ranks, peer = _ranks(labelled), _ranks_by_angle(labelled, samples)
        figure(f"{name}, {len(labelled)} spectra", f"{_shares(ranks)}; angle {_shares(peer)}")
    ranks = _ranks(pooled)
    figure("derivative spectral angle, the three labs", _shares(_ranks_by_angle(pooled, samples)))
    at_least("first, the three labs", np.mean(ranks == 1).item(), 0.83)
    at_least("among three, the three labs", np.mean(ranks <= 3).item(), 0.95)

    heading("Confidence")
    findings = _findings(pooled)
    confidence = np.array([it.candidates[0].confidence for it in findings])
    for low, high in (0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01):
        within = (confidence >= low) & (confidence < high)
        what = f"{within.sum()} spectra with a mean confidence of {confidence[within].mean():.2f}"
        figure(what, f"{np.mean(ranks[within] == 1):.2f} right")
    matched = _matched(findings)
    figure("matches", f"{matched.mean():.2f} of all, {np.mean(ranks[matched] == 1):.3f} right")
    strangers = [pair for it in sets.values() for pair in it if not pair[0]]
    unknown = 1 - _matched(_findings(strangers)).mean()
    at_least(f"unknown, of {len(strangers)} spectra of no family here", unknown, 0.8, ".2f")

    heading("The same spectra, spoilt further")
    for name, spoil in _SPOILERS.items():
        figure(name, _shares(_ranks([(family, spoil(it)) for family, it in pooled])))
    _time()


def _changed(spectrum: Spectrum, gain: Floats | float = 1, gloss: float = 0) -> Spectrum:
    return replace(spectrum, values=spectrum.values * gain + gloss)


def _between(spectrum: Spectrum, first_nm: float, last_nm: float) -> Spectrum:
    kept = (spectrum.axis >= first_nm) & (spectrum.axis <= last_nm)
    return replace(spectrum, axis=spectrum.axis[kept], values=spectrum.values[kept])


_SPOILERS: dict[str, Callable[[Spectrum], Spectrum]] = {
    "a white that reads 20% high": partial(_changed, gain=0.8),
    "gloss of 4%": partial(_changed, gloss=0.04),
    "wavelengths 3 nm off": lambda it: replace(it, axis=it.axis + 3),
    "varnish that passes 60% at 400 nm": lambda it: _changed(
        it, np.exp(-0.5 * np.exp((400 - it.axis) / 70))
    ),
    "only 450 to 700 nm": partial(_between, first_nm=450, last_nm=700),
}


def _known(labelled: Labelled) -> Labelled:
    return [pair for pair in labelled if pair[0]]


def _findings(labelled: Labelled) -> list[Finding]:
    return Identifier().identify([it for _, it in labelled], 100)


def _matched(findings: Sequence[Finding]) -> Flags:
    return np.array([not it.doubt for it in findings])


def _ranks(labelled: Labelled) -> Indices:
    """A spectrum that cannot be judged counts as wrong."""
    named = [[it.pigment for it in finding.candidates] for finding in _findings(labelled)]
    pairs = zip(labelled, named, strict=True)
    return np.array([names.index(family) + 1 if names else 100 for (family, _), names in pairs])


def _ranks_by_angle(labelled: Labelled, samples: Sequence[Sample]) -> Indices:
    """The nearest of the model's own samples, by the angle of first derivatives from 420 nm."""
    references = np.diff([it.reflectance for it in samples])[:, NM[:-1] >= 420]
    families, ranks = np.array([it.family for it in samples]), []
    slopes = np.diff(on_bands([it for _, it in labelled]))[:, NM[:-1] >= 420]
    for (family, _), slope in zip(labelled, slopes, strict=True):
        shared = ~np.isnan(references + slope)
        own, theirs = np.where(shared, slope, 0), np.where(shared, references, 0)
        norms = np.linalg.norm(own, axis=1) * np.linalg.norm(theirs, axis=1)
        order = np.argsort(-(own * theirs).sum(axis=1) / norms)
        ranks.append(list(dict.fromkeys(families[order])).index(family) + 1)
    return np.array(ranks)


def _shares(ranks: Indices) -> str:
    return f"{np.mean(ranks == 1):.3f}, {np.mean(ranks <= 3):.3f}"


def _time() -> None:
    heading("Time, with the plot")
    files = {
        "one spectrum": SPECTRA / "asd-painting-spectra/signature0000.asd",
        "1,476 spectra": SPECTRA / "polychromy-mockups/spectra.csv",
    }
    with tempfile.TemporaryDirectory() as name, running_mesh(Path(name) / "mesh") as mesh:
        out, clients = Path(name) / "out", {"Python": Client(""), "gRPC": mesh.client()}
        for what, file in files.items():
            command = INTONACO, "spectra", "identify", file, "--out", out, "--overwrite"
            figure(f"{what}, command", f"{timed(partial(finished, *command), 3):.2f} s")
            for way, client in clients.items():
                seconds = timed(partial(client.spectra.identify, file, out, overwrite=True), 3)
                figure(f"{what}, {way}", f"{seconds:.2f} s")
        nm = np.arange(400.0, 1000)
        edge = np.tanh((nm - 600) / 16) * 0.4 + 0.45
        for way, client in clients.items():
            seconds = timed(partial(client.spectra.identify_one, nm, edge), 50)
            figure(f"a live spectrum, {way}", f"{1000 * seconds:.1f} ms")
