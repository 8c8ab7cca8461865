"""The radiograph and its photographs, read as the radiograph lies."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from intonaco_imaging.separation.bands import filled
from intonaco_io.arrays import Flags, Floats
from intonaco_io.coverage import Coverage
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

    @property
    def greys(self) -> Floats:
        """Of a photograph."""
        return np.asarray(cv2.cvtColor(self.values, cv2.COLOR_RGB2GRAY))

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
    flip: Flip = "none"  # what was done to the user's picture

    @classmethod
    def of(cls, picture: Picture, *, is_photograph: bool) -> View:
        return cls(picture, Coverage(picture), is_photograph)

    @property
    def factor(self) -> int:
        """How many pixels lie along one of the overview's."""
        return int(np.ceil((self.picture.width * self.picture.height / _OVERVIEW_AREA_PX) ** 0.5))

    def flipped(self, flip: Flip) -> View:
        """A copy of a photograph that is not yet flipped."""
        picture, axes = self.picture, AXES[flip]
        if not axes:
            return self
        copy = picture.blank(picture.width, picture.height, None)
        for tile in tiles(picture.width, picture.height, _READING_PX):
            left = picture.width - tile.left - tile.width if 1 in axes else tile.left
            top = picture.height - tile.top - tile.height if 0 in axes else tile.top
            copy.write_samples(left, top, np.flip(picture.samples(*tile), axes))
        return View(copy, Coverage(copy), self.is_photograph, flip)

    def read(self, window: Window) -> tuple[Floats, Flags]:
        """The values, and where they are known. The window may pass the picture's edges."""
        read = self.picture.rgb_floats if self.is_photograph else self.picture.greys
        return read(*window), self.coverage.known(*window)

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
