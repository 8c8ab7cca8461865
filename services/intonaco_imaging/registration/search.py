"""First guesses: every shift, at each of many scales and turns, of two thumbnails' edges."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from intonaco_imaging.registration.edges import directions
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.sliding import as_pairs, slid, spectra
from intonaco_imaging.registration.warps import moved
from intonaco_io.arrays import Floats

SIDE_PX = 64  # of the thumbnail of the picture that shows less
_SIGNED_WEIGHT = 0.7


class Guess(NamedTuple):
    score: float
    matrix: Floats  # from the base's pixels to the picture's


def _thumbnail(pyramid: Pyramid, step: float, slant: Floats | None) -> tuple[np.ndarray, Floats]:
    """Two fields of edges less their local mean, such as wood grain; and a matrix to full size."""
    pixels, steps = pyramid.level(step)
    to_full = np.diag([*steps, 1])
    if slant is not None:
        size = pixels.shape[1::-1]
        from_unit = moved(size[0] / 2, size[1] / 2, SIDE_PX / 2)
        viewed = from_unit @ slant @ np.linalg.inv(from_unit)
        how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        by_index = moved(-0.5, -0.5) @ viewed @ moved(0.5, 0.5)
        seen = cv2.warpPerspective(pixels, by_index, size, flags=how, borderValue=(np.nan,) * 4)
        pixels, to_full = seen.reshape(pixels.shape), to_full @ viewed
    fields = directions(pixels)[:2]
    for field in fields:
        as_pairs(field)[:] -= cv2.blur(as_pairs(field), (13, 13)) * (field != 0)[..., None]
    return fields, to_full


def guesses(
    base: Pyramid,
    picture: Pyramid,
    extents: Iterable[float],
    degrees: Sequence[int],
    slant: Floats | None = None,
) -> list[Guess]:
    """An extent is the side of what the picture shows over that of the base.

    `slant` is a homography to view the lesser picture through, where it runs from -1 to 1.
    """
    found = []
    patterns = {it: _thumbnail(it, it.side / SIDE_PX, slant) for it in (base, picture)}
    for extent in extents:
        small, large = (picture, base) if extent <= 1 else (base, picture)
        pattern, from_pattern = patterns[small]
        scene, from_scene = _thumbnail(large, large.side / SIDE_PX * min(extent, 1 / extent), None)
        for score, into_scene in _best_places(pattern, scene, degrees):
            matrix = from_scene @ into_scene @ np.linalg.inv(from_pattern)
            found.append(Guess(score, np.linalg.inv(matrix) if extent <= 1 else matrix))
    return found


def _best_places(pattern: np.ndarray, scene: np.ndarray, degrees: Sequence[int]) -> list[Guess]:
    """The pattern's centre lies in the scene. Two places for each turn, since ornament repeats."""
    (height, width), (rows, columns) = pattern.shape[1:], scene.shape[1:]
    reach = int(np.ceil(max(height, width) / 2))
    shape = max(rows, reach) + reach, max(columns, reach) + reach
    scales = np.stack([_per_chance(*fields) for fields in zip(pattern, scene, strict=True)])
    scales[1] *= _SIGNED_WEIGHT
    # Half a turn of the scene stands for half a turn of the pattern, and saves its transform.
    centred = np.pad([scene, scene[:, ::-1, ::-1]], [(0, 0), (0, 0), (reach, 0), (reach, 0)])
    scenes = spectra(centred, *shape)
    half_turn = moved(columns, rows, -1)
    found = []
    turned = np.empty((2, 2 * reach, 2 * reach), np.complex64)
    for degree in sorted({it % 180 for it in degrees}):
        angle = np.radians(degree)
        cos, sin = np.cos(angle), np.sin(angle)
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ moved(-width / 2, -height / 2)
        by_index = moved(reach - 0.5, reach - 0.5) @ turn @ moved(0.5, 0.5)
        for field, target, power in zip(pattern, turned, (2, 1), strict=True):
            cv2.warpAffine(as_pairs(field), by_index[:2], target.shape, as_pairs(target))
            target *= np.complex64(np.exp(1j * power * angle))
        kernel = spectra(turned, *shape)
        for is_over in {it % 360 >= 180 for it in degrees if it % 180 == degree}:
            both = slid(scenes[int(is_over)], kernel)[:, :rows, :columns]
            both *= scales[:, ::-1, ::-1] if is_over else scales
            scores = both[0] + np.abs(both[1])
            for _ in range(2):
                _, score, _, (x, y) = cv2.minMaxLoc(scores)
                matrix = moved(x, y) @ turn
                found.append(Guess(score, half_turn @ matrix if is_over else matrix))
                cv2.circle(scores, (x, y), 5, 0, -1)
    return found


def _per_chance(pattern: np.ndarray, scene: np.ndarray) -> Floats:
    """Chance scores more where the scene has more edges."""
    window = SIDE_PX, SIDE_PX
    energy = cv2.blur(np.abs(scene) ** 2, window, borderType=cv2.BORDER_CONSTANT)
    energy += 0.2 * energy.max()
    return np.asarray((energy * np.vdot(pattern, pattern).real + 1e-9) ** -0.5)
