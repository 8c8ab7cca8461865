"""What people use now: OpenCV's SIFT with RANSAC, and its ECC. Each maps picture to base."""

import sys

import cv2
import numpy as np

from intonaco_imaging.registration.warps import moved

_TO_CORNER = moved(0.5, 0.5)  # OpenCV counts from the first pixel's centre


def sift(base: np.ndarray, picture: np.ndarray) -> np.ndarray | None:
    """Lowe's ratio test, on pictures stretched to their full range, since the cube is dark."""
    finder = cv2.SIFT.create(8000, contrastThreshold=0.02, enable_precise_upscale=True)
    here, ours = finder.detectAndCompute(_grey(base), None)
    there, theirs = finder.detectAndCompute(_grey(picture), None)
    if min(len(here), len(there)) < 4:
        return None
    nearest = cv2.BFMatcher().knnMatch(theirs, ours, k=2)
    good = [first for first, second in nearest if first.distance < 0.8 * second.distance]
    if len(good) < 4:
        return None
    sources = np.array([there[match.queryIdx].pt for match in good]) + 0.5
    targets = np.array([here[match.trainIdx].pt for match in good]) + 0.5
    found: np.ndarray | None = cv2.findHomography(sources, targets, cv2.RANSAC, 3, maxIters=5000)[0]
    return found


def ecc(
    base: np.ndarray, picture: np.ndarray, start: np.ndarray | None = None
) -> np.ndarray | None:
    """Over four scales from the pictures' centres or, given a start, at full size."""
    ours, theirs = _grey(base), _grey(picture)
    spare = (np.array(ours.shape) - theirs.shape) / 2
    matrix = moved(spare[1], spare[0]) if start is None else start
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 60, 1e-5
    for step in (8, 4, 2, 1) if start is None else (1,):
        small, other = (
            cv2.resize(it, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
            for it in (ours, theirs)
        )
        up = moved(0, 0, step) @ _TO_CORNER
        guess = np.linalg.inv(up) @ np.linalg.inv(matrix) @ up
        known = cv2.erode((other > 0).astype(np.uint8), np.ones((7, 7), np.uint8))
        model = cv2.MOTION_AFFINE if step == 8 else cv2.MOTION_HOMOGRAPHY
        guess = (guess / guess[2, 2]).astype(np.float32)
        try:
            _, found = cv2.findTransformECC(
                small, other, guess[: 2 if step == 8 else 3], model, until, known, 3
            )
        except cv2.error:
            return None
        guess[: len(found)] = found
        matrix = up @ np.linalg.inv(guess) @ np.linalg.inv(up)
    return matrix


def _grey(pixels: np.ndarray) -> np.ndarray:
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return cv2.convertScaleAbs(grey, alpha=255 / max(1, np.percentile(grey[::5, ::5], 99.9)))


def _script(picture_path: str, base_path: str, out_path: str) -> None:
    """The whole job as a quick script does it: SIFT on copies of 2,000 pixels at most."""
    pictures = [
        np.asarray(cv2.imread(it, cv2.IMREAD_UNCHANGED)) for it in (base_path, picture_path)
    ]
    shrink = min(1, 2000 / max(pictures[0].shape))
    smalls = (
        cv2.resize(it, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) for it in pictures
    )
    if (found := sift(*smalls)) is None:
        sys.exit("SIFT found nothing")
    up = np.linalg.inv(_TO_CORNER) @ moved(0, 0, 1 / shrink)
    size = pictures[0].shape[1::-1]
    aligned = cv2.warpPerspective(
        pictures[1], up @ found @ np.linalg.inv(up), size, None, cv2.INTER_CUBIC
    )
    cv2.imwrite(out_path, aligned)


if __name__ == "__main__":
    _script(*sys.argv[1:])
