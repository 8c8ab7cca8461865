"""Small squares of the base, each with what the picture shows there under a warp."""

from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.warps import Warp, corners, magnification, projected
from intonaco_io.arrays import Floats


@dataclass(frozen=True)
class Overlap:
    """What both pictures show, in the base's pixels."""

    outline: Floats
    area: float
    finest_step: float  # a pixel of the coarser picture

    @classmethod
    def of(cls, base: Pyramid, picture: Pyramid, matrix: Floats) -> Overlap | None:
        """None if there is none, or if no camera could give such a view."""
        if not np.isfinite(matrix).all() or not np.linalg.det(matrix):
            return None
        inverse, frame = np.linalg.inv(matrix), corners(*picture.size)
        depths = frame @ inverse[2, :2] + inverse[2, 2]
        if (depths / depths[np.abs(depths).argmax()]).min() < 0.15:
            return None
        seen = projected(inverse, frame).astype(np.float32)
        area, shared = cv2.intersectConvexConvex(seen, corners(*base.size).astype(np.float32))
        if area < 64:
            return None
        outline = np.asarray(shared, np.float64).reshape(-1, 2)
        return cls(outline, area, max(1, 1 / magnification(matrix, outline.mean(axis=0))))

    @property
    def side(self) -> float:
        return float(self.area**0.5)

    def gap(self, matrix: Floats, other: Floats) -> float:
        """How far apart two homographies put its middle part, as a share of its side."""
        points = (self.outline + self.outline.mean(axis=0)) / 2
        gaps = projected(np.linalg.inv(matrix) @ other, points) - points
        return float(np.hypot(*gaps.T).mean() / self.side)

    def grid(self, pitch: float, inset: float = 0) -> Floats:
        """Points at least `pitch` apart and `inset` from the edge, as many as fit."""
        first, last = self.outline.min(axis=0) + inset, self.outline.max(axis=0) - inset
        counts = ((last - first) / pitch + 1).clip(1).astype(int)
        axes = [
            np.linspace(start, end, count) if count > 1 else np.array([(start + end) / 2])
            for start, end, count in zip(first, last, counts, strict=True)
        ]
        points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        outline = self.outline.astype(np.float32)
        depths = [cv2.pointPolygonTest(outline, point, True) for point in points.tolist()]
        return points[np.array(depths) >= inset / 2 - 1e-2]


@dataclass(frozen=True)
class Pairs:
    """Places that show the same thing."""

    base: Floats  # (n, 2)
    picture: Floats  # (n, 2)
    certainty: Floats  # (n, 2, 2): the inverse covariance in the base's pixels, up to a factor

    def __len__(self) -> int:
        return len(self.base)

    def only(self, which: np.ndarray) -> Pairs:
        return Pairs(self.base[which], self.picture[which], self.certainty[which])


def cut(pyramid: Pyramid, warp: Warp, centres: Floats, side: int, step: float) -> Floats:
    """(n, side, side, bands), with pixels of `step` of the base's."""
    offsets = (np.arange(side) + 0.5 - side / 2) * step
    points = warp.on_grids(centres[:, :1] + offsets, centres[:, 1:] + offsets)
    return pyramid.patches(points, step * magnification(warp.matrix, centres.mean(axis=0)))


def stacked(patches: Floats) -> Floats:
    """As one tall picture, for filters. They mix neighbours' margins, which are then cut off."""
    return patches.reshape(-1, *patches.shape[2:])
