"""A radiograph, read as an overview and as straightened strips along its members."""

from collections.abc import Callable
from copy import copy
from typing import Self

import cv2
import numpy as np

from intonaco_io.arrays import Flags, Floats
from intonaco_io.coverage import Coverage
from intonaco_io.errors import InputError
from intonaco_io.planes import Window
from intonaco_io.rasters import Picture

_LEAST_SIDE_PX, _LONGEST_RATIO = 64, 12
_OVERVIEW_PX = 1200
_MOST_BLOCKS = 400
_BLOCKS_AT_ONCE = 32


class Radiograph:
    """Greys from 0 to 1 with dense matter light; NaN where the picture shows no painting."""

    def __init__(self, picture: Picture) -> None:
        if min(picture.width, picture.height) < _LEAST_SIDE_PX:
            raise InputError(f"{picture.name}: a side is under {_LEAST_SIDE_PX} pixels")
        if max(picture.width, picture.height) > _LONGEST_RATIO * min(picture.width, picture.height):
            raise InputError(f"{picture.name}: over {_LONGEST_RATIO} times as long as it is wide")
        if picture.tones.space == "CMYK":
            raise InputError(f"{picture.name}: is CMYK; save the radiograph as greys")
        self.picture, self.coverage = picture, Coverage(picture)
        self.is_positive = False
        self.longest_px = max(picture.width, picture.height)
        self.shrink = -(-self.longest_px // _OVERVIEW_PX)
        small = picture.shrunk(self.shrink)
        whole = 0, 0, small.width, small.height
        greys = small.greys(*whole)
        surround = _surround(greys)
        self.surround_grey = float(np.median(greys[surround])) if surround.any() else None
        blank = (surround | ~Coverage(small).known(*whole)).view(np.uint8)
        self._blank = cv2.dilate(blank, np.ones((7, 7), np.uint8)) > 0
        self.overview: Floats = np.where(self._blank, np.nan, greys)
        darkest = float(greys.min())
        self.limits = darkest, max(float(greys.max()), darkest + 1e-3)

    def inverted(self) -> Self:
        other = copy(self)
        other.is_positive, other.overview = not self.is_positive, 1 - self.overview
        other.limits = 1 - self.limits[1], 1 - self.limits[0]
        if self.surround_grey is not None:
            other.surround_grey = 1 - self.surround_grey
        return other

    def extent(self, vertical: bool) -> tuple[int, int]:
        """The picture's size along such a member, and across it."""
        width, height = self.picture.width, self.picture.height
        return (height, width) if vertical else (width, height)

    def block_px(self, vertical: bool) -> int:
        return max(3, -(-self.extent(vertical)[0] // _MOST_BLOCKS))

    def blocks(self, vertical: bool) -> Floats:
        """The middle of each row of a strip."""
        block = self.block_px(vertical)
        return (np.arange(self.extent(vertical)[0] // block) + 0.5) * block

    def strip(self, vertical: bool, places: Callable[[Floats], Floats]) -> Floats:
        """(blocks, columns). `places` gives the columns' places across, for a column of places
        along. A member changes slowly along its length, so only that way is averaged."""
        block, (_, breadth) = self.block_px(vertical), self.extent(vertical)
        length, parts = len(self.blocks(vertical)) * block, []
        for start in range(0, length, block * _BLOCKS_AT_ONCE):
            count = min(block * _BLOCKS_AT_ONCE, length - start)
            rows = np.arange(count, dtype=float)[:, None]
            across = places(rows + start + 0.5) - 0.5
            first = int(np.clip(across.min() - 2, 0, breadth - 1))
            span = int(np.clip(across.max() + 4, first + 1, breadth)) - first
            window = (first, start, span, count) if vertical else (start, first, count, span)
            greys = self._greys(Window(*window))
            straight = resampled(greys if vertical else greys.T, across - first, rows)
            straight[(across < -0.5) | (across > breadth - 0.5)] = np.nan
            parts.append(straight.reshape(count // block, block, -1).mean(axis=1))
        return np.concatenate(parts)

    def _greys(self, window: Window) -> Floats:
        greys = self.picture.greys(*window)
        if self._blank.any():
            rows = np.arange(window.top, window.top + window.height) // self.shrink
            columns = np.arange(window.left, window.left + window.width) // self.shrink
            greys = np.where(self._blank[rows][:, columns], np.nan, greys)
        return 1 - greys if self.is_positive else greys


def resampled(values: Floats, columns: Floats, rows: Floats) -> Floats:
    """Bicubic. Past its edges, `values` goes on as it ends."""
    maps = (np.array(it, np.float32, order="C") for it in np.broadcast_arrays(columns, rows))
    source = np.ascontiguousarray(values, np.float32)
    return np.asarray(
        cv2.remap(source, next(maps), next(maps), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    )


def _surround(greys: Floats) -> Flags:
    """Bare film around the painting: of one extreme grey, and all along a side of the picture."""
    darkest, lightest = np.percentile(greys, [0.5, 99.5]).tolist()
    smooth = cv2.blur(greys, (3, 3))
    tolerance = 0.025 * (lightest - darkest)
    surround = np.zeros(greys.shape, bool)
    for is_bare in (smooth <= darkest + tolerance, smooth >= lightest - tolerance):
        _, parts = cv2.connectedComponents(is_bare.view(np.uint8))
        for side in (parts[0], parts[-1], parts[:, 0], parts[:, -1]):
            counts = np.bincount(side, minlength=2)[1:]
            if counts.max() > 0.8 * len(side):
                surround |= parts == counts.argmax() + 1
        if surround.any():
            break
    return surround
