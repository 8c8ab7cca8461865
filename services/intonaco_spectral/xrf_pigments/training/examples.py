"""A lab's labelled spectra: what can be learnt from them, which are held out, and the score."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.xrf_pigments.compositions import PIGMENTS
from intonaco_spectral.xrf_pigments.labels import Label
from intonaco_spectral.xrf_pigments.models import Model
from intonaco_spectral.xrf_pigments.naming import weigh
from intonaco_spectral.xrf_pigments.signatures import FAINT, Signature, labs_own

_HELD_OUT_SHARE = 0.25
_USUAL = 0.9  # an element in this share of a pigment's spectra may be its key
_STANDING_OUT = 3  # times the counts that other spectra have of it


@dataclass(frozen=True)
class Example:
    name: str
    fit: ElementFit
    label: Label


@dataclass(frozen=True)
class Score:
    right_first: float  # of spectra: the best-scoring taught pigment is in the label
    f1: float  # of taught pigments that score 0.5 or more


def new_signatures(examples: Sequence[Example], base: Model) -> tuple[Signature, ...]:
    """Those of names that the model lacks, keyed by the elements that stand out in them."""
    names = {it for example in examples for it in example.label.pigments}
    signatures = []
    for name in sorted(names.difference(base.names, PIGMENTS)):
        own = [it.fit for it in examples if name in it.label.pigments]
        others = [it.fit for it in examples if name not in it.label.pigments]
        found = Counter(element for fit in own for element in fit.elements)
        usual = [it for it, count in found.items() if count >= _USUAL * len(own)]
        excess = {it: _level(own, it) - _STANDING_OUT * _level(others, it) for it in usual}
        keys = sorted((it for it in usual if excess[it] > 0), key=lambda it: -excess[it])[:2]
        if keys := keys or sorted(usual, key=lambda it: -_level(own, it))[:1]:
            signatures.append(labs_own(name, keys))
    return tuple(signatures)


def _level(fits: Sequence[ElementFit], element: str) -> float:
    shares = [
        it.parts[element].sum() / it.fitted.sum() if element in it.parts else 0 for it in fits
    ]
    return float(np.median(np.array(shares))) if shares else 0


def doubtful_labels(examples: Sequence[Example], base: Model) -> list[str]:
    """Where a label's pigment lacks its elements, as when rows have slipped."""
    keys = {name: it.keys for it in base.signatures for name in it.pigments if name not in FAINT}
    return [
        f"{it.name} is labelled {pigment}, but shows no {' or '.join(missing)}."
        for it in examples
        for pigment in sorted(it.label.pigments)
        if (missing := [key for key in keys.get(pigment, ()) if key not in it.fit.parts])
    ]


def split(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """To learn from, and held out: whole samples, but never the last one of a pigment."""
    samples: dict[str, set[str]] = {}
    for example in sorted(examples, key=lambda it: it.name):
        samples.setdefault(example.label.sample, set()).update(example.label.pigments)
    left = Counter(pigment for pigments in samples.values() for pigment in pigments)
    held: set[str] = set()
    for sample in np.random.default_rng(seed).permutation(list(samples)).tolist():
        pigments = samples[sample]
        if len(held) < _HELD_OUT_SHARE * len(samples) and all(left[it] > 1 for it in pigments):
            held.add(sample)
            left.subtract(pigments)
    return (
        [it for it in examples if it.label.sample not in held],
        [it for it in examples if it.label.sample in held],
    )


def score(model: Model, examples: Sequence[Example], taught: Collection[str]) -> Score:
    """Of what `xrf identify` would say, among the names that the lab uses."""
    firsts, hits, mentions = 0, 0, 0
    for example in examples:
        truth, scores = example.label.pigments.intersection(taught), dict[str, float]()
        for it in weigh(example.fit, model, "cnn"):
            scores |= {it.signature.name: it.group_score, it.pigment: it.score}
        scores = {name: it for name, it in scores.items() if name in taught}
        named = {name for name, it in scores.items() if it >= 0.5}
        firsts += max(scores, key=scores.__getitem__, default="") in truth if truth else not named
        hits, mentions = hits + len(named & truth), mentions + len(named) + len(truth)
    return Score(firsts / len(examples), 2 * hits / mentions if mentions else 1)
