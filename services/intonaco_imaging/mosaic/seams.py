"""Which tiles overlap, and the like places in each two that do."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from intonaco_imaging.registration.following import confirmed, polished
from intonaco_imaging.registration.patches import Overlap, Pairs
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.sliding import slid, spectra
from intonaco_imaging.registration.warps import Warp, moved
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError

_THUMBNAIL_PX = 200
_LEAST_SCORE = 5  # spreads of chance
_LEAST_SHARED = 0.03  # of a tile's area
_TURNS = (0,), (2, -2, 4, -4, 6, -6)


@dataclass(frozen=True)
class Seam:
    first: int
    second: int
    pairs: Pairs  # `base` is in the first tile


def find_seams(
    tiles: Sequence[Pyramid], progress: Callable[[float], None]
) -> tuple[list[Seam], list[Floats]]:
    """The seams, and a rough matrix from each tile's pixels to the first's."""
    thumbnails = _Thumbnails(tiles)
    groups = list(range(len(tiles)))
    places: list[Floats] = [np.eye(3)] * len(tiles)
    seams: dict[tuple[int, int], Seam] = {}
    for first, second, turns in _neighbours_first(len(tiles)):
        if groups[first] == groups[second]:
            continue
        progress(0.6 * len(seams) / len(tiles))
        for guess in thumbnails.guesses(first, second, turns):
            if pairs := _matched(tiles[first], tiles[second], guess):
                seams[first, second] = Seam(first, second, pairs)
                onto_first = cv2.estimateAffinePartial2D(pairs.picture, pairs.base)[0]
                step = np.vstack([onto_first, [0, 0, 1]])
                carry, joining = (
                    places[first] @ step @ np.linalg.inv(places[second]),
                    groups[second],
                )
                for at in np.flatnonzero(np.equal(groups, joining)):
                    groups[at], places[at] = groups[first], carry @ places[at]
                break
    _check_joined(tiles, groups)

    places = [np.linalg.inv(places[0]) @ place for place in places]
    for first, second in combinations(range(len(tiles)), 2):
        guess = np.linalg.inv(places[second]) @ places[first]
        overlap = Overlap.of(tiles[first], tiles[second], guess)
        if (first, second) in seams or not overlap:
            continue
        progress(0.6 + 0.4 * first / len(tiles))
        is_wide = overlap.area > _LEAST_SHARED * tiles[first].size.prod()
        if is_wide and (pairs := _matched(tiles[first], tiles[second], guess)):
            seams[first, second] = Seam(first, second, pairs)
    return list(seams.values()), places


def _neighbours_first(count: int) -> Iterator[tuple[int, int, Sequence[int]]]:
    """Tiles in the order of capture are all joined before most pairs have been tried."""
    for turns in _TURNS:
        for gap in range(1, count):
            yield from ((first, first + gap, turns) for first in range(count - gap))


def _matched(first: Pyramid, second: Pyramid, guess: Floats) -> Pairs | None:
    found = confirmed(first, second, Warp(guess), may_bend=False)
    return polished(first, second, found, may_bend=False).fit.kept if found else None


def _check_joined(tiles: Sequence[Pyramid], groups: list[int]) -> None:
    largest = max(groups, key=groups.count)
    if apart := [tile.name for tile, group in zip(tiles, groups, strict=True) if group != largest]:
        more = f" and {len(apart) - 5} more" if len(apart) > 5 else ""
        raise InputError(
            f"the mosaic failed: {', '.join(apart[:5])}{more} could not be joined to the other "
            "tiles. Tiles must be at one scale and the same way up, and overlap by a tenth or more."
        )


class _Thumbnails:
    """Each tile's detail at even contrast, for a search over all shifts."""

    def __init__(self, tiles: Sequence[Pyramid]) -> None:
        step = float(np.median([tile.side for tile in tiles])) / _THUMBNAIL_PX
        levels = [tile.level(step) for tile in tiles]
        self._details = [_detail(pixels[..., 0]) for pixels, _ in levels]
        self._to_tile = [np.diag([*steps, 1]) for _, steps in levels]

    def guesses(self, first: int, second: int, turns: Sequence[int]) -> list[Floats]:
        """From the first tile's pixels to the second's."""
        ours, theirs = self._details[first], self._details[second]
        shared: Floats = np.outer(
            *(
                np.convolve(np.ones(a), np.ones(b))
                for a, b in zip(ours.shape, theirs.shape, strict=True)
            )
        )
        per_chance = (shared > _LEAST_SHARED * min(ours.size, theirs.size)) / (2 * shared**0.5)
        height, width = theirs.shape
        # Dust on the sensor matches itself at no shift.
        per_chance[height - 3 : height + 2, width - 3 : width + 2] = 0
        scene, found = spectra(np.pad(ours, [(height - 1, 0), (width - 1, 0)]), *shared.shape), []
        for turn in turns:
            turning = cv2.getRotationMatrix2D((width / 2, height / 2), turn, 1)
            pattern = spectra(cv2.warpAffine(theirs, turning, (width, height)), *shared.shape)
            scores = slid(scene, pattern)[: shared.shape[0], : shared.shape[1]]
            _, score, _, (x, y) = cv2.minMaxLoc(scores * per_chance)
            onto_ours = moved(x - width + 1, y - height + 1) @ np.vstack([turning, [0, 0, 1]])
            found.append(
                (score, self._to_tile[second] @ np.linalg.inv(self._to_tile[first] @ onto_ours))
            )
        found.sort(key=lambda it: -it[0])
        return [matrix for score, matrix in found[:2] if score > _LEAST_SCORE]


def _detail(grey: Floats) -> Floats:
    # Not a box filter, whose running sum would carry a NaN across the tile.
    sharp, soft = cv2.GaussianBlur(grey, (3, 3), 0.6), cv2.GaussianBlur(grey, (5, 5), 2)
    detail = cv2.patchNaNs(sharp - soft, 0)
    power = cv2.blur(detail * detail, (9, 9)).clip(0)
    even: Floats = detail / np.sqrt(power + 0.2 * np.median(power) + 1e-20)
    return even / (even.std() + 1e-9)
