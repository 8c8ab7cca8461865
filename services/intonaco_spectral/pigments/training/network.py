"""The network that names a pigment family, and how it learns."""

import numpy as np
import torch
from torch import Tensor, nn

from intonaco_io.arrays import Floats
from intonaco_nets.optimising import Optimiser, quick_floats, weights_of
from intonaco_spectral.pigments.bands import NM
from intonaco_spectral.pigments.features import PLANE_COUNT, planes_of
from intonaco_spectral.pigments.model import KINDS
from intonaco_spectral.pigments.training.lessons import Lessons


class Network(nn.Module):
    """Convolutions find bands and edges; the dense layers know where they lie."""

    def __init__(self, class_count: int, width: int = 32) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _halving(PLANE_COUNT, width, 5),
            nn.SiLU(),
            _halving(width, width * 3 // 2, 5),
            nn.SiLU(),
            _halving(width * 3 // 2, width * 2, 3),
            nn.SiLU(),
            nn.Flatten(),
            nn.Linear(width * 2 * len(NM) // 8, 256),
            nn.SiLU(),
            nn.Linear(256, 256),
            nn.SiLU(),
        )
        self.head = nn.Linear(256, class_count)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        embedding = self.body(planes[:, :, None])
        return self.head(embedding), embedding


def _halving(inputs: int, outputs: int, size: int) -> nn.Module:
    """One row of a picture, since torch is several times quicker at those than at Conv1d."""
    return nn.Conv2d(inputs, outputs, (1, size), (1, 2), (0, size // 2))


class Pupil:
    def __init__(self, lessons: Lessons, batch_size: int, width: int = 32) -> None:
        self.lessons, self._batch_size = lessons, batch_size
        self.optimiser = Optimiser(Network(len(lessons.priors), width), lambda _: 5e-3, 0.95)

    def batch(self, step: int) -> tuple[Floats, Floats]:
        values, shares = self.lessons.batch(step, self._batch_size)
        return planes_of(values), shares

    def take_step(self, batch: tuple[Floats, Floats], step: int, step_count: int) -> float:
        device = self.optimiser.device
        planes, shares = (torch.as_tensor(it).to(device) for it in batch)
        quick = quick_floats(device)
        with torch.autocast(device.type, quick, enabled=quick != torch.float32):
            logits, _ = self.optimiser.network(planes)
        loss = nn.functional.cross_entropy(logits.float(), shares)
        return self.optimiser.descend(loss, step, step_count)

    def tensors(self) -> dict[str, Floats]:
        """All that the model's file holds."""
        tensors = weights_of(self.optimiser.average.module) | {KINDS: self.lessons.kinds()}
        return {name: it.astype(np.float16) for name, it in tensors.items()}
