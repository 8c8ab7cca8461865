"""Train the shipped model of pigments. docs/pigments.md gives the command."""

import json
from pathlib import Path

import safetensors.numpy
import torch
from torch import Tensor, nn

from intonaco_io.arrays import Floats
from intonaco_nets.courses import Course, train_as_asked
from intonaco_nets.graphs import weightless
from intonaco_nets.optimising import weights_of
from intonaco_spectral.pigments.bands import NM
from intonaco_spectral.pigments.features import PLANE_COUNT
from intonaco_spectral.pigments.model import GRAPH
from intonaco_spectral.pigments.training.lessons import Lessons
from intonaco_spectral.pigments.training.network import Network, Pupil
from intonaco_spectral.pigments.training.sources import open_samples


class _Served(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network(planes))


def _course(_name: str, spectra: Path, batch_size: int) -> Course[tuple[Floats, Floats]]:
    pupil = Pupil(Lessons(open_samples(spectra)), batch_size)
    served = _Served(Network(len(pupil.lessons.priors))).eval()
    program = torch.onnx.export(
        served,
        (torch.ones(3, PLANE_COUNT, len(NM)),),
        input_names=["planes"],
        output_names=["logits", "embedding"],
        dynamic_shapes=({0: torch.export.Dim("spectra")},),
        optimize=False,
        verbose=False,
    )
    assert program is not None
    GRAPH.write_bytes(weightless(program.model_proto, weights_of(served)))
    metadata = {"families": json.dumps(pupil.lessons.families)}
    return Course(
        pupil.optimiser.parts,
        lambda _: pupil.batch,
        pupil.take_step,
        lambda: safetensors.numpy.save(pupil.tensors(), metadata),
    )


train_as_asked(__doc__, ["pigments"], _course)
