"""The radiograph and its photographs, read as the radiograph lies."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from intonaco_imaging.coverage import Coverage
from intonaco_imaging.separation.bands import filled
from intonaco_io.arrays import Flags, Floats
from intonaco_io.errors import InputError
from intonaco_io.planes import Window, tiles
from intonaco_io.rasters import Picture

Flip = Literal["none", "left-right", "top-bottom", "both"]
AXES: dict[Flip, tuple[int, ...]] = {
    "none": (),
    "left-right": (1,),
    "top-bottom": (0,),
    "both": (0, 1),
}
_OVERVIEW_AREA_PX = 180_000
_READING_PX = _LEAST_KNOWN_PX = 1024


@dataclass(frozen=True)
class Overview:
    values: Floats  # filled in smoothly where they are not known
    known: Flags

    def check_shows_something(self, name: str) -> None:
        if self.known.sum() < _LEAST_KNOWN_PX:
            raise InputError(f"{name}: is nearly all black or transparent")
        if self.values[self.known].std(axis=0, dtype=float).max() < 1e-6:
            raise InputError(f"{name}: is of one even tone")


@dataclass(frozen=True)
class View:
    """Gives a radiograph's greys, or a photograph's sRGB, from 0 to 1."""

    picture: Picture
    coverage: Coverage
    is_photograph: bool
    flip: Flip = "none"

    @classmethod
    def of(cls, picture: Picture, *, is_photograph: bool) -> View:
        return cls(picture, Coverage(picture), is_photograph)

    @property
    def factor(self) -> int:
        """How many pixels lie along one of the overview's."""
        return int(np.ceil((self.picture.width * self.picture.height / _OVERVIEW_AREA_PX) ** 0.5))

    def flipped(self, flip: Flip) -> View:
        return replace(self, flip=flip)

    def read(self, window: Window) -> tuple[Floats, Flags]:
        """The values, and where they are known. The window may pass the picture's edges."""
        picture, axes = self.picture, AXES[self.flip]
        if 1 in axes:
            window = window._replace(left=picture.width - window.left - window.width)
        if 0 in axes:
            window = window._replace(top=picture.height - window.top - window.height)
        values = (picture.rgb_floats if self.is_photograph else picture.greys)(*window)
        known = self.coverage.known(*window)
        return np.ascontiguousarray(np.flip(values, axes)), np.flip(known, axes)

    def overview(self) -> Overview:
        factor = self.factor
        whole = Window(0, 0, -(-self.picture.width // factor), -(-self.picture.height // factor))
        shares = np.zeros((whole.height, whole.width, 1), np.float32)
        sums = np.zeros((whole.height, whole.width, 3 if self.is_photograph else 1), np.float32)
        for tile in tiles(whole.width, whole.height, max(1, _READING_PX // factor)):
            values, known = self.read(Window(*(factor * it for it in tile)))
            values[~known] = 0
            sums[tile.slices_in(whole)] = np.atleast_3d(block_means(values, factor))
            shares[tile.slices_in(whole)] = block_means(known.astype(np.float32), factor)[..., None]
        means, known = sums / shares.clip(1e-6), shares[..., 0] > 0.5
        return Overview(filled(means if self.is_photograph else means[..., 0], known), known)


def block_means(values: Floats, factor: int) -> Floats:
    size = values.shape[1] // factor, values.shape[0] // factor
    return np.asarray(cv2.resize(values, size, interpolation=cv2.INTER_AREA))


def enlarged(values: Floats, factor: int) -> Floats:
    return np.asarray(cv2.resize(values, None, fx=factor, fy=factor))
