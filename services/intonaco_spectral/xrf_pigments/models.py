"""A trained network with its names, as it is run and as it is stored."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_nets.sessions import Session
from intonaco_spectral.fluorescence.lines import atomic_number, symbol
from intonaco_spectral.xrf_pigments.signatures import SIGNATURES, Signature, labs_own, names_in

GRAPH = Path(__file__).with_name("trunk.onnx")
SHIPPED = Path(__file__).parents[1] / "weights" / "xrf-pigments.safetensors"
FORMAT_VERSION = 1
FEATURE_COUNT = 384
_CARD = "intonaco.xrf"
_MOST_BYTES = 16 << 20


@dataclass(frozen=True)
class Model:
    weights: Mapping[str, Floats]  # float16. `head.prior` is how often each name was present
    added: tuple[Signature, ...] = ()  # a lab's own pigments
    taught: frozenset[str] = frozenset()  # every name that a lab gave examples of

    @property
    def signatures(self) -> tuple[Signature, ...]:
        return SIGNATURES + self.added

    @cached_property
    def names(self) -> list[str]:
        return names_in(self.signatures)

    @cached_property
    def priors(self) -> dict[str, float]:
        return dict(zip(self.names, self.weights["head.prior"].tolist(), strict=True))

    @cached_property
    def checksum(self) -> str:
        numbers = b"".join(self.weights[name].tobytes() for name in sorted(self.weights))
        return hashlib.sha256(numbers).hexdigest()

    @property
    def id(self) -> str:
        return f"xrf-cnn/{self.checksum[:12]}"

    @cached_property
    def session(self) -> Session:
        trunk = {name[6:]: it for name, it in self.weights.items() if name.startswith("trunk.")}
        return Session(GRAPH, trunk)

    def chances(self, bands: Floats) -> dict[str, float]:
        """From one spectrum's bands, the probability that each name is in some layer."""
        (features,) = self.session.run(["features"], bands=bands[None])
        logits = self.weights["head.weight"] @ features[0] + self.weights["head.bias"]
        return dict(zip(self.names, (0.5 + np.tanh(logits / 2) / 2).tolist(), strict=True))

    def file_bytes(self) -> bytes:
        card = {
            "format_version": FORMAT_VERSION,
            "names": self.names,
            "added": [[it.name, it.keys] for it in self.added],
            "taught": sorted(self.taught),
            "sha256": self.checksum,
        }
        return bytes(safetensors.numpy.save(dict(self.weights), {_CARD: json.dumps(card)}))


@cache
def shipped() -> Model:
    return read_model(SHIPPED, SHIPPED.name)


def read_model(path: Path, name: str) -> Model:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{name}: larger than the limit of {_MOST_BYTES >> 20} MiB for a model")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            card = json.loads(file.metadata()[_CARD])
            if card["format_version"] > FORMAT_VERSION:
                raise InputError(f"{name}: written by a newer Intonaco; upgrade this one")
            weights = {key: file.get_tensor(key) for key in file.offset_keys()}
        added = tuple(
            labs_own(str(pigment), [symbol(atomic_number(str(key))) for key in keys])
            for pigment, keys in card["added"]
        )
        model = Model(weights, added, frozenset(card["taught"]))
        if card["sha256"] != model.checksum:
            raise InputError(f"{name}: was damaged after it was written; copy it again")
        _check(model, card["names"])
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{name}: not an XRF model of Intonaco's; give the model.safetensors that "
            "`intonaco xrf train` wrote"
        ) from error
    return model


def _check(model: Model, names: list[str]) -> None:
    head = [model.weights[f"head.{part}"].shape for part in ("weight", "bias", "prior")]
    if not (
        names == model.names
        and head == [(len(names), FEATURE_COUNT), (len(names),), (len(names),)]
        and all(np.isfinite(it).all() for it in model.weights.values())
        and min(model.priors.values()) > 0
        and all(it.keys for it in model.added)
        and model.session
    ):
        raise ValueError("its parts do not belong together")
