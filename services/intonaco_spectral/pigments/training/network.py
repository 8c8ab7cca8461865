"""The network that names a pigment family, and how it learns."""

import torch
from torch import Tensor, nn

from intonaco_io.arrays import Floats
from intonaco_nets.optimising import Optimiser
from intonaco_spectral.pigments.bands import NM
from intonaco_spectral.pigments.features import PLANE_COUNT, planes_of
from intonaco_spectral.pigments.training.lessons import Lessons


class Network(nn.Module):
    """Convolutions find bands and edges; the dense layers know where they lie."""

    def __init__(self, class_count: int, width: int = 32) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv1d(PLANE_COUNT, width, 5, 2, 2),
            nn.GELU(),
            nn.Conv1d(width, width * 3 // 2, 5, 2, 2),
            nn.GELU(),
            nn.Conv1d(width * 3 // 2, width * 2, 3, 2, 1),
            nn.GELU(),
            nn.Flatten(),
            nn.Linear(width * 2 * len(NM) // 8, 256),
            nn.GELU(),
            nn.Linear(256, 256),
            nn.GELU(),
        )
        self.head = nn.Linear(256, class_count)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        embedding = self.body(planes)
        return self.head(embedding), embedding


class Pupil:
    def __init__(self, lessons: Lessons, batch_size: int, width: int = 32) -> None:
        self.lessons, self._batch_size = lessons, batch_size
        self.optimiser = Optimiser(Network(len(lessons.priors), width), lambda _: 5e-3, 0.99)

    def batch(self, step: int) -> tuple[Floats, Floats]:
        values, shares = self.lessons.batch(step, self._batch_size)
        return planes_of(values), shares

    def take_step(self, batch: tuple[Floats, Floats], step: int, step_count: int) -> float:
        planes, shares = (torch.as_tensor(it).to(self.optimiser.device) for it in batch)
        logits, _ = self.optimiser.network(planes)
        return self.optimiser.descend(nn.functional.cross_entropy(logits, shares), step, step_count)
