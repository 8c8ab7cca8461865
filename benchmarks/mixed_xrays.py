"""Artificial mixtures of two radiographs, whose parts are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from benchmarks.frescoes import IMAGES, IMAGING
from benchmarks.radiographs import noise, simulated_xray
from intonaco_io.arrays import Floats

SIDE_PX = 512
PANEL_WEIGHTS = 0.5, 0.35, 0.65, 0.5  # of the front, in turn
SURFACE_WEIGHTS = 0.5, 0.65, 0.8  # of the surface, over a concealed design
Simulator = Callable[[np.ndarray, np.random.Generator], Floats]


@dataclass(frozen=True)
class Mixture:
    front: Floats
    other: Floats
    photographs: tuple[np.ndarray, ...]  # 8-bit sRGB, as the radiograph lies

    @property
    def xray(self) -> np.ndarray:
        return np.rint((self.front + self.other).clip(0, 1) * 65535).astype(np.uint16)


def toned_xray(rgb: np.ndarray, rng: np.random.Generator) -> Floats:
    """Unlike `simulated_xray`: a tone curve on a mix of the channels, and textures added to it."""
    shape = rgb.shape[:2]
    grey = rgb.astype(np.float32) @ rng.dirichlet([3, 3, 3]).astype(np.float32) / 255
    toned = cv2.GaussianBlur(grey ** rng.uniform(0.6, 1.8), (0, 0), rng.uniform(0.3, 1.2))
    texture = 0.015 * noise(shape, 1, 40, rng) + 0.02 * noise(shape, 12, 12, rng)
    xray: Floats = rng.uniform(0.04, 0.15) + 0.8 * toned + texture
    return (xray + 0.01 * rng.standard_normal(shape, np.float32)).clip(0, 1)


def paintings(split: str) -> list[Path]:
    paths = sorted(IMAGES.glob(f"paintings-*/{split}/*.jpg"))
    return [paths[it] for it in np.random.default_rng(0).permutation(len(paths))]


def photograph(path: Path, side: int = SIDE_PX) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(ImageOps.fit(image.convert("RGB"), (side, side)))


def panels(
    split: str, simulator: Simulator, weights: tuple[float, ...] = PANEL_WEIGHTS
) -> Iterator[Mixture]:
    """Each painting of the split is used once."""
    paths = paintings(split)
    for index, pair in enumerate(zip(paths[::2], paths[1::2], strict=False)):
        rng = np.random.default_rng([index, split == "test"])
        front, back = map(photograph, pair)
        weight = weights[index % len(weights)]
        yield Mixture(
            weight * simulator(front, rng), (1 - weight) * simulator(back, rng), (front, back)
        )


def over_a_figure(split: str) -> Iterator[Mixture]:
    """An earlier design under a sixth of the surface, and nothing under the rest."""
    oval = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    cv2.ellipse(oval, (SIDE_PX // 2, SIDE_PX // 2), (90, 150), 0, 0, 360, 1, -1)
    for mixture in islice(panels(split, simulated_xray, SURFACE_WEIGHTS), 12):
        yield replace(mixture, other=mixture.other * cv2.GaussianBlur(oval, (0, 0), 2))


def over_real_xray(split: str) -> Iterator[Mixture]:
    """A simulated surface, over a part of the real radiograph of another painting."""
    with Image.open(IMAGING / "painting-xray-cradle" / "cradle.jpg") as image:
        real = np.asarray(image.convert("L").reduce(2), np.float32) / 255
    for index, path in enumerate(paintings(split)[:12]):
        rng = np.random.default_rng([index, split == "test", 1])
        top, left = (rng.integers(size - SIDE_PX) for size in real.shape)
        hidden = real[top : top + SIDE_PX, left : left + SIDE_PX]
        surface, weight = photograph(path), SURFACE_WEIGHTS[index % len(SURFACE_WEIGHTS)]
        yield Mixture(weight * simulated_xray(surface, rng), (1 - weight) * hidden, (surface,))


def infrared_halves() -> Iterator[Mixture]:
    """Nothing simulated but the sum: a real scan's infrared stands in for its radiograph."""
    cube = np.load(IMAGING / "painting-vis-nir-igre" / "cube.npz")["cube"][:400, :400]
    rgb = np.dstack([cube[..., band : band + 3].mean(axis=2) for band in (9, 5, 2)])
    rgb = np.rint(rgb).astype(np.uint8)
    cuts = (np.s_[:200], np.s_[200:]), (np.s_[:, :200], np.s_[:, 200:])
    orders = *cuts, *(cut[::-1] for cut in cuts)
    for band in (18, 22, 26, 30):
        infrared = cube[..., band].astype(np.float32) / 255
        for (one, other), weight in zip(orders, PANEL_WEIGHTS, strict=True):
            parts = weight * infrared[one], (1 - weight) * infrared[other]
            yield Mixture(*parts, (rgb[one], rgb[other]))


def splits_by_greys(mixture: Mixture, photograph_count: int) -> list[Floats]:
    """The baseline's front. An unseen side is of an even grey: the front's mean, or the middle."""
    front, *seen = (
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) + np.float32(0.5)
        for rgb in mixture.photographs[:photograph_count]
    )
    others = seen or [np.full_like(front, grey) for grey in (float(front.mean()), 128)]
    return [front / (front + other) * (mixture.front + mixture.other) for other in others]
