"""Naming pigments from XRF. No labelled real XRF spectrum is at hand, so all are simulated."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import xrf_mock_ups as lab
from benchmarks.pigment_sets import scoring_sets
from benchmarks.report import figure, heading
from benchmarks.running import INTONACO, finished, timed
from intonaco import Client
from intonaco_io.tables import write_table
from intonaco_spectral.fluorescence.elements import ElementFit, find_elements
from intonaco_spectral.pigments.identifying import family_probabilities
from intonaco_spectral.spectra import Spectrum
from intonaco_spectral.xrf_pigments.combining import combine
from intonaco_spectral.xrf_pigments.labels import Label
from intonaco_spectral.xrf_pigments.layers import paint
from intonaco_spectral.xrf_pigments.models import read_model, shipped
from intonaco_spectral.xrf_pigments.naming import Method, weigh
from intonaco_spectral.xrf_pigments.signatures import SIGNATURES
from intonaco_spectral.xrf_pigments.training.examples import Example, score
from intonaco_spectral.xrf_pigments.training.paintings import random_spots
from intonaco_spectral.xrf_pigments.training.simulation import measured, random_instrument

_METHODS: tuple[Method, ...] = ("cnn", "rules")
_UNSEEN = 10**6  # no seed from here on is trained on
_GROUP_OF = {pigment: it.name for it in SIGNATURES for pigment in it.pigments}


def run() -> None:
    heading("XRF pigments, simulated: our layered paint, each spot on an unseen instrument")
    _compare_methods([_our_spot(_UNSEEN + it) for it in range(100)])
    _with_reflectance()
    with tempfile.TemporaryDirectory() as folder:
        _another_simulator(Path(folder))


def _our_spot(seed: int, surface: str = "") -> tuple[ElementFit, set[str]]:
    """With `surface`, that pigment replaces the top paint, and the truth is of no use."""
    rng = np.random.default_rng(seed)
    instrument, spot = random_instrument(rng), random_spots(1, rng)
    if surface:
        spot.layers[1] = paint({surface: 1}, rng.uniform(10, 80), rng.uniform(0.1, 0.5), rng)
    shape = measured(instrument, spot, lab.AXIS_KEV, rng)[0]
    counts = rng.poisson(shape * 10 ** rng.uniform(4, 6)).astype(float)
    groups = [it.name for it in SIGNATURES]
    truth = {name for name, held in zip(groups, spot.holding(groups)[0], strict=True) if held}
    return find_elements(Spectrum(str(seed), lab.AXIS_KEV, counts, "keV", "counts")), truth


def _compare_methods(spots: Sequence[tuple[ElementFit, set[str]]]) -> None:
    """By group of look-alikes, against all that lies in any layer, however deep."""
    present = sum(len(truth) for _, truth in spots)
    for method in _METHODS:
        named, sure = [], []
        for fit, truth in spots:
            groups = {it.signature.name: it for it in weigh(fit, shipped(), method)}
            named += [name in truth for name, it in groups.items() if it.group_score >= 0.5]
            sure += [name in truth for name, it in groups.items() if it.verdict != "possible"]
        f1 = 2 * sum(named) / (len(named) + present)
        parts = f"{np.mean(named):.2f}, {sum(named) / present:.2f}, {f1:.2f}"
        figure(f"{method}: precision, recall and F1, {len(spots)} spots", parts)
        figure(f"{method}: 'match' or 'one of' is right", f"{np.mean(sure):.1%} of {len(sure)}")


def _with_reflectance() -> None:
    heading("Real reflectance of other labs' paints, with simulated XRF of each over other paint")
    paints = [it for own in scoring_sets().values() for it in own if it[0]]
    chosen = [paints[at] for at in np.random.default_rng(0).permutation(len(paints))[:60]]
    right = {"XRF": 0, "reflectance": 0, "both": 0}
    disputes = []
    for at, (family, spectrum) in enumerate(chosen):
        fit, _ = _our_spot(2 * _UNSEEN + at, family)
        findings, chances = weigh(fit, shipped(), "cnn"), family_probabilities(spectrum)
        _, surface = combine(findings, chances, shipped())
        scores = {it.pigment: it.score for it in findings}, chances, surface.by_both
        for name, own in zip(right, scores, strict=True):
            right[name] += max(own, key=own.__getitem__, default="") == family
        if surface.disagreement:
            disputes.append(max(chances, key=chances.__getitem__) != family)
    for name, count in right.items():
        figure(
            f"the surface's pigment first, {len(chosen)} paints: {name}",
            f"{count / len(chosen):.0%}",
        )
    figure("disagreements in which reflectance was wrong", f"{sum(disputes)} of {len(disputes)}")


def _another_simulator(folder: Path) -> None:
    heading("XRF pigments, simulated by fisx and PyMca: a lab's mock-ups of 16 pigments")
    rng = np.random.default_rng(_UNSEEN)
    learnt, tested = (
        [lab.mock_up(f"spot {at}", it, rng) for at, it in enumerate(lab.PALETTE * 3)]
        for _ in range(2)
    )
    examples = [Example(it.name, find_elements(it), Label(it.name, held)) for it, held in tested]
    groups = [{_GROUP_OF.get(it, it) for it in (*held, "chalk")} for _, held in tested]
    _compare_methods([(it.fit, held) for it, held in zip(examples, groups, strict=True)])

    spectra, labels = (
        lab.write_spectra(folder / "lab.csv", [it for it, _ in learnt]),
        folder / "labels.csv",
    )
    rows = [(it.name, " + ".join(sorted(held))) for it, held in learnt]
    write_table(labels, ("spectrum", "pigment"), rows)
    started = time.perf_counter()
    Client("").xrf.train(spectra, folder / "lab", labels=labels)
    figure(f"xrf train, {len(learnt)} spectra, Python", f"{time.perf_counter() - started:.0f} s")
    tuned = read_model(folder / "lab" / "model.safetensors", "tuned")
    # Lead white is in half of the mock-ups, and would be too easy a first answer.
    for name, model in (("before", shipped()), ("after", tuned)):
        result = score(model, examples, lab.PALETTE)
        parts = f"{result.right_first:.0%}, {result.f1:.2f}"
        figure(f"{name} tuning: the very pigment first, and F1", parts)
    _speed(folder, [it for it, _ in tested])


def _speed(folder: Path, spots: Sequence[Spectrum]) -> None:
    heading("XRF pigments: time, with the fit and the plots")
    out, client = folder / "out", Client("")
    for count, runs in ((1, 3), (10, 1)):
        path = lab.write_spectra(folder / f"{count}.csv", spots[:count])
        command = INTONACO, "xrf", "identify", path, "--out", out, "--overwrite"
        by_cli = timed(lambda: finished(*command), runs)  # noqa: B023
        by_python = timed(lambda: client.xrf.identify(path, out, overwrite=True), runs)  # noqa: B023
        figure(
            f"xrf identify, {count} of 1024 channels: CLI, Python",
            f"{by_cli:.1f} s, {by_python:.1f} s",
        )
    fit = find_elements(spots[0])
    seconds = timed(lambda: weigh(fit, shipped(), "cnn"), 21)
    figure("of which the network, a spectrum", f"{seconds * 1000:.1f} ms")
