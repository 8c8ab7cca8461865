"""The trained network, as it is stored and as it is run: three graphs and one file of weights."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_nets.sessions import Session

GRAPHS = Path(__file__).with_name("graphs")
SHIPPED = Path(__file__).parents[1] / "weights" / "recolouring.safetensors"
PARTS = "embedding", "transformer", "colourist"
_FORMAT_VERSION = 1
_CARD = "intonaco.recolouring"


class Model:
    def __init__(self, path: Path) -> None:
        with safetensors.safe_open(path, "numpy") as file:
            if json.loads(file.metadata()[_CARD])["format_version"] > _FORMAT_VERSION:
                raise InputError(f"{path.name}: written by a newer Intonaco; upgrade this one")
            weights = {key: file.get_tensor(key) for key in file.offset_keys()}
        self.id = f"recolouring/{hashlib.sha256(path.read_bytes()).hexdigest()[:12]}"
        self._sessions = {}
        for part in PARTS:
            own = {key.partition(".")[2]: it for key, it in weights.items() if key.startswith(part)}
            self._sessions[part] = Session(GRAPHS / f"{part}.onnx", own)

    def run(self, part: str, **inputs: Floats) -> Floats:
        """For one picture: arrays are those of `training.network`, without the first axis."""
        batch = {name: np.ascontiguousarray(it[None], np.float32) for name, it in inputs.items()}
        answer: Floats = self._sessions[part].run(["answer"], **batch)[0][0]
        return answer


@cache
def shipped() -> Model:
    return Model(SHIPPED)


def file_bytes(weights: Mapping[str, Floats]) -> bytes:
    halves = {name: it.astype(np.float16) for name, it in weights.items()}
    card = json.dumps({"format_version": _FORMAT_VERSION})
    return bytes(safetensors.numpy.save(halves, {_CARD: card}))
