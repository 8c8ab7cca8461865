"""A picture's file, decoded once into upright pixels."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyvips

from intonaco_io.errors import InputError
from intonaco_io.frames import take_frame
from intonaco_io.picture_formats import loaded
from intonaco_io.pixel_store import WORKING_SIDE_PX, PixelStore, tiles
from intonaco_io.tones import COLOUR_BANDS, Space, Tones, tones_of

HYPOTHESIS = "Virtual reconstruction: a hypothesis, not a record of the painting."
TIFF_DESCRIPTION, PNG_DESCRIPTION = "image-description", "png-comment-0-Description"
_STRIP_BYTES = 2**17  # libvips keeps hundreds of buffers of the size that is asked for
# libjpeg only warns of lost pixels, but also of these slips in headers, which phones make.
_HEADER_SLIPS = re.compile(
    "Invalid SOS parameters|unknown JFIF revision|extraneous bytes before marker 0x(?!d[0-79])"
)


def decode(
    path: Path, name: str, scratch: Path, fail_on: str = "warning"
) -> tuple[PixelStore, Tones, list[str]]:
    """The pixels, what they mean, and what was assumed."""
    pyvips.vips_lib.vips_error_clear()  # an earlier file's warning would pass for the cause
    try:
        # In the main thread, Ctrl-C would land in a callback of libvips and pass for damage.
        with loaded(path, name, fail_on) as image, ThreadPoolExecutor(1) as thread:
            return thread.submit(_decoded, image, name, scratch).result()
    except pyvips.Error as error:
        causes = [line.rpartition(": ")[2] for line in error.detail.strip().split("\n")]
        cause = min(causes, key=lambda line: bool(_HEADER_SLIPS.search(line)))
        if fail_on == "warning" and _HEADER_SLIPS.search(cause):
            store, tones, notes = decode(path, name, scratch, fail_on="error")
            return store, tones, [*notes, f"is irregular, so check that it looks right ({cause})"]
        raise InputError(
            f"{name}: not a whole picture; it is cut short or damaged ({cause or 'bad pixel data'})"
        ) from error


def value_range(colours: np.ndarray) -> tuple[float, float]:
    """From zero at least, and over the finite values only."""
    if colours.dtype.kind == "f":
        colours = colours[np.isfinite(colours)]
    return float(colours.min(initial=0)), float(colours.max(initial=0))


def _decoded(image: pyvips.Image, name: str, scratch: Path) -> tuple[PixelStore, Tones, list[str]]:
    orientation = image.get("orientation") if image.get_typeof("orientation") else 1
    profile = image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else None
    notes = []
    if image.interpretation in ("lab", "labs"):
        image, profile = _srgb_of_lab(image), None
        notes.append("is in Lab, and is converted to 16-bit sRGB")
    space: Space = (
        "CMYK" if image.interpretation == "cmyk" else "grey" if image.bands < 3 else "RGB"
    )
    _require_room(image, name, scratch, copies=1 if orientation == 1 else 2)
    store, lowest, highest = _stored(image, COLOUR_BANDS[space], scratch)
    tones, assumptions = tones_of(space, store.dtype, lowest, highest, profile)
    store = _upright(store, orientation)
    store.px_per_mm = (image.yres, image.xres) if orientation > 4 else (image.xres, image.yres)
    store_size = store.width, store.height
    for field in {TIFF_DESCRIPTION, PNG_DESCRIPTION}.intersection(image.get_fields()):
        with suppress(UnicodeDecodeError):  # another program's, in its own encoding
            store.frame, description, faults = take_frame(image.get(field), *store_size)
            notes += faults
            if description.startswith(HYPOTHESIS):
                store.reconstruction = description.removeprefix(HYPOTHESIS).strip()[:4000]
                notes.append("is a reconstruction itself, so not all of it is the painting")
    return store, tones, notes + assumptions


def _dtype(image: pyvips.Image) -> np.dtype:
    return np.dtype(str(pyvips.vimage.FORMAT_TO_TYPESTR[image.format]))


def _require_room(image: pyvips.Image, name: str, scratch: Path, copies: int) -> None:
    needed = copies * image.width * image.height * image.bands * _dtype(image).itemsize
    free = shutil.disk_usage(scratch).free
    if needed > free:
        raise InputError(
            f"{name}: needs {needed / 1e9:.1f} GB of temporary space, and {free / 1e9:.1f} is free"
        )


def _stored(
    image: pyvips.Image, colour_bands: int, scratch: Path
) -> tuple[PixelStore, float, float]:
    """The pixels, and the lowest and highest of their colour samples."""
    store = PixelStore(image.width, image.height, image.bands, _dtype(image), scratch)
    region = pyvips.Region.new(image)
    step = max(1, _STRIP_BYTES * image.height // store.size_bytes)
    lowest = highest = 0.0
    for top in range(0, image.height, step):
        fetched = region.fetch(0, top, image.width, min(step, image.height - top))
        strip = np.frombuffer(fetched, store.dtype).reshape(-1, image.width, image.bands)
        store.write(0, top, strip)
        if store.dtype != np.uint8:
            low, high = value_range(strip[..., :colour_bands])
            lowest, highest = min(lowest, low), max(highest, high)
    return store, lowest, highest


def _srgb_of_lab(image: pyvips.Image) -> pyvips.Image:
    """Through ICC, whose Lab is relative to D50 like TIFF's; libvips' own is relative to D65."""
    return image.colourspace("lab").icc_export(output_profile="srgb", depth=16)


def _upright(store: PixelStore, orientation: int) -> PixelStore:
    """EXIF's eight orientations are a transposition or none, followed by flips."""
    if orientation == 1:
        return store
    transposed = orientation > 4
    width, height = (store.height, store.width) if transposed else (store.width, store.height)
    upright = PixelStore(width, height, store.bands, store.dtype, store.scratch)
    # With a pixel as one item, numpy moves it in one step.
    pixel = np.dtype((np.void, store.bands * store.dtype.itemsize))
    for tile in tiles(store.width, store.height, WORKING_SIDE_PX):
        left, top, pixels = tile.left, tile.top, store.read(*tile).view(pixel)[..., 0]
        if transposed:
            left, top, pixels = top, left, pixels.T
        if orientation in (2, 3, 6, 7):
            left, pixels = width - left - pixels.shape[1], pixels[:, ::-1]
        if orientation in (3, 4, 7, 8):
            top, pixels = height - top - pixels.shape[0], pixels[::-1]
        upright.write(left, top, pixels.copy()[..., None].view(store.dtype))
    return upright
