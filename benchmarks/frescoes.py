"""Pictures with known damage, real and simulated, and strokes as a user would paint them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pyvips
from PIL import Image

from benchmarks.surveys import TAPS
from intonaco_io.arrays import Flags

IMAGES = TAPS.parent / "images"
IMAGING = TAPS.parent / "imaging"
GREEN, RED, BLUE = (0, 255, 0), (255, 0, 0), (0, 0, 255)
_MASKED = {
    "damage-real/test/fresco_lusuria": "loss",
    "damage-from-figures/test/fresco_sebastiano_2": "loss",
    "damage-from-figures/test/fresco_sebastiano_3": "loss",
    "damage-real/test/fresco_sistine": "crack",
    "damage-from-figures/test/fresco_head_cracks": "crack",
}
_DAB = np.hypot(*np.ogrid[-3:4, -3:4]) <= 3.5


@dataclass(frozen=True)
class Case:
    picture: Path
    truth: Flags
    kind: str


def masked_frescoes() -> list[Case]:
    return [
        Case(IMAGES / f"{name}.jpg", read_mask(IMAGES / f"{name}.png"), kind)
        for name, kind in _MASKED.items()
    ]


def mosaic(side: int) -> pyvips.Image:
    files = sorted(IMAGES.glob("byzantine-athens/test/*.jpg"))[:16]
    joined = pyvips.Image.arrayjoin([pyvips.Image.new_from_file(str(it)) for it in files], across=4)
    return joined.copy_memory().embed(0, 0, side, side, extend="mirror")


def read_mask(path: Path) -> Flags:
    with Image.open(path) as image:
        return np.asarray(image.convert("L")) > 127


def iou(marked: Flags, truth: Flags) -> float:
    return float((marked & truth).sum() / max(int((marked | truth).sum()), 1))


def dabs_at(pixels: np.ndarray, shape: tuple[int, ...]) -> Flags:
    """Discs 7 pixels across, at these flat indices."""
    centres = np.zeros(shape, np.uint8)
    centres.flat[pixels] = 1
    return cv2.dilate(centres, _DAB.astype(np.uint8)) > 0


def random_dabs(where: Flags, count: int, rng: np.random.Generator) -> Flags:
    return dabs_at(rng.choice(np.flatnonzero(where), count, replace=False), where.shape)


def write_strokes(path: Path, painted: dict[tuple[int, int, int], Flags]) -> Path:
    layer = np.zeros((*next(iter(painted.values())).shape, 4), np.uint8)
    for colour, where in painted.items():
        layer[where] = (*colour, 255)
    Image.fromarray(layer).save(path)
    return path


def with_foreign_losses(painting: Path, seed: int, target: Path) -> Case:
    """Losses that share no code with the synthesiser, and no look.

    They are scraped out by a wandering blade, and show canvas, a dark blue underlayer, or a
    restorer's hatching.
    """
    rng = np.random.default_rng(seed)
    with Image.open(painting) as image:
        rgb = np.asarray(image.convert("RGB"), np.float32)
    top, left = ((size - min(size, 512)) // 2 for size in rgb.shape[:2])
    rgb = rgb[top : top + 512, left : left + 512]
    scraped = np.zeros(rgb.shape[:2], np.uint8)
    while scraped.mean() < 0.08:
        path = rng.uniform(0, rgb.shape[1::-1]) + np.cumsum(rng.normal(0, 7, (12, 2)), axis=0)
        cv2.polylines(scraped, [path.astype(np.int32)], False, 1, int(rng.integers(4, 16)))
    rows, columns = np.indices(scraped.shape)
    weave = np.asarray(np.sin(rows * 1.4) * np.sin(columns * 1.4))
    hatching = rng.normal(0, 16, (1, rgb.shape[1], 3)) + cv2.GaussianBlur(rgb, (0, 0), 18)
    showing = (
        np.array([118, 96, 70]) * (1 + 0.25 * weave[..., None]),
        np.array([52, 62, 84]) + rng.normal(0, 7, (*scraped.shape, 1)),
        hatching,
    )[seed % 3]
    cover = cv2.GaussianBlur(scraped.astype(np.float32), (0, 0), 0.7)[..., None]
    damaged = np.clip(rgb + (showing - rgb) * cover, 0, 255).astype(np.uint8)
    Image.fromarray(damaged).save(target, quality=88)
    return Case(target, scraped > 0, "loss")
