"""The built-in model: a network, and a small statistical model of each family's absorption."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from intonaco_io.arrays import Floats
from intonaco_nets.sessions import Session
from intonaco_spectral.pigments.bands import Chance
from intonaco_spectral.pigments.candidates import softmax
from intonaco_spectral.pigments.families import FAMILIES
from intonaco_spectral.pigments.features import planes_of
from intonaco_spectral.pigments.paints import MASSTONES, painted, varied

GRAPH = Path(__file__).parent / "weights" / "pigments.onnx"
WEIGHTS = GRAPH.with_suffix(".safetensors")
KINDS = "absorptions"  # in the file: log K/S of each family's typical kinds, (family, kind, band)
_BATCH = 512
# Real spectra differ from simulated ones, so the network alone is too sure of itself.
_TEMPERATURE = 1.2


class PigmentModel:
    def __init__(self, families: list[str], tensors: Mapping[str, np.ndarray]) -> None:
        self.families = families
        self._kinds = tensors[KINDS].astype(np.float32)
        weights = {name: it for name, it in tensors.items() if name != KINDS}
        digest = hashlib.sha256(b"".join(tensors[name].tobytes() for name in sorted(tensors)))
        self.id = f"pigments@{digest.hexdigest()[:8]}"
        self._session = Session(GRAPH, weights)

    def probabilities(self, values: Floats) -> Floats:
        """(spectrum, family), and last the chance of another pigment, from (spectrum, band)."""
        return softmax(self._run("logits", values) / _TEMPERATURE)

    def embedding(self, values: Floats) -> Floats:
        """What the network sees in spectra, with little of the instrument and the paint left."""
        return self._run("embedding", values)

    def paints(self, place: int, chance: Chance) -> Floats:
        """(paint, band): simulated paints of one of its families."""
        kinds, family = self._kinds[place], FAMILIES[self.families[place]]
        absorption = np.exp(kinds[np.arange(chance.count) % len(kinds)])
        absorption = varied(absorption, chance, family.spread_nm / 2, MASSTONES[family.colourant])
        return painted(absorption, chance, family.colourant == "dye")

    def _run(self, output: str, values: Floats) -> Floats:
        parts = [
            self._session.run([output], planes=planes_of(values[start : start + _BATCH]))[0]
            for start in range(0, len(values), _BATCH)
        ]
        return np.concatenate(parts)


@cache
def shipped() -> PigmentModel:
    with safetensors.safe_open(WEIGHTS, "numpy") as file:
        families = json.loads(file.metadata()["families"])
    return PigmentModel(families, safetensors.numpy.load_file(WEIGHTS))
