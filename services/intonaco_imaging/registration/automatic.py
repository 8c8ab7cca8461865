"""Finding the warp with no help."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from intonaco_imaging.registration.following import Alignment, confirmed, measured
from intonaco_imaging.registration.keypoints import keypoint_guesses
from intonaco_imaging.registration.patches import Overlap
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.search import Guess, guesses
from intonaco_imaging.registration.warps import Warp
from intonaco_io.arrays import Floats

_EXTENT_STEP, _TURN_STEP = 1.09, 6
_NEAR_EXTENTS = _EXTENT_STEP ** np.arange(-6, 7)
_FAR_EXTENTS = _EXTENT_STEP ** np.array([*range(-18, -6), *range(7, 19)])
_MOST_SCREENED, _SCREENING_SIDE_PX = 150, 180
_UPRIGHT = [348, 354, 0, 6, 12]
_SQUARE = [(turn + quarter) % 360 for turn in _UPRIGHT for quarter in (0, 90, 180, 270)]


def _rounds(base: Pyramid, picture: Pyramid) -> Iterator[tuple[list[Guess], int]]:
    """Guesses, and how many of them to try. The likelier and cheaper come first."""
    upright = guesses(base, picture, _NEAR_EXTENTS, _UPRIGHT)
    yield upright, 2
    turns = [it for it in range(0, 360, _TURN_STEP) if it not in _UPRIGHT]
    near = upright + guesses(base, picture, _NEAR_EXTENTS, turns)
    yield near, 12
    yield keypoint_guesses(base, picture), 1
    yield guesses(base, picture, _FAR_EXTENTS, _SQUARE), 8
    yield guesses(base, picture, _NEAR_EXTENTS, _SQUARE, np.diag([-1, 1, 1])), 6
    leaning = [it % 360 for it in range(-30, 31, _TURN_STEP)]
    yield (
        [
            it
            for slant in _slants()
            for it in guesses(base, picture, _NEAR_EXTENTS[::2], leaning, slant)
        ],
        10,
    )
    yield guesses(base, picture, _FAR_EXTENTS[::2], [it for it in turns if it not in _SQUARE]), 8
    # Where only cracks are shared, thumbnails rank the right guess low.
    deep = sorted(near, key=lambda guess: -guess.score)[:_MOST_SCREENED]
    yield [_screened(base, picture, guess) for guess in deep], 6


def _screened(base: Pyramid, picture: Pyramid, guess: Guess) -> Guess:
    found = measured(base, picture, Warp(guess.matrix), _SCREENING_SIDE_PX)
    return Guess(found.evidence, found.warp.matrix) if found else Guess(0, guess.matrix)


def _slants() -> Iterator[Floats]:
    """Views from each of four sides, at some 35 degrees."""
    for axis in (0, 1):
        for narrowing, shortening in ((0.18, 1.15), (-0.18, 1.15), (0.18, 0.9), (-0.18, 0.9)):
            slant = np.eye(3)
            slant[axis, axis], slant[2, axis] = shortening, narrowing
            yield slant


def candidates(
    base: Pyramid,
    picture: Pyramid,
    progress: Callable[[float], None],
    *,
    may_bend: bool,
    rounds: int = 8,
) -> list[Alignment]:
    """The different warps that the first round to find any can confirm, best first."""
    found: list[Alignment] = []
    for done, (unsorted, most) in enumerate(islice(_rounds(base, picture), rounds)):
        ranked = sorted(unsorted, key=lambda guess: -guess.score)
        tried: list[Floats] = []
        for guess in ranked:
            progress(done / rounds)
            if len(tried) >= most + 3 * bool(found) or (
                found and guess.score < 0.8 * ranked[0].score
            ):
                break
            known = [it.warp.matrix for it in found]
            overlap = Overlap.of(base, picture, guess.matrix)
            if not overlap or any(overlap.gap(guess.matrix, it) < 0.06 for it in tried + known):
                continue
            tried.append(guess.matrix)
            if best := confirmed(base, picture, Warp(guess.matrix), known, may_bend=may_bend):
                found.append(best)
        if found:
            break
    return sorted(found, key=lambda it: -it.strength)
