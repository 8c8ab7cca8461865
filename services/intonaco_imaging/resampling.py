"""A picture's samples through a warp, window by window, at their own depth."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import cv2
import numpy as np

from intonaco_imaging.registration.warps import Warp, magnification
from intonaco_io.arrays import Flags
from intonaco_io.coverage import Coverage
from intonaco_io.pixel_store import WORKING_SIDE_PX
from intonaco_io.planes import Plane, Window, tiles
from intonaco_io.rasters import Picture

_REMAPPED = np.uint8, np.uint16, np.int16, np.float32, np.float64
_MOST_READ_PX = 4096


class Resampler:
    """Interpolates, after smoothing away what is finer than the target's pixels around `middle`."""

    def __init__(
        self, picture: Picture, warp: Warp, middle: np.ndarray, *, nearest: bool = False
    ) -> None:
        ratio = 1 if nearest else magnification(warp.matrix, middle)
        self._warp, self._size = warp, (picture.width, picture.height)
        self._factor = max(1, int(ratio))
        self._source = picture.shrunk(self._factor)
        self._coverage = Coverage(self._source)
        left_over = ratio / self._factor
        self._blur = 0.4 * (left_over**2 - 1) ** 0.5 if left_over > 1.2 else 0
        # Bicubic overshoots, which would give a map of counts or degrees values that it never had.
        smooth = cv2.INTER_CUBIC if picture.dtype.kind == "u" else cv2.INTER_LINEAR
        self._method = cv2.INTER_NEAREST if nearest else smooth

    def points(self, window: Window) -> np.ndarray:
        """(height, width, 2): where each pixel's centre lies in the picture."""
        left, top, width, height = window
        across, down = np.arange(left, left + width) + 0.5, np.arange(top, top + height) + 0.5
        return np.asarray(self._warp.on_grids(across[None], down[None])[0])

    def window(self, window: Window) -> tuple[np.ndarray, Flags]:
        """(height, width, bands), and where the picture reaches. Elsewhere the samples are 0."""
        left, top, width, height = window
        points = self.points(window)
        inside: np.ndarray = cv2.inRange(points, np.zeros(2), np.array(self._size, float))
        samples = np.zeros((height, width, self._source.bands), self._source.dtype)
        if not inside.any():
            return samples, inside > 0
        spans = np.array([cv2.minMaxLoc(it, inside)[:2] for it in cv2.split(points)]) / self._factor
        first, last = spans[:, 0].astype(int) - 6, spans[:, 1].astype(int) + 7
        if (last - first).max() > _MOST_READ_PX:  # in a steep view, one tile may span the picture
            reached = np.zeros((height, width), bool)
            for part in tiles(width, height, (max(width, height) + 1) // 2):
                where = part.slices_in(Window(0, 0, width, height))
                moved = Window(left + part.left, top + part.top, part.width, part.height)
                samples[where], reached[where] = self.window(moved)
            return samples, reached
        read = Window(*first.tolist(), *(last - first).tolist())
        places = cv2.transform(points, np.column_stack([np.eye(2) / self._factor, -first - 0.5]))
        if not self._coverage.is_whole:
            inside &= self._known(read, places)
        samples = self._remapped(self._source.samples(*read), places)
        reached = inside > 0
        is_filling = ~reached
        if samples.dtype.kind == "f":  # a hole in measurements stays one
            is_number = np.isfinite(samples).all(axis=2)
            reached, is_filling = reached & is_number, is_filling & is_number
        if is_filling.any():
            samples[is_filling] = 0
        return samples, reached

    def _known(self, read: Window, places: np.ndarray) -> np.ndarray:
        within = read.within(self._source.width, self._source.height)
        known = np.full((read.height, read.width), 255, np.uint8)
        known[within.slices_in(read)] = self._coverage.known(*within) * np.uint8(255)
        return cv2.remap(known, places, None, cv2.INTER_NEAREST)

    def _remapped(self, samples: np.ndarray, places: np.ndarray) -> np.ndarray:
        if samples.dtype not in _REMAPPED:
            limits = np.iinfo(samples.dtype)
            exact = self._remapped(samples.astype(np.float64), places)
            return exact.round().clip(limits.min, limits.max).astype(samples.dtype)
        if samples.shape[2] > 4:
            return np.dstack([self._remapped(it, places) for it in np.dsplit(samples, [4])])
        if self._blur:
            samples = cv2.GaussianBlur(samples, (5, 5), self._blur)
        return np.atleast_3d(cv2.remap(samples, places, None, self._method))


def each_tile[Made](
    width: int, height: int, make: Callable[[Window], Made], progress: Callable[[float], None]
) -> Iterator[tuple[Window, Made]]:
    """In order, made on two threads: numpy and OpenCV leave the interpreter free."""
    windows = tiles(width, height, WORKING_SIDE_PX)
    with ThreadPoolExecutor(2) as threads:
        for done, batch in enumerate(batched(windows, 4, strict=False)):
            progress(4 * done / len(windows))
            yield from zip(batch, threads.map(make, batch), strict=True)


def resample(
    resampler: Resampler, target: Picture, covered: Plane | None, progress: Callable[[float], None]
) -> float:
    """Fills `target`, and returns the share of it that the picture reaches."""
    count = 0
    for window, (samples, reached) in each_tile(
        target.width, target.height, resampler.window, progress
    ):
        target.write_samples(window.left, window.top, samples)
        if covered:
            covered.write(window.left, window.top, reached)
        count += int(np.count_nonzero(reached))
    return count / (target.width * target.height)
