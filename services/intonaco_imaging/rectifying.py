"""From a photograph's pixels to a flat surface's millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from intonaco_imaging.registration.marks import Marks, fit_marks
from intonaco_imaging.registration.warps import corners, magnification, moved, projected
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.frames import Frame

_MOST_DISAGREEMENT = 0.02  # between measures, as a share of their length
_MOST_POINT_ERROR = 0.005  # of the diagonal that they span; a slip shows as a third of itself
_MOST_ENLARGEMENT = 30  # of the photograph's count of pixels
_NO_CHECK = "There is no measure to spare, so a slip in one would not show: give {} to check them."


class Bar(NamedTuple):
    ends_px: Floats  # (2, 2)
    length_mm: float


@dataclass(frozen=True)
class Rectification:
    to_mm: Floats
    extent_mm: Floats  # (2, 2): the top left and bottom right of what was measured
    error_mm: float | None = None
    proportion_error: float | None = None
    notes: list[str] = field(default_factory=list)

    def framed(self, size: Floats, pixel_mm: float, margin_mm: float) -> tuple[Frame, int, int]:
        """The result's frame, width and height. With no `pixel_mm`, no detail is lost."""
        first, last = self.extent_mm + np.array([[-margin_mm], [margin_mm]])
        if not pixel_mm:
            own_mm = 1 / magnification(np.linalg.inv(self.to_mm), self.extent_mm.mean(axis=0))
            pixel_mm = float((last - first)[0] / max(1, round((last - first)[0] / own_mm)))
        width, height = ((last - first) / pixel_mm).round().clip(1).tolist()
        if width * height > max(_MOST_ENLARGEMENT * size.prod(), 1e7):
            raise InputError(
                f"the result would be {width:,.0f} x {height:,.0f} pixels, over "
                f"{_MOST_ENLARGEMENT} times the photograph; check --pixel-mm and --margin-mm"
            )
        return Frame(pixel_mm, *first.round(6).tolist()), int(width), int(height)


def by_points(marks: Marks) -> Rectification:
    fitted = fit_marks(marks, "mm")
    to_mm, places, notes = np.linalg.inv(fitted.matrix), fitted.marks.in_target, fitted.notes
    middle = np.append(fitted.marks.in_picture.mean(axis=0), 1)
    if np.linalg.det(to_mm) * (to_mm[2] @ middle) < 0:
        steps = np.diff(projected(to_mm, middle[:2] + np.diag([0, 1])), axis=0)[0]
        if -steps[1] < abs(steps[0]):
            raise InputError(f"{marks.source}: mirrors the picture; x must run right, and y down")
        to_mm, places = np.diag([1, -1, 1]) @ to_mm, places * [1, -1]
        notes.append(
            f"{marks.source}: y runs up, so it was negated; in a surface's frame it runs down."
        )
    extent_mm = np.array([places.min(axis=0), places.max(axis=0)])
    if fitted.error is None:
        notes.append(_NO_CHECK.format("a fifth point"))
    elif fitted.error > _MOST_POINT_ERROR * np.hypot(*np.ptp(places, axis=0)):
        raise InputError(
            f"{marks.source}: the points disagree by {fitted.error:.0f} mm; "
            "check them, and that they lie on one flat surface and the lens does not distort"
        )
    return Rectification(to_mm, extent_mm, fitted.error, notes=notes)


def by_bars(bars: Sequence[Bar], size: Floats) -> Rectification:
    lengths_px = np.array([np.hypot(*np.diff(bar.ends_px, axis=0)[0]) for bar in bars])
    lengths_mm = np.array([bar.length_mm for bar in bars])
    pixel_mm = float(lengths_mm.sum() / lengths_px.sum())
    error_mm = _disagreement(
        lengths_px * pixel_mm, lengths_mm, 1, "; if the view is oblique, give --corners"
    )
    note = (
        "A scale bar cannot show perspective, so the photograph is taken to be square to the "
        "surface. If it is not, give --corners or --points."
    )
    extent_mm = np.array([[0, 0], size * pixel_mm])
    return Rectification(moved(0, 0, pixel_mm), extent_mm, error_mm, notes=[note])


