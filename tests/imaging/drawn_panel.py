"""A small painting whose infrared follows from its colours, over a known drawing."""

from functools import cache

import cv2
import numpy as np
from PIL import Image

WAVELENGTHS_NM = np.array([450, 550, 650, 900, 1200, 1500])


@cache
def panel(side=128, darkening=0.15):
    """Reflectance in six bands, and where it is drawn. No linear fit gives its infrared."""
    rng = np.random.default_rng(0)
    fields = cv2.GaussianBlur(rng.standard_normal((side, side, 3), np.float32), (0, 0), 3)
    visible = 0.4 + 0.3 * np.tanh(fields / fields.std())
    blue, green, red = visible.transpose(2, 0, 1)
    infrared = 0.3 + 0.8 * np.abs(red - green) + 0.2 * blue
    drawn = np.zeros((side, side), np.uint8)
    cv2.circle(drawn, (side // 2, side // 2), side // 3, 1, 2)
    cv2.line(drawn, (5, side - 20), (side - 5, 10), 1, 2)
    bands = [infrared * (1 - darkening * share * drawn) for share in (0.5, 1, 1)]
    return np.dstack([visible, *bands]) + rng.normal(0, 0.003, (side, side, 6)), drawn > 0


def deep(shares):
    return np.rint(shares.clip(0, 1) * 65535).astype(np.uint16)


def write_envi(path, cube, wavelengths=WAVELENGTHS_NM):
    cube.astype("<f4").tofile(path.with_suffix(".img"))
    height, width, bands = cube.shape
    path.write_text(
        f"ENVI\nsamples = {width}\nlines = {height}\nbands = {bands}\ndata type = 4\n"
        f"interleave = bip\nbyte order = 0\nwavelength = {{{', '.join(map(str, wavelengths))}}}\n"
    )
    return path


def write_pair(folder, cube):
    photograph, reflectogram = folder / "photograph.png", folder / "reflectogram.png"
    Image.fromarray(np.rint(255 * cube[..., 2::-1] ** 0.5).astype(np.uint8)).save(photograph)
    cv2.imwrite(reflectogram, deep(cube[..., 4]))
    return photograph, reflectogram


def read(path):
    pixels = cv2.imread(path, cv2.IMREAD_UNCHANGED)
    return pixels[..., ::-1] if pixels.ndim == 3 else pixels
