"""A simulated later campaign: a real painting with new damage, in another light and view."""

from dataclasses import dataclass

import cv2
import numpy as np

from benchmarks.radiographs import noise
from intonaco_io.arrays import Flags

KINDS = "loss", "crack", "retouching", "stain"


@dataclass(frozen=True)
class Campaigns:
    before: np.ndarray
    after: np.ndarray
    to_after: np.ndarray  # the homography, from the first pixel's centre
    changes: list[tuple[str, Flags]]

    @property
    def truth(self) -> Flags:
        return np.any([np.zeros(self.before.shape[:2], bool), *(it for _, it in self.changes)], 0)


def campaigns(
    rgb: np.ndarray, rng: np.random.Generator, change_count: int, *, has_shadow: bool
) -> Campaigns:
    """Light falls unevenly, from another side on the same relief, with another colour. The second
    camera has its own tone curve, saturation, focus and noise, and both save JPEG."""
    shape = rgb.shape[:2]
    first: np.ndarray = (rgb.astype(np.float32) / 255) ** 2.2
    paint, changes = first.copy(), []
    for at in range(change_count):
        changes.append((kind := KINDS[at % len(KINDS)], _damaged(paint, kind, rng)))
    relief = noise(shape, 2, 2, rng)
    for picture, axis in ((first, 0), (paint, 1)):
        picture *= (1 + 0.06 * np.gradient(relief, axis=axis))[..., None]
    light = np.exp(0.2 * noise(shape, shape[1] / 4, shape[0] / 4, rng) + rng.uniform(-0.7, 0))
    paint *= light[..., None] * np.exp(rng.normal(0, 0.12, 3)).astype(np.float32)
    if has_shadow:
        pole = np.zeros(shape, np.float32)
        ends = (rng.integers(shape[1]), 0), (rng.integers(shape[1]), shape[0])
        start, end = np.array(ends).tolist()
        cv2.line(pole, start, end, 1, int(rng.integers(30, 90)))
        shade = cv2.GaussianBlur(pole, (0, 0), rng.uniform(3, 10))[..., None]
        paint *= 1 - shade * np.array([0.5, 0.47, 0.42], np.float32)
    grey = paint.mean(axis=2, keepdims=True)
    paint = (grey + (paint - grey) * rng.uniform(0.8, 1.15)).clip(0, 1) ** rng.uniform(0.85, 1.15)
    frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * shape[::-1]
    seen = frame + rng.uniform(-0.04, 0.04, (4, 2)) * shape[::-1]
    to_after = cv2.getPerspectiveTransform(frame.astype(np.float32), seen.astype(np.float32))
    paint = cv2.warpPerspective(
        paint, to_after, shape[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    )
    paint = cv2.GaussianBlur(paint, (0, 0), rng.uniform(0.3, 1))
    return Campaigns(_taken(first, rng), _taken(paint, rng), to_after, changes)


def _damaged(paint: np.ndarray, kind: str, rng: np.random.Generator) -> Flags:
    shape = paint.shape[:2]
    y, x = (rng.uniform(0.12, 0.88, 2) * shape).astype(int).tolist()
    if kind == "crack":
        turns = rng.uniform(0, 6.3) + rng.normal(0, 0.3, 25).cumsum()
        path = np.array([x, y]) + 4 * np.stack([np.cos(turns), np.sin(turns)], axis=1).cumsum(
            axis=0
        )
        line = cv2.polylines(np.zeros(shape, np.uint8), [path.astype(np.int32)], False, 1, 2)
        paint[line > 0] *= 0.3
        return np.asarray(line > 0)
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    radius = np.exp(rng.uniform(np.log(4), np.log(35)))
    edge = radius * (1 + 0.25 * noise(shape, radius / 2, radius / 2, rng))
    where: Flags = np.hypot(rows - y, columns - x) < edge
    if kind == "loss":
        grain = 1 + 0.1 * noise(shape, 1.5, 1.5, rng)[where, None]
        paint[where] = grain * np.array([0.55, 0.48, 0.38]) * rng.uniform(0.6, 1.2)
    elif kind == "retouching":
        paint[where] = paint[where].mean(axis=0) * np.exp(rng.normal(0, 0.25, 3))
    else:
        paint[where] *= np.array([0.8, 0.65, 0.4], np.float32)
    return where


def _taken(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    levels = light.clip(0, 1) ** (1 / 2.2) * 255 + rng.normal(0, 1.5, light.shape)
    bgr = levels.round().clip(0, 255).astype(np.uint8)[..., ::-1]
    saved = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB))
