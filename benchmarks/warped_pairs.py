"""Pairs of pictures with a known warp between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice

import cv2
import numpy as np
from PIL import Image

from benchmarks.frescoes import IMAGES, IMAGING
from benchmarks.radiographs import noise, simulated_xray
from intonaco_io.arrays import Flags

INFRARED_BANDS = range(16, 31)


@dataclass(frozen=True)
class WarpedPair:
    base: np.ndarray  # uint8
    picture: np.ndarray  # uint8 grey
    in_picture: np.ndarray  # (n, 2): a grid over what both show, from the first pixel's corner
    in_base: np.ndarray


def warped(
    base: np.ndarray,
    other: np.ndarray,
    rng: np.random.Generator,
    *,
    is_mild: bool,
    bend_px: float = 0,
) -> WarpedPair:
    """`other`, from 0 to 1 and aligned with `base`, as another camera would take it.

    Mild: up to 10 degrees, 0.85 to 1.2 times the size, and corners moved by up to 3% of the side.
    Otherwise: any turn, 0.6 to 1.6 times, and 8%. It shows 70 to 100% of the base's width.
    """
    height, width = other.shape
    size = np.array([width, height])
    angle = np.radians(rng.uniform(-1, 1) * (10 if is_mild else 180))
    scale = np.exp(rng.uniform(*np.log((0.85, 1.2) if is_mild else (0.6, 1.6))))
    shown = rng.uniform(0.85 if is_mild else 0.7, 1) * size
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    seen = (square + rng.uniform(-1, 1, (4, 2)) * (0.03 if is_mild else 0.08)) * shown @ turn
    seen += size * (0.5 + rng.uniform(-1, 1, 2) * (0.03 if is_mild else 0.1))
    columns, rows = (shown * scale).astype(int).tolist()
    frame = (square + 0.5) * (columns, rows)
    matrix = cv2.getPerspectiveTransform(frame.astype(np.float32), seen.astype(np.float32))
    places = np.stack(np.meshgrid(np.arange(columns) + 0.5, np.arange(rows) + 0.5), axis=-1)
    sources: np.ndarray = cv2.perspectiveTransform(places, matrix)
    for axis in (0, 1) if bend_px else ():
        sources[..., axis] += bend_px * noise((rows, columns), columns / 6, rows / 6, rng)
    if scale < 1:
        other = cv2.GaussianBlur(other, (0, 0), 0.5 * (scale**-2 - 1) ** 0.5 + 0.01)
    x, y = (sources - 0.5).astype(np.float32).transpose(2, 0, 1).copy()
    picture = cv2.remap(other, x, y, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE)
    picture = picture.clip(0, 1) ** rng.uniform(0.7, 1.4) * 254 + rng.normal(1, 1, picture.shape)
    is_inside: Flags = ((sources >= 0) & (sources <= size)).all(axis=2)
    picture = (picture.round().clip(1, 255) * is_inside).astype(np.uint8)
    grid = np.s_[rows // 40 :: rows // 20, columns // 40 :: columns // 20]
    chosen = is_inside[grid]
    return WarpedPair(base, picture, places[grid][chosen], sources[grid][chosen])


def cube_pairs(count: int, seed: int, bend_px: float = 0) -> Iterator[WarpedPair]:
    """Each infrared band in turn, on a visible band or on three of them as colour."""
    rng = np.random.default_rng(seed)
    cube = np.load(IMAGING / "painting-vis-nir-igre" / "cube.npz")["cube"]
    for at in range(count):
        base = cube[..., [10, 6, 3]] if at // 2 % 2 else cube[..., rng.integers(2, 13)]
        infrared = cube[..., INFRARED_BANDS[at % len(INFRARED_BANDS)]].astype(np.float32) / 255
        yield warped(base.copy(), infrared, rng, is_mild=at % 2 == 0, bend_px=bend_px)


def paintings(split: str, rng: np.random.Generator) -> Iterator[np.ndarray]:
    paths = sorted(IMAGES.glob(f"paintings-*/{split}/*.jpg"))
    for at in cycle(rng.permutation(len(paths))):
        with Image.open(paths[at]) as picture:
            picture.thumbnail((1000, 1000))
            yield np.array(picture.convert("RGB"))


def xray_pairs(count: int, seed: int, split: str, bend_px: float = 0) -> Iterator[WarpedPair]:
    rng = np.random.default_rng(seed)
    for at, rgb in enumerate(islice(paintings(split, rng), count)):
        yield warped(rgb, simulated_xray(rgb, rng), rng, is_mild=at % 2 == 0, bend_px=bend_px)


def large_painting() -> np.ndarray:
    """50 megapixels: one real painting's forms under the fine detail of many."""
    width, height = 8660, 5774
    first, *others = islice(paintings("test", np.random.default_rng(0)), 97)
    cells = [cv2.resize(it, (722, 722), interpolation=cv2.INTER_AREA) for it in others]
    cells = [cv2.addWeighted(it, 1, cv2.blur(it, (15, 15)), -1, 128) for it in cells]
    detail = np.vstack([np.hstack(cells[at : at + 12]) for at in range(0, 96, 12)])[:height, :width]
    forms = cv2.resize(first, (width, height), interpolation=cv2.INTER_CUBIC)
    return cv2.addWeighted(forms, 0.8, detail, 0.7, -60)
