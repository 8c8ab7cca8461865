"""The CNN that names pigments. Run as a module, it writes its graph, without weights."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d

from intonaco_spectral.xrf_pigments.bands import BAND_COUNT, UNMEASURED
from intonaco_spectral.xrf_pigments.models import FEATURE_COUNT, GRAPH


class _Residual(nn.Sequential):
    def forward(self, values: Tensor) -> Tensor:
        change: Tensor = super().forward(values)  # type: ignore[no-untyped-call]
        return values + change


class Trunk(nn.Module):
    """From counts in bands to features. A convolution finds peaks; what follows knows where."""

    def __init__(self) -> None:
        super().__init__()
        wide = FEATURE_COUNT
        self.layers = nn.Sequential(
            *(nn.Conv1d(5, 32, 7, 2, 3), nn.SiLU(), nn.Conv1d(32, 48, 5, 2, 2)),
            _Residual(nn.SiLU(), nn.Conv1d(48, 48, 5, 1, 2)),
            *(nn.SiLU(), nn.Conv1d(48, 64, 5, 2, 2)),
            _Residual(nn.SiLU(), nn.Conv1d(64, 64, 5, 1, 2)),
            *(nn.SiLU(), nn.Conv1d(64, 24, 1), nn.Flatten(), nn.Linear(3 * BAND_COUNT, wide)),
            *(
                _Residual(
                    nn.LayerNorm(wide), nn.Linear(wide, wide), nn.SiLU(), nn.Linear(wide, wide)
                )
                for _ in range(2)
            ),
            nn.LayerNorm(wide),
        )

    def forward(self, bands: Tensor) -> Tensor:
        covered, counts = (bands[:, None] >= 0).float(), bands[:, None].clamp(min=0)
        level = counts.sum(2, keepdim=True) / BAND_COUNT + 1
        roots = (counts + 0.375).sqrt()  # Anscombe's: the noise is then the same everywhere
        peaks = [
            avg_pool1d(roots, inner, 1, inner // 2, count_include_pad=False)
            - avg_pool1d(roots, outer, 1, outer // 2, count_include_pad=False)
            for inner, outer in ((3, 7), (5, 17))
        ]
        views = [(counts + 1).log() / 3 - 1, ((counts + 0.5) / level).log() / 2]
        views += [it.sign() * (1 + 2 * it.abs()).log() for it in peaks]
        features: Tensor = self.layers(torch.cat([*views, covered], 1) * covered)
        return features


class Network(nn.Module):
    """The head stays out of the graph, since a lab's model may have more names."""

    def __init__(self, name_count: int) -> None:
        super().__init__()
        self.trunk, self.head = Trunk(), nn.Linear(FEATURE_COUNT, name_count)

    def forward(self, bands: Tensor) -> Tensor:
        logits: Tensor = self.head(self.trunk(bands))
        return logits


def exposed(shapes: Tensor) -> Tensor:
    """Noiseless spectra that sum to 1, counted for anything from a scan's pixel to minutes."""
    totals = 10 ** (3 + 4 * torch.rand(len(shapes), 1, device=shapes.device))
    return torch.where(shapes < 0, UNMEASURED, torch.poisson(shapes.clamp(min=0) * totals))


def weightless_graph() -> bytes:
    from intonaco_nets.graphs import weightless

    class Served(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = Trunk()

        def forward(self, bands: Tensor) -> Tensor:
            return self.network.forward(bands)

    served = Served().eval()
    program = torch.onnx.export(
        served,
        (torch.zeros(2, BAND_COUNT),),
        input_names=["bands"],
        output_names=["features"],
        dynamic_shapes=({0: torch.export.Dim("spectra")},),
        optimize=False,  # it would fold the weights into each other
        verbose=False,
    )
    assert program is not None
    return weightless(program.model_proto, served.state_dict())


if __name__ == "__main__":
    GRAPH.write_bytes(weightless_graph())
