"""The map between two pictures. (0, 0) is the top left corner of a picture's first pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_io.arrays import Floats

_MARGIN = 0.25  # the waves run on past the picture, so that they are free at its edge


def projected(matrix: Floats, points: Floats) -> Floats:
    """Points (..., 2) through a homography."""
    if not points.size:
        return points
    landed: np.ndarray = cv2.perspectiveTransform(points.reshape(1, -1, 2), matrix)
    return landed.reshape(points.shape)


def magnification(matrix: Floats, point: Floats) -> float:
    """How much a homography lengthens a short line at a point, on average."""
    depth = matrix[2, :2] @ point + matrix[2, 2]
    return float(abs(np.linalg.det(matrix) / depth**3) ** 0.5)


def corners(width: float, height: float) -> Floats:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)


def moved(across: float, down: float, scale: float = 1) -> Floats:
    """The matrix that scales, and then shifts."""
    return np.array([[scale, 0, across], [0, scale, down], [0, 0, 1]], float)


def centring(centre: Floats, half: float) -> Floats:
    """The matrix after which a square around `centre` runs from -1 to 1."""
    return moved(-centre[0] / half, -centre[1] / half, 1 / half)


@dataclass(frozen=True)
class Waves:
    """Cosines over a part of the base, whose sums are the smooth fields on it."""

    corner: Floats
    size: Floats
    counts: tuple[int, int]  # across, down

    def along(self, axis: int, places: Floats) -> Floats:
        """(places, count). Beyond the margin each wave keeps its last value."""
        share = ((places - self.corner[axis]) / self.size[axis] + _MARGIN) / (1 + 2 * _MARGIN)
        phases: Floats = np.outer(share.clip(0, 1), np.arange(self.counts[axis], dtype=float))
        return np.cos(np.pi * phases)

    def at(self, points: Floats) -> Floats:
        """(points, down × across)."""
        across, down = self.along(0, points[:, 0]), self.along(1, points[:, 1])
        return (down[:, :, None] * across[:, None, :]).reshape(len(points), -1)

    @property
    def frequencies(self) -> Floats:
        """Of each wave, in radians over the side of a square of the part's area."""
        unit = np.pi / (1 + 2 * _MARGIN) * self.size.prod() ** 0.5 / self.size
        across, down = (np.arange(self.counts[axis]) * unit[axis] for axis in (0, 1))
        return np.asarray(np.hypot(down[:, None], across).ravel())


@dataclass(frozen=True)
class Warp:
    """From the base's pixels to the picture's: a smooth local shift, and then a homography."""

    matrix: Floats
    waves: Waves | None = None
    weights: Floats | None = None  # (2, down, across)

    def shifts(self, points: Floats) -> Floats:
        """The local part at points (n, 2), in the base's pixels."""
        if self.waves is None or self.weights is None:
            return np.zeros_like(points)
        return np.asarray(self.waves.at(points) @ self.weights.reshape(2, -1).T)

    def at(self, points: Floats) -> Floats:
        return projected(self.matrix, points + self.shifts(points))

    def on_grids(self, across: Floats, down: Floats) -> Floats:
        """(n, rows, columns, 2) float32, for n grids: their x (n, columns) and y (n, rows)."""
        points = np.empty((*down.shape, across.shape[1], 2), np.float32)
        points[..., 0], points[..., 1] = across[:, None, :], down[:, :, None]
        if self.waves is not None and self.weights is not None:
            columns = self.waves.along(0, across.ravel()).reshape(*across.shape, -1)
            rows = self.waves.along(1, down.ravel()).reshape(*down.shape, -1)
            columns = columns.transpose(0, 2, 1).astype(np.float32)
            for axis in (0, 1):
                points[..., axis] += (rows @ self.weights[axis]).astype(np.float32) @ columns
        return projected(self.matrix, points)