def by_corners(
    corners_px: Floats, sides_mm: tuple[float, float], bars: Sequence[Bar], size: Floats
) -> Rectification:
    """A side that is not known is 0. The first corner is the top left one."""
    offsets = corners_px - corners_px.mean(axis=0)
    angles = np.arctan2(offsets[:, 1], offsets[:, 0])
    corners_px = corners_px[np.argsort((angles - angles[0]) % (2 * np.pi))]
    if not cv2.isContourConvex(corners_px.astype(np.float32)):
        raise InputError("--corners: no view of a rectangle has these corners")
    from_square = fit_marks(Marks("--corners", list("1234"), corners_px, corners(1, 1)), "").matrix
    to_square = np.linalg.inv(from_square)
    spans = [np.diff(projected(to_square, bar.ends_px), axis=0)[0] for bar in bars]
    spans += [np.eye(2)[axis] for axis in (0, 1) if sides_mm[axis]]
    lengths_mm = np.array([bar.length_mm for bar in bars] + [it for it in sides_mm if it])
    # Each length is a linear condition on the squares of the width and the height.
    squares = np.square(spans)
    ways = squares / squares.sum(axis=1, keepdims=True)
    notes, proportion_error = [], None
    if np.ptp(ways[:, 0]) > 0.4:
        solved = np.linalg.lstsq(squares / lengths_mm[:, None], lengths_mm)[0]
        sides, freedom = np.sqrt(solved.clip(1e-12)), 2
    else:
        proportion, proportion_error = _proportion(corners_px, size)
        shape = np.array([proportion, 1])
        sides, freedom = shape * lengths_mm.sum() / np.sqrt(squares @ shape**2).sum(), 1
        notes.append(
            f"The proportions were judged from perspective, to about {proportion_error:.1%}, which "
            "holds only if the photograph is not cropped. A length in the other direction is surer."
        )
    if sides.min() < 1e-3:
        raise InputError("no rectangle fits these lengths; check them, and the bars' ends")
    error_mm = _disagreement(np.sqrt(squares @ sides**2), lengths_mm, freedom, "")
    if error_mm is None:
        notes.append(_NO_CHECK.format("a further --bar"))
    extent_mm = np.array([[0, 0], sides])
    return Rectification(
        np.diag([*sides, 1]) @ to_square, extent_mm, error_mm, proportion_error, notes
    )


def _disagreement(found_mm: Floats, given_mm: Floats, freedom: int, hint: str) -> float | None:
    if len(given_mm) <= freedom:
        return None
    if (worst := np.abs(found_mm / given_mm - 1).max()) > _MOST_DISAGREEMENT:
        raise InputError(f"the lengths disagree by {worst:.1%}; check them{hint}")
    return float((np.square(found_mm - given_mm).sum() / (len(given_mm) - freedom)) ** 0.5)


def _proportion(corners_px: Floats, size: Floats) -> tuple[float, float]:
    """Width over height, and its relative spread over the lenses and slips that fit the corners.

    The right focal length makes the rectangle's sides square to each other in space.
    """
    rng = np.random.default_rng(0)
    longest = size.max()
    slips = rng.normal(0, 0.5 + longest / 3000, (300, 4, 2)) + rng.normal(
        0, longest / 200, (300, 1, 2)
    )
    tried = ((corners_px + slips - size / 2) / longest).astype(np.float32)
    square = corners(1, 1).astype(np.float32)
    views = np.array([cv2.getPerspectiveTransform(square, each) for each in tried])
    lenses = np.ones((200, 1, 3, 1))
    lenses[:, 0, 2, 0] = np.geomspace(0.5, 5, 200)  # 18 to 180 mm on a 36 mm sensor
    sides = views[..., :2] * lenses
    lengths = np.linalg.norm(sides, axis=2)
    cosines = sides.prod(axis=3).sum(axis=2) / lengths.prod(axis=2)
    weights = np.exp(-0.5 * (cosines / 0.004) ** 2)
    logs = np.log(lengths[..., 0] / lengths[..., 1])
    if weights.max() > 0.05:
        mean = np.average(logs, weights=weights)
        spread = np.average((logs - mean) ** 2, weights=weights) ** 0.5
        if spread < _MOST_DISAGREEMENT:
            return float(np.exp(mean)), float(spread)
    raise InputError(
        "from this viewpoint the rectangle's proportions cannot be judged; give both --width-mm "
        "and --height-mm, or a --bar in each direction"
    )
