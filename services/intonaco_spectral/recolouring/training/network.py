"""A variational embedding of each spectrum, a vision transformer over them, and colour."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from intonaco_spectral.recolouring.bands import BAND_COUNT, EMBEDDING_SIZE, HALO_PX, OVERVIEW_PX

_PATCH_PX, _WIDTH, _HEADS, _DEPTH = 4, 96, 4, 3
_GRID = OVERVIEW_PX // _PATCH_PX
_HIDDEN = 128


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def contrast(bands: Tensor, mean: Tensor) -> Tensor:
    """Each band against the cube's mean, so that a weak line counts as much as a strong one."""
    return torch.log(0.3 + (bands + 2e-5) / (mean + 2e-5))


class Embedding(nn.Module):
    """The cube's mean spectrum tells of the instrument, and steers how each pixel is read."""

    def __init__(self) -> None:
        super().__init__()
        self.instrument = _perceptron(BAND_COUNT, 256, 2 * _HIDDEN)
        self.first = nn.Linear(2 * BAND_COUNT, _HIDDEN)
        self.rest = _perceptron(_HIDDEN, _HIDDEN, 2 * EMBEDDING_SIZE)

    def forward(self, bands: Tensor, mean: Tensor) -> tuple[Tensor, Tensor]:
        """From (picture, pixel, band) and (picture, 1, band), both as shares of the mean's sum:
        the embedding's centre, and the logarithm of its spread."""
        gain, shift = self.instrument(torch.log(mean * BAND_COUNT + 0.01) / 2).chunk(2, -1)
        seen = torch.cat([(bands * BAND_COUNT).sqrt() - 0.7, contrast(bands, mean)], -1)
        hidden = functional.silu(self.first(seen) * (1 + gain) + shift)
        centre, log_spread = self.rest(hidden).chunk(2, -1)
        return centre, log_spread - 2


class Decoder(nn.Module):
    """Back from the embedding to the spectrum's contrast, without noise. For training only."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = _perceptron(EMBEDDING_SIZE + BAND_COUNT, _HIDDEN, BAND_COUNT)

    def forward(self, embedded: Tensor, mean: Tensor) -> Tensor:
        beside = (mean * BAND_COUNT).sqrt().expand(-1, embedded.shape[1], -1)
        decoded: Tensor = self.layers(torch.cat([embedded, beside], -1))
        return decoded


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.before, self.between = nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)
        self.asking, self.telling = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.thinking = _perceptron(_WIDTH, 2 * _WIDTH, _WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        asked = self.asking(self.before(tokens)).unflatten(2, (3, _HEADS, -1))
        queries, keys, values = asked.permute(2, 0, 3, 1, 4)
        told = (queries @ keys.mT * (_HEADS / _WIDTH) ** 0.5).softmax(-1) @ values
        tokens = tokens + self.telling(told.transpose(1, 2).flatten(2))
        return torch.add(tokens, self.thinking(self.between(tokens)))


class Transformer(nn.Module):
    """Sees the whole painting, and so can tell its ground and its palette from its paint."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(EMBEDDING_SIZE, _WIDTH, _PATCH_PX, _PATCH_PX)
        self.places = nn.Parameter(0.02 * torch.randn(_GRID**2 * _WIDTH))
        self.blocks = nn.Sequential(*(_Block() for _ in range(_DEPTH)), nn.LayerNorm(_WIDTH))
        self.context = nn.Linear(_WIDTH, _HIDDEN)

    def forward(self, overview: Tensor) -> Tensor:
        """(picture, feature, row, column), from the embedding at OVERVIEW_PX."""
        tokens = self.patches(overview).flatten(2).transpose(1, 2) + self.places.view(-1, _WIDTH)
        context: Tensor = self.context(self.blocks(tokens))
        return torch.unflatten(context.transpose(1, 2), 2, (_GRID, _GRID))


class Colourist(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(3 * EMBEDDING_SIZE, _HIDDEN)
        self.rest = _perceptron(_HIDDEN, _HIDDEN, 4)

    def forward(self, embedded: Tensor, context: Tensor, places: Tensor) -> Tensor:
        """(picture, row, column, 4): L*, a*, b* and the error to expect.

        `places` are each pixel's x and y in the painting, from -1 to 1.
        """
        around = [
            functional.avg_pool2d(embedded, 2 * it + 1, 1, it, count_include_pad=False)
            for it in (1, HALO_PX)
        ]
        own = self.first(torch.cat([embedded, *around], 1).permute(0, 2, 3, 1))
        told = functional.grid_sample(context, places, padding_mode="border", align_corners=False)
        answer = self.rest(functional.silu(own + told.permute(0, 2, 3, 1))).float()
        lightness, a, b, error = answer.unbind(-1)
        colour = 40 + 25 * lightness, 15 * a, 10 + 15 * b, 10 * functional.softplus(error)
        return torch.stack(colour, -1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.decoder = Embedding(), Decoder()
        self.transformer, self.colourist = Transformer(), Colourist()
