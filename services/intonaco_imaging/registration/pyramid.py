"""A picture at any coarseness, as floats. Where it has no data it is NaN, which filters spread."""

from functools import cached_property

import cv2
import numpy as np

from intonaco_io.coverage import Coverage
from intonaco_io.planes import Window
from intonaco_io.rasters import Picture

_MOST_OVERVIEW_PX, _MOST_WINDOW_PX = 4_200_000, 3_000_000
_OPPONENT = np.array([[1, 1, 1], [2, -2, 0], [1, 1, -2]], np.float32) / 3


class Pyramid:
    """A `step` is the side, in the picture's own pixels, of the pixels that are asked for."""

    def __init__(self, picture: Picture, most_px: int = _MOST_OVERVIEW_PX) -> None:
        self.picture, self.name = picture, picture.name
        self.size = np.array([picture.width, picture.height], float)
        self.side = float(self.size.prod() ** 0.5)
        self._factor = int(np.ceil(self.side / most_px**0.5))
        self._coverage = Coverage(picture)
        self._levels: dict[tuple[int, int], np.ndarray] = {}
        self._is_grey = picture.is_grey or _lacks_colour(picture)

    def level(self, step: float) -> tuple[np.ndarray, np.ndarray]:
        """All of it, (rows, columns, bands), and the exact step across and down."""
        halved, extent = self._overview, np.array(self._overview.shape[1::-1]) * self._factor
        width, height = (extent / max(step, self._factor)).round().clip(1).astype(int).tolist()
        if (width, height) not in self._levels:
            if step >= 4 * self._factor:  # quicker from a level that is already there
                halved = self.level(self._factor * 2 ** int(np.log2(step / self._factor) - 1))[0]
            self._levels[width, height] = _resized(halved, width, height)
        return self._levels[width, height], extent / (width, height)

    def patches(self, points: np.ndarray, step: float) -> np.ndarray:
        """(n, rows, columns, bands) at points (n, rows, columns, 2)."""
        if step * 1.2 >= self._factor or self._factor == 1:
            # Few distinct steps, so that levels are reused.
            level, steps = self.level(
                self._factor * 2 ** (int(4 * np.log2(step / self._factor)) / 4)
            )
            return _sampled(level, points, np.zeros(2), steps)
        ends = points[:, [0, 0, -1, -1], [0, -1, 0, -1]].clip(0, self.size)
        if np.ptp(ends, axis=(0, 1)).prod() < _MOST_WINDOW_PX:  # such as a mosaic's seam
            return self._from_file(points, ends.reshape(-1, 2), max(1, round(step)))
        each = zip(points[:, None], ends, strict=True)
        return np.concatenate([self._from_file(*it, max(1, round(step))) for it in each])

    def _from_file(self, points: np.ndarray, ends: np.ndarray, step: int) -> np.ndarray:
        corner = ends.min(axis=0).astype(int) - 4 * step
        width, height = ((ends.max(axis=0) - corner) // step + 4).astype(int).tolist()
        window = Window(int(corner[0]), int(corner[1]), width * step, height * step)
        pixels = _resized(self._read(self.picture, self._coverage, window), width, height)
        return _sampled(pixels, points, corner, np.full(2, step))

    @cached_property
    def _overview(self) -> np.ndarray:
        small = self.picture.shrunk(self._factor)
        coverage = self._coverage if self._factor == 1 else Coverage(small)
        return self._read(small, coverage, Window(0, 0, small.width, small.height))

    def _read(self, picture: Picture, coverage: Coverage, window: Window) -> np.ndarray:
        if self._is_grey:
            pixels = picture.greys(*window)[..., None]
        else:
            colours = picture.tones.plain(picture.samples(*window), np.float32)
            pixels = cv2.transform(colours, _OPPONENT)
        if not coverage.is_whole or window.within(picture.width, picture.height) != window:
            unknown: np.ndarray = (~coverage.known(*window)).view(np.uint8)
            if not coverage.is_whole:  # a filled edge was blended with its neighbours
                unknown = cv2.dilate(unknown, np.ones((3, 3), np.uint8))
            pixels[unknown > 0] = np.nan
        return pixels


def _lacks_colour(picture: Picture) -> bool:
    rows = np.linspace(0, picture.height - 1, 16).astype(int).tolist()
    colours = np.concatenate([picture.samples(0, row, picture.width, 1) for row in rows])
    return bool((colours[..., 1:3] == colours[..., :1]).all())


def _resized(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    if pixels.shape[:2] == (height, width):
        return pixels
    resized = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    return resized.reshape(height, width, -1)


def _sampled(
    pixels: np.ndarray, points: np.ndarray, corner: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    to_index = np.column_stack([np.diag(1 / steps), -corner / steps - 0.5])
    places = cv2.transform(points.reshape(len(points), -1, 2), to_index)
    sampled = cv2.remap(pixels, places, None, cv2.INTER_LINEAR, borderValue=(np.nan,) * 4)
    return np.asarray(sampled.reshape(*points.shape[:3], -1))
