"""Simulated cubes of any size, painted with known spectra."""

from math import isqrt
from pathlib import Path

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_io.cube_headers import AXES, DATA_TYPES

WAVELENGTHS_NM = np.linspace(405.37, 995.83, 186)  # a HySpex VNIR-1800's bands
_STRIP_PX = 1 << 15
_PATCH_PX = 16
_WHOLE_SCALE = 10_000


def side_px(size_bytes: float, dtype: str = "f4") -> int:
    """The side of a square cube of about that size."""
    return isqrt(int(size_bytes) // len(WAVELENGTHS_NM) // np.dtype(dtype).itemsize)


def write_painted_cube(
    header_path: Path,
    spectra: Floats,
    width: int,
    height: int,
    *,
    interleave: str = "bil",
    dtype: str = "f4",
    noise: float = 0.005,
    shading: float = 0.1,
    seed: int = 0,
) -> Indices:
    """An ENVI cube of square patches of the (paint, band) `spectra`, on `WAVELENGTHS_NM`.

    Its data goes beside the header as `.img`. The light varies by up to `shading` either way, and
    `noise` is a standard deviation of reflectance. Returns each pixel's paint, as (row, column).
    """
    rng, bands = np.random.default_rng(seed), len(WAVELENGTHS_NM)
    patches = rng.integers(len(spectra), size=(-(-height // _PATCH_PX), -(-width // _PATCH_PX)))
    truth = patches.astype(np.int16).repeat(_PATCH_PX, 0).repeat(_PATCH_PX, 1)[:height, :width]
    scale = 1 if dtype.startswith("f") else _WHOLE_SCALE
    code = next(code for code, it in DATA_TYPES.items() if it == dtype)
    header_path.write_text(
        f"ENVI\ndescription = {{simulated}}\nsamples = {width}\nlines = {height}\nbands = {bands}\n"
        f"header offset = 0\ndata type = {code}\ninterleave = {interleave}\nbyte order = 0\n"
        f"reflectance scale factor = {scale}\nwavelength units = nm\n"
        f"wavelength = {{{', '.join(f'{nm:.3f}' for nm in WAVELENGTHS_NM)}}}\n"
    )
    rows = max(1, _STRIP_PX // width)
    # Drawing noise is slower than writing it, so each strip takes its own stretch of one supply.
    supply = rng.standard_normal(2 * rows * width * bands, np.float32) * np.float32(noise * scale)
    paints = np.asarray(spectra * scale, np.float32)
    with header_path.with_suffix(".img").open("wb") as file:
        for top in range(0, height, rows):
            values = paints[truth[top : top + rows]]
            down, across = np.ogrid[top : top + len(values), :width]
            light = 1 + shading * np.sin(across / 37) * np.cos(down / 53)
            values *= light[..., np.newaxis].astype(np.float32)
            start = rng.integers(len(supply) // 2)
            values += supply[start : start + values.size].reshape(values.shape)
            values = values if scale == 1 else values.round().clip(0)
            stored = np.ascontiguousarray(values.transpose(AXES[interleave]), f"<{dtype}")
            if interleave != "bsq":
                file.write(stored.data)
                continue
            for band, plane in enumerate(stored):
                file.seek((band * height + top) * width * stored.itemsize)
                file.write(plane.data)
    return truth
