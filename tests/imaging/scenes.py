"""Small made-up paintings, and views of them through known homographies."""

import cv2
import numpy as np

from benchmarks.radiographs import noise
from intonaco_imaging.registration.warps import moved


def painting(seed, width=260, height=220):
    """sRGB floats: patches of flat paint with sharp edges, under a little grain."""
    rng = np.random.default_rng(seed)
    fields = np.stack([noise((height, width), 7, 7, rng) for _ in range(6)])
    rgb = rng.uniform(0.2, 0.8, (6, 3))[fields.argmax(axis=0)]
    rgb += 0.02 * noise((height, width), 1.5, 1.5, rng)[..., None]
    return cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), 0.8)


def other_light(rgb):
    """A grey that no curve makes of the painting's own grey."""
    return 0.5 + 0.9 * (rgb[..., 0] - rgb[..., 1]) * (1.2 - rgb[..., 2])


def viewed(pixels, to_pixels, width, height):
    """`to_pixels` leads from the view to `pixels`, both counted from their corner."""
    by_index = moved(-0.5, -0.5) @ to_pixels @ moved(0.5, 0.5)
    how = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(pixels, by_index, (width, height), None, how, cv2.BORDER_REPLICATE)


def saved(path, pixels, depth=np.uint8):
    levels = (pixels.clip(0.01, 1) * np.iinfo(depth).max).round().astype(depth)
    cv2.imwrite(str(path), levels[..., ::-1] if levels.ndim == 3 else levels)
    return path


def read(path):
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return pixels[..., ::-1] if pixels.ndim == 3 else pixels
