"""A first guess from SIFT, for what thumbnails miss: small details and steep perspective."""

import cv2
import numpy as np

from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.search import Guess
from intonaco_io.arrays import Floats

_SIDE_PX, _MOST_KEYPOINTS, _LEAST_PAIRS = 1100, 5000, 7


def keypoint_guesses(base: Pyramid, picture: Pyramid) -> list[Guess]:
    (here, ours), (there, theirs) = _keypoints(base), _keypoints(picture)
    if min(len(here), len(there)) < _LEAST_PAIRS:
        return []
    likeness = ours @ theirs.T
    nearest = likeness.argmax(axis=1)
    rows = np.arange(len(here))
    best = likeness[rows, nearest]
    is_mutual = best >= likeness.max(axis=0)[nearest]
    likeness[rows, nearest] = 0
    is_clear = is_mutual & (1 - best < 0.8 * (1 - likeness.max(axis=1)))
    if is_clear.sum() < _LEAST_PAIRS:
        return []
    near_px = 3 * max(1, picture.side / _SIDE_PX)
    pairs = here[is_clear], there[nearest[is_clear]]
    matrix, agree = cv2.findHomography(*pairs, cv2.USAC_MAGSAC, near_px, maxIters=20_000)
    return (
        [] if matrix is None or agree.sum() < _LEAST_PAIRS else [Guess(float(agree.sum()), matrix)]
    )


def _keypoints(pyramid: Pyramid) -> tuple[Floats, Floats]:
    """Their places, and their descriptors as RootSIFT, which have unit length."""
    pixels, steps = pyramid.level(pyramid.side / _SIDE_PX)
    grey = pixels[..., 0]
    is_known = np.isfinite(grey)
    if not is_known.any():
        return np.empty((0, 2)), np.empty((0, 128))
    dark, middle, light = np.percentile(grey[is_known][::7], [0.5, 50, 99.5]).tolist()
    levels = (np.where(is_known, grey, middle) - dark) * (255 / max(light - dark, 1e-9))
    sift = cv2.SIFT.create(_MOST_KEYPOINTS, contrastThreshold=0.01, enable_precise_upscale=True)
    found, descriptors = sift.detectAndCompute(levels.clip(0, 255).astype(np.uint8), None)
    if not found:
        return np.empty((0, 2)), np.empty((0, 128))
    places = np.array([keypoint.pt for keypoint in found]) + 0.5
    return places * steps, np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
