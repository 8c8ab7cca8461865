"""python -m intonaco_spectral.recolouring.training.graphs: write each part as weightless ONNX."""

import torch
from torch import Tensor, nn

from intonaco_nets.graphs import weightless
from intonaco_nets.optimising import weights_of
from intonaco_spectral.recolouring.bands import BAND_COUNT, EMBEDDING_SIZE, OVERVIEW_PX
from intonaco_spectral.recolouring.model import GRAPHS, PARTS
from intonaco_spectral.recolouring.training.network import Network


class Served(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> Tensor:
        answer: Tensor | tuple[Tensor, Tensor] = self.network(*inputs)
        return answer[0] if isinstance(answer, tuple) else answer


def weightless_graph(part: str) -> bytes:
    network = Network()
    overview = torch.ones(1, EMBEDDING_SIZE, OVERVIEW_PX, OVERVIEW_PX)
    pixels, rows, columns = map(torch.export.Dim, ("pixels", "rows", "columns"))
    inputs: dict[str, tuple[Tensor, dict[int, torch.export.Dim]]] = {
        "bands": (torch.ones(1, 50, BAND_COUNT), {1: pixels}),
        "mean": (torch.ones(1, 1, BAND_COUNT), {}),
        "overview": (overview, {}),
        "embedded": (torch.ones(1, EMBEDDING_SIZE, 20, 30), {2: rows, 3: columns}),
        "context": (network.transformer(overview).detach(), {}),
        "places": (torch.zeros(1, 20, 30, 2), {1: rows, 2: columns}),
    }
    names = {
        "embedding": ["bands", "mean"],
        "transformer": ["overview"],
        "colourist": ["embedded", "context", "places"],
    }[part]
    served = Served(network.get_submodule(part)).eval()
    program = torch.onnx.export(
        served,
        tuple(inputs[name][0] for name in names),
        input_names=names,
        output_names=["answer"],
        dynamic_shapes=(tuple(inputs[name][1] for name in names),),
        optimize=False,  # it would fold the weights into each other
        verbose=False,
    )
    assert program is not None
    return weightless(program.model_proto, weights_of(served))


if __name__ == "__main__":
    for name in PARTS:
        (GRAPHS / f"{name}.onnx").write_bytes(weightless_graph(name))
