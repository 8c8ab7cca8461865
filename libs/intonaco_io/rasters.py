"""Pictures of any size, read by windows. docs/pictures.md says what is read, and how."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image

from intonaco_io.arrays import Flags
from intonaco_io.decoding import HYPOTHESIS, PNG_DESCRIPTION, TIFF_DESCRIPTION, decode, value_range
from intonaco_io.errors import InputError
from intonaco_io.frames import Frame
from intonaco_io.pixel_store import WORKING_SIDE_PX, PixelStore, tiles
from intonaco_io.tones import COLOUR_BANDS, Space, Tones, full_scale, rescaled, tones_of

_MOST_DEFLATED_BYTES = 50_000_000  # of 16 bits, whose noise takes seconds to shrink by little
_BIGTIFF_FROM_BYTES = 4_000_000_000  # short of 2³², since compression can also enlarge


def open_picture(path: Path, name: str, scratch: Path) -> Picture:
    """Decodes all of the file, so a fault anywhere in it shows here. `name` is for messages."""
    store, tones, notes = decode(path, name, scratch)
    return Picture(name, store, tones, [f"{name}: {note}" for note in notes])


class Picture:
    """An upright picture. Past its edges it is mirrored, like `np.pad`'s "symmetric".

    `notes` tells the user what was assumed in reading it.
    """

    def __init__(
        self, name: str, store: PixelStore, tones: Tones, notes: Sequence[str] = ()
    ) -> None:
        self.name, self.notes = name, list(notes)
        self.width, self.height = store.width, store.height
        self.is_grey = tones.space == "grey"
        self.has_alpha = store.bands > COLOUR_BANDS[tones.space]
        self.bit_depth = 8 * store.dtype.itemsize
        self._fits_png = tones.space != "CMYK" and store.dtype in (np.uint8, np.uint16)
        self.tones, self.frame = tones, store.frame
        self.bands, self.dtype = store.bands, store.dtype
        self._store = store
        self._shrunk: dict[int, Picture] = {}

    @classmethod
    def from_array(cls, array: np.ndarray, name: str) -> Picture:
        """From grey or sRGB, perhaps with alpha: uint8, uint16, or floats from 0 to 1."""
        store = PixelStore.from_array(array * np.uint8(255) if array.dtype == bool else array)
        space: Space = "grey" if store.bands < 3 else "RGB"
        colours = np.atleast_3d(array)[..., : COLOUR_BANDS[space]]
        return cls(name, store, tones_of(space, store.dtype, *value_range(colours), None)[0])

    def blank(self, width: int, height: int, frame: Frame | None, bands: int = 0) -> Picture:
        """Zeros, of this picture's type and tones, to be filled by `write_samples`."""
        own = self._store
        store = PixelStore(width, height, bands or own.bands, own.dtype, own.scratch)
        store.frame, store.reconstruction = frame, own.reconstruction
        return Picture(self.name, store, self.tones)

    def blank_layer(self, bands: int = 1, dtype: type[np.generic] = np.uint16) -> Picture:
        """Zeros, of this picture's size and frame: grey or sRGB, perhaps with alpha."""
        store = PixelStore(self.width, self.height, bands, dtype, self._store.scratch)
        store.frame, store.reconstruction = self.frame, self._store.reconstruction
        return Picture(
            self.name, store, Tones("grey" if bands < 3 else "RGB", 0, full_scale(dtype))
        )

    def samples(self, left: int, top: int, width: int, height: int) -> np.ndarray:
        """(height, width, bands) as stored: the file's own type, colour space and alpha."""
        if 0 <= left <= self.width - width and 0 <= top <= self.height - height:
            return self._store.read(left, top, width, height)
        columns, rows = _mirrored(left, width, self.width), _mirrored(top, height, self.height)
        left, top = int(columns.min()), int(rows.min())
        columns, rows = columns - left, rows - top
        pixels = self._store.read(left, top, int(columns.max()) + 1, int(rows.max()) + 1)
        return np.asarray(pixels.take(rows, axis=0).take(columns, axis=1))

    def rgb(self, left: int, top: int, width: int, height: int) -> np.ndarray:
        """(height, width, 3) uint8 sRGB. Alpha is not applied."""
        return self.tones.srgb(self.samples(left, top, width, height), np.uint8)

    def rgb_floats(self, left: int, top: int, width: int, height: int) -> np.ndarray:
        """(height, width, 3) float32 sRGB from 0 to 1, with 16 bits of precision."""
        return self.tones.srgb(self.samples(left, top, width, height), np.float32)

    def greys(self, left: int, top: int, width: int, height: int) -> np.ndarray:
        """(height, width) float32 from 0 to 1: the band, or the mean of three, not managed."""
        samples, tones = self.samples(left, top, width, height), self.tones
        if self.is_grey:
            return rescaled(samples[..., 0], tones.black, tones.white, np.float32)
        red, green, blue = tones.plain(samples, np.float32).transpose(2, 0, 1)
        return np.asarray((red + green + blue) / 3)

    def rgba(self, left: int, top: int, width: int, height: int) -> np.ndarray:
        """(height, width, 4) uint8 with straight alpha and no colour management."""
        samples = self.samples(left, top, width, height)
        return np.dstack([self.tones.plain(samples, np.uint8), self._alpha(samples)])

    def opaque(self, left: int, top: int, width: int, height: int) -> Flags:
        """(height, width), False where the picture is fully transparent."""
        if not self.has_alpha:
            return np.ones((height, width), bool)
        return self.samples(left, top, width, height)[..., -1] > 0

    def shrunk(self, factor: int) -> Picture:
        """A pixel for each block of `factor`² pixels: their mean, weighted by alpha."""
        if factor == 1:
            return self
        if factor not in self._shrunk:
            self._shrunk[factor] = Picture(self.name, self._means(factor), self.tones, self.notes)
        return self._shrunk[factor]

    def preview(self, longest_side: int) -> np.ndarray:
        """All of the picture as uint8 sRGB, with white behind it. It is never enlarged."""
        reduction = max(1, max(self.width, self.height) / longest_side)
        factor = min(int(reduction), WORKING_SIDE_PX)
        small = self.shrunk(factor)
        sheet = Image.new("RGB", (small.width, small.height), "white")
        for tile in tiles(small.width, small.height, WORKING_SIDE_PX):
            alpha = Image.fromarray(small._alpha(small.samples(*tile))) if self.has_alpha else None
            sheet.paste(Image.fromarray(small.rgb(*tile)), (tile.left, tile.top), alpha)
        size = max(1, round(self.width / reduction)), max(1, round(self.height / reduction))
        covered = 0, 0, self.width / factor, self.height / factor
        return np.array(sheet.resize(size, Image.Resampling.BICUBIC, covered))

    def leave_memory(self) -> None:
        """Keep even a small picture in a scratch file, since it is one of many."""
        self._store.leave_memory()

    def write_samples(self, left: int, top: int, samples: np.ndarray) -> None:
        """Replaces a window, as `samples` gave it, in this copy; the file stays as it is."""
        self._store.write(left, top, samples)
        self._shrunk.clear()

    @property
    def lossless_suffix(self) -> str:
        """What a changed copy is saved as."""
        is_tiff = Path(self.name).suffix.lower() in (".tif", ".tiff", ".btf")
        return ".tif" if is_tiff or not self._fits_png else ".png"

    def save(self, path: Path, description: str = "") -> None:
        """As PNG if `path` says so, else as TIFF: upright, with its samples and its profile."""
        if self._store.reconstruction:
            if not description.startswith(HYPOTHESIS):
                description = f"{HYPOTHESIS} {description}".strip()
            description += f" Its input was a reconstruction too: {self._store.reconstruction}"
        across, down = self._store.px_per_mm
        if self.frame:
            across = down = 1 / self.frame.pixel_mm
            description = f"{description} {self.frame.words(self.width, self.height)}".strip()
        image = self.tones.tagged(self._store.as_vips()).copy(xres=across, yres=down)
        if path.suffix.lower() != ".png":
            if description:
                image.set_type(pyvips.GValue.gstr_type, TIFF_DESCRIPTION, description)
            bigtiff = self._store.size_bytes >= _BIGTIFF_FROM_BYTES
            is_noisy = self.dtype == np.uint16 and self._store.size_bytes > _MOST_DEFLATED_BYTES
            compression = "none" if is_noisy else "deflate"
            image.tiffsave(bytes(path), compression=compression, level=1, bigtiff=bigtiff)
        elif not self._fits_png:
            raise InputError(f"{self.name}: a PNG cannot hold its samples; save it as TIFF")
        else:
            if description:
                image.set_type(pyvips.GValue.gstr_type, PNG_DESCRIPTION, description)
            image.pngsave(bytes(path), compression=1, filter="sub")

    def _alpha(self, samples: np.ndarray) -> np.ndarray:
        if not self.has_alpha:
            return np.full(samples.shape[:2], 255, np.uint8)
        return rescaled(samples[..., -1], 0, full_scale(samples.dtype), np.uint8)

    def _means(self, factor: int) -> PixelStore:
        store = self._store
        width, height = -(-self.width // factor), -(-self.height // factor)
        small = PixelStore(width, height, store.bands, store.dtype, store.scratch)
        for left, top, means in store.blocks(factor, np.add, self._weighted):
            if self.has_alpha:
                colour, alpha = means[..., :-1], means[..., -1:]
                colour /= alpha.clip(np.finfo(np.float32).tiny)
            means = means if store.dtype.kind == "f" else np.rint(means, out=means)
            small.write(left, top, means.astype(store.dtype))
        return small

    def _weighted(self, samples: np.ndarray) -> np.ndarray:
        if samples.dtype.kind == "f":
            black, white = self.tones.black, self.tones.white
            samples = np.nan_to_num(samples, nan=black, neginf=black, posinf=white)
        if self.has_alpha:
            samples = samples.astype(np.float32)
            samples[..., :-1] *= samples[..., -1:]
        return samples


def _mirrored(start: int, count: int, size: int) -> np.ndarray:
    places = np.arange(start, start + count) % (2 * size)
    return np.minimum(places, 2 * size - 1 - places)
