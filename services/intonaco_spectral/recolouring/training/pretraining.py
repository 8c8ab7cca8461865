"""python -m intonaco_spectral.recolouring.training.pretraining IMAGES: train the shipped model."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageEnhance
from torch import Tensor

from intonaco_io.arrays import Floats
from intonaco_io.colorimetry import lab_of, linear_of
from intonaco_nets.optimising import Optimiser, quick_floats, weights_of
from intonaco_spectral.recolouring.bands import (
    CENTRES_KEV,
    FEWEST_COUNTS,
    MOST_COUNTS,
    OVERVIEW_PX,
    banded,
)
from intonaco_spectral.recolouring.model import PARTS, SHIPPED, file_bytes
from intonaco_spectral.recolouring.training.network import Network, contrast
from intonaco_spectral.recolouring.training.synthesis import photographs, repainted

SIDE_PX, _SPOT_COUNT = OVERVIEW_PX, 128
_AXIS_KEV = np.arange(1, 29, 0.05)


def varied(picture: Image.Image, rng: Generator) -> Floats:
    """A part of the picture, in slightly other colours: 200 pictures are soon learnt by heart."""
    width, height = np.array(picture.size) * rng.uniform(0.25, 1) ** rng.uniform(0.5, 1.2, 2)
    left, top = rng.random(2) * (picture.width - width, picture.height - height)
    part = picture.resize(
        (SIDE_PX, SIDE_PX), Image.Resampling.BOX, (left, top, left + width, top + height)
    )
    srgb = np.asarray(ImageEnhance.Color(part).enhance(rng.uniform(0.8, 1.5))) / 255
    srgb = np.clip(srgb ** rng.lognormal(0, 0.15) * rng.lognormal(0, 0.05, 3), 0, 1)
    if rng.random() < 0.15:  # most old paintings are brown: blue and green need more room
        srgb = srgb[..., rng.permutation(3)]
    return np.ascontiguousarray(np.rot90(srgb[:, :: rng.choice([1, -1])], rng.integers(4)))


def lesson(pictures: list[Image.Image], seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The square roots of the spots' bands, each pixel's spot, and its CIELAB colour."""
    rng = np.random.default_rng(seed)
    srgb = varied(pictures[seed % len(pictures)], rng)
    cube = repainted(srgb, _AXIS_KEV, _SPOT_COUNT, rng)
    bands = banded(_AXIS_KEV * rng.normal(1, 0.001) + rng.normal(0, 0.006), cube.spectra)
    if rng.random() < 0.15:
        bands[:, rng.uniform(15, 28) < CENTRES_KEV] = 0
    if rng.random() < 0.1:
        bands[:, rng.uniform(1.6, 2.8) > CENTRES_KEV] = 0
    bands /= bands.sum(axis=1)[cube.spots].mean()
    lab = lab_of(linear_of(srgb))
    return np.sqrt(bands).astype(np.float16), cube.spots.astype(np.uint8), lab.astype(np.float16)


def colour_error(guess: Tensor, truth: Tensor) -> Tensor:
    """CIE94 about the two colours' mean chroma: near CIEDE2000, and smooth."""
    chromas = [(it[..., 1:3].square().sum(-1) + 0.1).sqrt() for it in (guess, truth)]
    chroma, gap = (chromas[0] + chromas[1]).detach() / 2, chromas[0] - chromas[1]
    hue = ((guess - truth)[..., 1:3].square().sum(-1) - gap.square()).clamp(min=0)
    lightness = (guess - truth)[..., 0] / 1.15
    squares = lightness.square() + (gap / (1 + 0.045 * chroma)).square()
    return (squares + hue / (1 + 0.015 * chroma).square() + 0.1).sqrt()


def _counted(expected: Tensor) -> Tensor:
    """Close to Poisson's noise. torch's own would take a third of the training's time."""
    many = torch.addcmul(expected, expected.sqrt(), torch.randn_like(expected)).round_().relu_()
    return torch.where(expected < 0.3, torch.rand_like(expected).lt_(expected), many)


def losses(network: Network, roots: Tensor, spots: Tensor, lab: Tensor) -> Tensor:
    """The colour's error, that of its own estimate, the decoder's, and the divergence."""
    count, device = len(roots), roots.device
    clean = (roots.float() ** 2)[
        torch.arange(count, device=device)[:, None], spots.flatten(1).long()
    ]
    exposure = FEWEST_COUNTS * (MOST_COUNTS / FEWEST_COUNTS) ** torch.rand(
        count, 1, 1, device=device
    )
    bands = _counted(clean * exposure) / exposure
    mean = bands.mean(1, keepdim=True)
    centres = torch.linspace(-1 + 1 / SIDE_PX, 1 - 1 / SIDE_PX, SIDE_PX, device=device)
    places = torch.stack(torch.meshgrid(centres, centres, indexing="xy"), -1).expand(
        count, -1, -1, -1
    )
    quick = quick_floats(device)
    with torch.autocast(device.type, quick, enabled=quick != torch.float32):
        centre, log_spread = (it.float() for it in network.embedding(bands, mean))
        drawn = centre + log_spread.exp() * torch.randn_like(centre)
        decoded = network.decoder(drawn[:, ::7], mean).float()
        # Colour is made from the centre, as it is when the model is used.
        embedded = centre.transpose(1, 2).unflatten(2, (SIDE_PX, SIDE_PX))
        context = network.transformer(embedded)
        answer = network.colourist(embedded, context.float(), places)
    error = colour_error(answer[..., :3], lab.float())
    return torch.stack(
        [
            error.mean(),
            (answer[..., 3] - error.detach()).square().mean(),
            (decoded - contrast(clean[:, ::7], mean)).square().mean(),
            ((centre.square() + (2 * log_spread).exp() - 1) / 2 - log_spread).mean(),
        ]
    )


def pretrain(images: Path, cube_count: int, step_count: int, batch: int, out: Path) -> None:
    """Writes the weights as it goes."""
    pictures, started = photographs(images, "train"), time.monotonic()
    lessons = [lesson(pictures, seed) for seed in range(cube_count)]
    print(f"{cube_count} cubes in {time.monotonic() - started:.0f} s", flush=True)
    torch.manual_seed(0)
    network = Network()
    optimiser = Optimiser(network, lambda _: 3e-3, 0.995)
    device = optimiser.device
    stacks = [torch.from_numpy(np.stack(it)).to(device) for it in zip(*lessons, strict=True)]
    weights = torch.tensor([1, 0.005, 20, 0.05], device=device)
    totals = torch.zeros(4, device=device)
    for step in range(step_count):
        rows = torch.randint(cube_count, (batch,), device=device)
        parts = losses(network, *(stack[rows] for stack in stacks))
        optimiser.descend(parts @ weights, step, step_count)
        totals += parts.detach()
        if step % 200 == 199 or step + 1 == step_count:
            means = (totals / 200).cpu().numpy().round(3)
            print(f"step {step + 1}: {means}, {time.monotonic() - started:.0f} s", flush=True)
            totals.zero_()
            learnt = weights_of(optimiser.average.module).items()
            out.write_bytes(file_bytes({key: it for key, it in learnt if key.startswith(PARTS)}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="the folder that holds the open sets")
    parser.add_argument("--cubes", type=int, default=4_000)
    parser.add_argument("--steps", type=int, default=4_400)
    parser.add_argument("--batch", type=int, default=12)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    asked = parser.parse_args()
    torch.set_flush_denormal(True)
    pretrain(asked.images, asked.cubes, asked.steps, asked.batch, asked.out)
