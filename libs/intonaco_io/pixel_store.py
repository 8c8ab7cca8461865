"""Pixels that are read and written by windows: in memory when few, else in a scratch file."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from io import FileIO
from pathlib import Path
from typing import NamedTuple, Self, cast

import numpy as np
import pyvips
import tifffile
from numpy.typing import DTypeLike

from intonaco_io.frames import Frame

MOST_BYTES_IN_MEMORY = 16 * 2**20
WORKING_SIDE_PX = 1024

# The cache is keyed by file name, so it could return a file's former pixels.
pyvips.cache_set_max(0)


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def grown(self, margin: int) -> Window:
        left, top, width, height = self
        return Window(left - margin, top - margin, width + 2 * margin, height + 2 * margin)

    def within(self, width: int, height: int) -> Window:
        """The part that lies in a picture of this size."""
        left, top = max(self.left, 0), max(self.top, 0)
        right, bottom = min(self.left + self.width, width), min(self.top + self.height, height)
        return Window(left, top, right - left, bottom - top)

    def slices_in(self, around: Window) -> tuple[slice, slice]:
        """Where it lies in the array of a larger window."""
        row, column = self.top - around.top, self.left - around.left
        return slice(row, row + self.height), slice(column, column + self.width)


def tiles(width: int, height: int, side: int) -> list[Window]:
    """Windows that cover the area once, in row order; the last of each row and column is cut."""
    return [
        Window(left, top, min(side, width - left), min(side, height - top))
        for top in range(0, height, side)
        for left in range(0, width, side)
    ]


class PixelStore:
    """An array of (height, width, bands) zeros. Windows must lie inside it. Threads may share it.

    The file is never mapped, since mapped pages count as resident memory. It is an uncompressed
    TIFF, which libvips streams, whereas it would map a raw file.
    """

    def __init__(
        self, width: int, height: int, bands: int, dtype: DTypeLike, scratch: Path | None
    ) -> None:
        self.width, self.height, self.bands, self.dtype = width, height, bands, np.dtype(dtype)
        self.scratch = scratch
        self.px_per_mm = 1.0, 1.0  # as its file states, which need not be true of the painting
        self.frame: Frame | None = None  # if its file says that it is true to scale
        self.reconstruction = ""  # how it was made, if its file says that it is one
        self.size_bytes = width * height * bands * self.dtype.itemsize
        self._array: np.ndarray | None = None
        if scratch is None or self.size_bytes <= MOST_BYTES_IN_MEMORY:
            self._array = np.zeros((height, width, bands), dtype)
        else:
            self._open_file()

    def leave_memory(self) -> None:
        """For one of many. Not while another thread uses it."""
        if self.scratch is not None and (pixels := self._array) is not None:
            self._open_file()
            self._array = None
            self.write(0, 0, pixels)

    def _open_file(self) -> None:
        width, height, bands, dtype = self.width, self.height, self.bands, self.dtype
        descriptor, self._path = tempfile.mkstemp(".pixels", dir=self.scratch)
        self._file = FileIO(descriptor, "r+")
        weakref.finalize(self, _discard, self._file, self._path)
        extent = tifffile.imwrite(
            self._path,
            shape=(height, width, bands) if bands > 1 else (height, width),
            dtype=dtype,
            photometric="minisblack",
            planarconfig="contig" if bands > 1 else None,
            rowsperstrip=8,
            bigtiff=True,
            metadata=None,
            returnoffset=True,
        )
        self._offset, _ = cast(tuple[int, int], extent)
        self._lock = threading.Lock()

    @classmethod
    def from_array(cls, array: np.ndarray) -> Self:
        height, width, bands = np.atleast_3d(array).shape
        store = cls(width, height, bands, array.dtype, None)
        store.write(0, 0, array)
        return store

    def read(self, left: int, top: int, width: int, height: int) -> np.ndarray:
        if self._array is not None:
            return self._array[top : top + height, left : left + width].copy()
        pixels = np.empty((height, width, self.bands), self.dtype)
        with self._lock:
            for run in self._runs(left, top, pixels):
                while run and (count := self._file.readinto(run)):  # at most 2 GB a call
                    run = run[count:]
        return pixels

    def write(self, left: int, top: int, pixels: np.ndarray) -> None:
        pixels = np.atleast_3d(pixels)
        height, width, bands = pixels.shape
        if (bands, pixels.dtype) != (self.bands, self.dtype):
            raise ValueError(f"{bands} bands of {pixels.dtype}, not {self.bands} of {self.dtype}")
        if not (0 <= left <= self.width - width and 0 <= top <= self.height - height):
            raise ValueError(f"{Window(left, top, width, height)} reaches outside")
        if self._array is not None:
            self._array[top : top + height, left : left + width] = pixels
            return
        with self._lock:
            for run in self._runs(left, top, np.ascontiguousarray(pixels)):
                while run:  # a filling disk takes a part, and raises at the next write
                    run = run[self._file.write(run) :]

    def blocks(
        self,
        factor: int,
        combine: np.ufunc,
        prepare: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> Iterator[tuple[int, int, np.ndarray]]:
        """(left, top, float32 pixels) of a copy in which each `factor`² block is one pixel.

        `np.add` gives each block's mean, `np.maximum` its maximum. Blocks at the edges are cut.
        """
        if factor < 1:
            raise ValueError(f"cannot shrink by {factor}")
        for tile in tiles(self.width, self.height, max(1, WORKING_SIDE_PX // factor) * factor):
            rows = _combined_rows(prepare(self.read(*tile)), factor, combine)
            # With the bands first, numpy's inner loop is long.
            pixels = _combined_rows(rows.transpose(1, 2, 0), factor, combine).transpose(2, 0, 1)
            yield tile.left // factor, tile.top // factor, pixels

    def as_vips(self) -> pyvips.Image:
        """For streaming into a file; valid while the store lives."""
        if self._array is None:
            return pyvips.Image.tiffload(self._path, access="sequential")
        band_format = pyvips.vimage.TYPESTR_TO_FORMAT[self.dtype.str]
        return pyvips.Image.new_from_memory(
            self._array.data, self.width, self.height, self.bands, band_format
        )

    def _runs(self, left: int, top: int, pixels: np.ndarray) -> Iterator[memoryview]:
        """The bytes of each row, or of all whole rows, with the file positioned at their place."""
        pixel_bytes = self.bands * self.dtype.itemsize
        runs = pixels[None] if pixels.shape[1] == self.width and pixels.size else pixels
        for row, run in enumerate(runs, top):
            self._file.seek(self._offset + (row * self.width + left) * pixel_bytes)
            yield run.data.cast("B")


def _combined_rows(pixels: np.ndarray, factor: int, combine: np.ufunc) -> np.ndarray:
    combined = pixels[::factor].astype(np.float32, order="C")
    for offset in range(1, min(factor, len(pixels))):
        rows = pixels[offset::factor]
        combine(combined[: len(rows)], rows, out=combined[: len(rows)])
    if combine is np.add:
        combined[:-1] /= factor
        combined[-1] /= len(pixels) - (len(combined) - 1) * factor
    return combined


def _discard(file: FileIO, path: str) -> None:
    file.close()
    Path(path).unlink(missing_ok=True)
