"""Where a picture shows the surface, and where it is only filled out to its frame."""

import cv2
import numpy as np

from intonaco_io.arrays import Flags
from intonaco_io.planes import Window, tiles
from intonaco_io.rasters import Picture
from intonaco_io.tones import full_scale

_OVERVIEW_PX = 2048


class Coverage:
    """No data: what is transparent or not a number, or zero and outside the picture's outline."""

    def __init__(self, picture: Picture) -> None:
        self._picture = picture
        self._step = step = -(-max(picture.width, picture.height) // _OVERVIEW_PX)
        self._near_filling: Flags | None = None
        width, height = picture.width, picture.height
        sides = (0, 0, width, 1), (0, height - 1, width, 1), (0, 0, 1, height)
        if not any(self._is_zero(*side).any() for side in (*sides, (width - 1, 0, 1, height))):
            return
        zeros = np.zeros((-(-height // step), -(-width // step)), np.uint8)
        whole = Window(0, 0, *zeros.shape[::-1])
        for tile in tiles(whole.width, whole.height, max(1, 1024 // step)):
            window = Window(*(step * it for it in tile)).within(width, height)
            zeros[tile.slices_in(whole)] = self._is_zero(*window)[::step, ::step]
        filling = _outside(1 - zeros)
        if step > 1:  # its edge lies between the samples
            filling = cv2.dilate(filling, np.ones((3, 3), np.uint8))
        self._near_filling = filling > 0

    @property
    def is_whole(self) -> bool:
        may_have_holes = self._picture.has_alpha or self._picture.dtype.kind == "f"
        return self._near_filling is None and not may_have_holes

    def known(self, left: int, top: int, width: int, height: int) -> Flags:
        """(height, width). False outside the picture too."""
        window = Window(left, top, width, height)
        inside = window.within(self._picture.width, self._picture.height)
        known = np.zeros((height, width), bool)
        if inside.width <= 0 or inside.height <= 0:
            return known
        is_known = self._picture.opaque(*inside)
        if self._picture.dtype.kind == "f":
            is_known &= np.isfinite(self._picture.samples(*inside)).all(axis=2)
        if self._near_filling is not None:
            rows = np.arange(inside.top, inside.top + inside.height) // self._step
            columns = np.arange(inside.left, inside.left + inside.width) // self._step
            near = self._near_filling[rows][:, columns]
            if near.any():
                is_known &= ~(near & self._is_zero(*inside))
        known[inside.slices_in(window)] = is_known
        return known

    def as_alpha(self) -> Picture:
        """The picture, transparent where it has no data."""
        picture = self._picture
        if self._near_filling is None or picture.has_alpha or picture.dtype.kind == "i":
            return picture
        copy = picture.blank(picture.width, picture.height, picture.frame, picture.bands + 1)
        copy.notes, opaque = picture.notes, np.array(full_scale(picture.dtype), picture.dtype)
        for tile in tiles(picture.width, picture.height, 1024):
            samples = np.dstack([picture.samples(*tile), self.known(*tile) * opaque])
            copy.write_samples(tile.left, tile.top, samples)
        return copy

    def _is_zero(self, left: int, top: int, width: int, height: int) -> Flags:
        samples = self._picture.samples(left, top, width, height)
        colours = samples[..., :-1] if self._picture.has_alpha else samples
        is_zero: Flags = colours[..., 0] == 0
        for band in range(1, colours.shape[2]):
            is_zero &= colours[..., band] == 0
        return is_zero


def _outside(is_lit: np.ndarray) -> np.ndarray:
    """Of the one solid body that a warp or a mosaic leaves. An element map's zeros are data."""
    outside = np.ones_like(is_lit)
    outlines, _ = cv2.findContours(is_lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return outside
    largest, hull = max(outlines, key=cv2.contourArea), cv2.convexHull(np.vstack(outlines))
    if np.count_nonzero(is_lit) < 0.7 * cv2.contourArea(hull):
        return np.zeros_like(is_lit)
    is_whole = cv2.contourArea(largest) > 0.7 * cv2.contourArea(hull)
    is_smooth = cv2.arcLength(largest, True) < 1.5 * cv2.arcLength(hull, True)
    cv2.drawContours(outside, [largest if is_whole and is_smooth else hull], 0, 0, cv2.FILLED)
    return outside & (1 - is_lit)
