"""What is said of a spectrum, whichever technique measured it."""

import re
from dataclasses import dataclass, field

import numpy as np

from intonaco_io.arrays import Floats

SURE = 0.85  # the least confidence of a match


@dataclass(frozen=True)
class Candidate:
    pigment: str
    confidence: float
    curve: Floats | None = None  # the pigment as it comes closest to the spectrum


@dataclass(frozen=True)
class Feature:
    kind: str
    position: float
    unit: str

    def __str__(self) -> str:
        return f"{self.kind} at {self.position:.0f} {self.unit}"


@dataclass(frozen=True)
class Finding:
    spectrum: str
    candidates: list[Candidate]  # the likeliest first
    doubt: str  # why it is unknown; empty for a match
    other_confidence: float = 1.0  # that it is none of the pigments compared
    features: list[Feature] = field(default_factory=list)  # the most decisive first
    compared: tuple[Floats, Floats] | None = None  # the axis and the values that were judged
    also: str = ""  # a second material


def pigment_name(spectrum_name: str) -> str:
    """Repeats share a name: what follows two underscores, or a number in brackets, is dropped."""
    return re.sub(r"(?<=.)(__.*| \(\d+\))$", "", spectrum_name)


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
