"""Pu et al.'s self-supervised separation network (doi:10.1109/TIP.2022.3185488).

Its analysis half unrolls iterative shrinkage into a sparse code for each layer, coupled to that
layer's photograph. Its synthesis half is linear, and draws both radiographs and the photographs
from the codes. The loss asks for the mixed radiograph and the photographs back, and for edges
in one part only. The sizes are ours, to train in seconds on one core.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from intonaco_imaging.separation.study import Study
from intonaco_io.arrays import Floats
from intonaco_io.planes import Window

_ATOMS, _ATOM_PX, _ITERATIONS = 8, 5, 3
_REACH_PX = 2 * (_ITERATIONS + 1) * (_ATOM_PX // 2)
_CROP_PX, _CROPS, _BATCH, _STEPS = 24, 1024, 4, 400
_RATE, _EXCLUSION = 3e-3, 0.3


def _convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, _ATOM_PX, padding="same", bias=False)


class _Network(nn.Module):
    def __init__(self, generator: torch.Generator) -> None:
        super().__init__()
        # One dictionary serves both layers: it draws a radiograph, and a photograph's channels.
        self.synthesis = _convolution(_ATOMS, 4)
        self.analyses = nn.ModuleList(_convolution(4, _ATOMS) for _ in range(_ITERATIONS + 1))
        self.thresholds = nn.Parameter(torch.full((_ITERATIONS + 1, _ATOMS, 1, 1), 1e-3))
        for weight in self.parameters():
            if weight.shape[-1] == _ATOM_PX:
                nn.init.normal_(weight, std=0.01, generator=generator)

    def forward(self, xray: Tensor, photographs: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """(batch, 4, height, width) for each layer: its radiograph, then its colours."""
        greys = [it.mean(1, keepdim=True) / 2 for it in photographs]
        if len(photographs) == 1:  # the first guess at the hidden layer is what is left
            greys.append(xray - greys[0])
        seen = torch.cat([*photographs, torch.zeros_like(photographs[0])][:2])
        is_seen = torch.arange(len(seen), device=seen.device) < len(xray) * len(photographs)
        misfit, codes = torch.cat([torch.cat(greys), seen], 1), torch.zeros(())
        for analysis, threshold in zip(self.analyses, self.thresholds.abs(), strict=True):
            codes = codes + analysis(misfit)
            codes = (codes - threshold).relu() - (-codes - threshold).relu()
            drawn = self.synthesis(codes)
            first, second = drawn.chunk(2)
            left = xray - first[:, :1] - second[:, :1]
            unseen = (seen - drawn[:, 1:]) * is_seen[:, None, None, None]
            misfit = torch.cat([torch.cat([left, left]), unseen], 1)
        return first, second


@contextmanager
def _repeatably() -> Iterator[None]:
    """The number of threads, and cuDNN's choice of algorithm, would change the rounding."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.backends.cudnn.flags(enabled=True, deterministic=True):
            yield
    finally:
        torch.set_num_threads(thread_count)


@_repeatably()
def train_network(
    study: Study, seed: int, progress: Callable[[float], None]
) -> Callable[[Window], Floats]:
    """The first side's radiograph in any window."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    rng, views = np.random.default_rng(seed), [side.view for side in study.sides.values()]
    overviews = [study.xray, *(side.overview for side in study.sides.values())]
    means = [float(it.values[it.known].mean()) for it in overviews]

    def read(window: Window) -> tuple[Tensor, Tensor]:
        """The radiograph and the photographs as channels, each of mean 1; and where all are."""
        arrays, knowns = zip(*(view.read(window) for view in (study.view, *views)), strict=True)
        stack = np.dstack([it / mean for it, mean in zip(arrays, means, strict=True)])
        channels = torch.from_numpy(stack).permute(2, 0, 1)[None].to(device)
        return channels, torch.from_numpy(np.all(knowns, axis=0))[None, None].to(device)

    places = np.argwhere(np.all([it.known for it in overviews], axis=0)) * study.view.factor
    centres = rng.choice(places if len(places) else np.zeros((1, 2), int), _CROPS).tolist()
    pairs = [read(Window(column, row, 0, 0).grown(_CROP_PX // 2)) for row, column in centres]
    crops, counted = (torch.cat(each) for each in zip(*pairs, strict=True))

    network = _Network(torch.Generator().manual_seed(seed))
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for step in range(_STEPS):
        progress(step / _STEPS)
        optimiser.param_groups[0]["lr"] = _RATE * (1 - step / _STEPS)
        chosen = torch.from_numpy(rng.choice(_CROPS, _BATCH))
        loss = _loss(network, crops[chosen], counted[chosen])
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()

    @_repeatably()
    @torch.no_grad()
    def first_part(tile: Window) -> Floats:
        window = tile.grown(_REACH_PX)
        channels, _ = read(window)
        first, second = network(channels[:, :1], torch.split(channels[:, 1:], 3, 1))
        part: Floats = (channels[0, 0] + first[0, 0] - second[0, 0]).cpu().numpy()
        return part[tile.slices_in(window)] * (means[0] / 2)  # with half of what is not drawn

    return first_part


def _loss(network: _Network, crops: Tensor, counted: Tensor) -> Tensor:
    xray, photographs = crops[:, :1], torch.split(crops[:, 1:], 3, 1)
    layers = network(xray, photographs)
    first, second = (layer[:, :1] for layer in layers)
    loss: Tensor = ((xray - first - second) * counted).square().mean()
    for layer, photograph in zip(layers, photographs, strict=False):
        loss = loss + ((layer[:, 1:] - photograph) * counted).square().mean()
    for _ in range(3):  # the exclusion loss, at three scales
        for axis in (2, 3):
            loss = loss + _EXCLUSION * (first.diff(dim=axis) * second.diff(dim=axis)).abs().mean()
        first, second = functional.avg_pool2d(first, 2), functional.avg_pool2d(second, 2)
    return loss
