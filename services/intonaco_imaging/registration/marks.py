"""A homography through places that a person marked, and how well they agree."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_imaging.registration.warps import moved, projected
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError

MOST_MARKS = 500
_THINNEST = 0.02  # of the marks' spread across their line, against that along it


@dataclass(frozen=True)
class Marks:
    """The same places in a picture and in what it is to be laid on."""

    source: str  # for messages
    names: Sequence[str]  # such as "line 4"
    in_picture: Floats
    in_target: Floats

    def without(self, at: int) -> Marks:
        names = [*self.names[:at], *self.names[at + 1 :]]
        places = (np.delete(it, at, axis=0) for it in (self.in_picture, self.in_target))
        return Marks(self.source, names, *places)

    @property
    def full_names(self) -> list[str]:
        return [f"{self.source}, {name}" for name in self.names]


def check_inside(names: Sequence[str], places: Floats, size: Floats, picture_name: str) -> None:
    """A corner may lie a little outside its photograph."""
    for at in np.flatnonzero(~(np.abs(places / size - 0.5) <= 0.6).all(axis=1))[:1].tolist():
        x, y = places[at]
        raise InputError(
            f"{names[at]}: {x:g}, {y:g} lies outside {picture_name}, "
            f"which is {size[0]:.0f} x {size[1]:.0f} pixels when upright"
        )


@dataclass(frozen=True)
class MarkedFit:
    matrix: Floats  # from the target to the picture
    marks: Marks  # those that were used
    error: float | None  # of a mark, in the target: a root mean square over the spare ones
    notes: list[str]


def fit_marks(marks: Marks, unit: str) -> MarkedFit:
    """Two marks fix a shift, turn and scale; three a shear too; four or more the perspective."""
    if len(marks.names) > MOST_MARKS:
        raise InputError(f"{marks.source}: has more than the limit of {MOST_MARKS} points")
    matrix = _through(marks, len(marks.names))
    notes: list[str] = []
    # Among fewer than six, any could be the wrong one.
    while len(marks.names) >= 6 and len(notes) < 3 and (stray := _stray(marks)):
        notes.append(
            f"{marks.full_names[stray[0]]}: is {stray[1]:.1f} {unit} from where the "
            "other points put it, and was left out."
        )
        marks = marks.without(stray[0])
        matrix = _through(marks, len(marks.names))
    if matrix is None:
        raise InputError(
            f"{marks.source}: no view of a flat surface fits these points; they are in another "
            "order in the two pictures, repeat, or lie nearly in a line"
        )
    spare = len(marks.names) - 4
    error = float(np.linalg.norm(misses_of(matrix, marks)) / spare**0.5) if spare > 0 else None
    return MarkedFit(matrix, marks, error, notes)


def misses_of(matrix: Floats, marks: Marks) -> Floats:
    misses = projected(np.linalg.inv(matrix), marks.in_picture) - marks.in_target
    return np.asarray(np.hypot(*misses.T))


def _stray(marks: Marks) -> tuple[int, float] | None:
    """The mark without which the others agree far better, and its distance."""
    distances, rests = np.array(_left_out(marks)).T
    at = int(rests.argmin())
    if not np.isfinite(rests[at]):
        return None
    pixel = _spread(marks.in_target)[0] / _spread(marks.in_picture)[0]
    spare = (len(rests) - 5) ** 0.5
    is_stray = distances[at] > 12 * max(rests[at] / spare, pixel)
    return (at, float(distances[at])) if is_stray and rests[at] < np.median(rests) / 2 else None


def _left_out(marks: Marks) -> list[tuple[float, float]]:
    """For each mark: its miss under the others' homography, and theirs."""
    found = []
    for at in range(len(marks.names)):
        if (matrix := _through(marks.without(at), 4)) is None:
            found.append((np.inf, np.inf))
        else:
            misses = misses_of(matrix, marks)
            found.append((float(misses[at]), float(np.linalg.norm(np.delete(misses, at)))))
    return found


def _through(marks: Marks, count: int) -> Floats | None:
    centres = marks.in_picture.mean(axis=0), marks.in_target.mean(axis=0)
    ours, theirs = marks.in_picture - centres[0], marks.in_target - centres[1]
    spreads = np.array([_spread(ours), _spread(theirs)])
    if not spreads[:, 0].all() or (count > 2 and (spreads[:, 1] < _THINNEST * spreads[:, 0]).any()):
        return None
    inverse: np.ndarray | None
    if count == 2:
        ratio = complex(*theirs[0]) / complex(*ours[0])
        inverse = np.array([[ratio.real, -ratio.imag, 0], [ratio.imag, ratio.real, 0], [0, 0, 1]])
    elif count == 3:
        inverse = np.eye(3)
        inverse[:2, :2] = np.linalg.lstsq(ours, theirs)[0].T
    elif (inverse := cv2.findHomography(ours, theirs)[0]) is None:
        return None
    depths = ours @ inverse[2, :2] + inverse[2, 2]
    stretches = np.linalg.svd(inverse[:2, :2], compute_uv=False)
    if depths.min() < 0.08 * depths.max() or stretches[1] < 0.05 * stretches[0]:
        return None
    return np.asarray(moved(*centres[0]) @ np.linalg.inv(inverse) @ moved(*-centres[1]))


def _spread(points: Floats) -> Floats:
    return np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
