"""How much of a cradle shows, and how much of the painting. They share no code with the method."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from benchmarks.cradled_panels import Bar
from intonaco_io.arrays import Flags, Floats

SEGMENT_PX = 100
NEAR_PX, FAR_PX = 8, 16  # the bands on either side: outlines are a few pixels off, and edges soft
_PATCH_PX, _CLEAR_PX = 16, 12
Line = tuple[bool, float, float]  # vertical, and its place at the picture's two ends


def edges_of(bars: Sequence[Bar]) -> list[Line]:
    lines = []
    for bar in bars:
        places = bar.corners[:, 0] if bar.vertical else bar.corners[[0, 3, 2, 1], 1]
        lines += [(bar.vertical, places[0], places[3]), (bar.vertical, places[1], places[2])]
    return lines


def control_lines(bars: Sequence[Bar]) -> list[Line]:
    """Midway between neighbouring members: what the painting alone gives."""
    edges = edges_of(bars)
    return [
        (one[0], (one[1] + other[1]) / 2, (one[2] + other[2]) / 2)
        for one, other in zip(edges[1::2], edges[2::2], strict=False)
        if one[0] == other[0]
    ]


def step(greys: Floats, lines: Sequence[Line]) -> float:
    """The mean size of the difference between the two bands, over all segments."""
    band = FAR_PX - NEAR_PX + 1
    return float(np.mean([abs(it[:band].mean() - it[-band:].mean()) for it in _cuts(greys, lines)]))


def lasting_step(greys: Floats, lines: Sequence[Line]) -> float:
    """The same over each whole line, on which the painting's own steps mostly cancel."""
    band = FAR_PX - NEAR_PX + 1
    cuts = [np.mean(cut, axis=0) for line in lines if (cut := list(_cuts(greys, [line])))]
    return float(np.mean([abs(it[:band].mean() - it[-band:].mean()) for it in cuts]))


def seam(greys: Floats, lines: Sequence[Line]) -> float:
    """What `step` cannot see: the largest departure from a straight ramp between the bands."""
    across = np.arange(2 * FAR_PX + 1)
    ramps = ((it, np.polyval(np.polyfit(across, it, 1), across)) for it in _cuts(greys, lines))
    return float(np.mean([np.abs(cut - ramp).max() for cut, ramp in ramps]))


def _cuts(greys: Floats, lines: Sequence[Line]) -> Iterator[Floats]:
    """The mean profile across each segment. Rows with NaN, and lines at the border, are left."""
    for vertical, first, last in lines:
        upright = greys if vertical else greys.T
        length, breadth = upright.shape
        if min(first, last) <= FAR_PX or max(first, last) >= breadth - FAR_PX - 1:
            continue
        across = np.linspace(first, last, length)[:, None] + np.arange(-FAR_PX, FAR_PX + 1) - 0.5
        strip = map_coordinates(upright, [np.indices(across.shape)[0], across], order=1)
        strip = strip[np.isfinite(strip).all(axis=1)]
        for part in np.array_split(strip, max(1, len(strip) // SEGMENT_PX)) if len(strip) else ():
            yield part.mean(axis=0)


def under(bars: Sequence[Bar], shape: tuple[int, ...], margin_px: int = 0) -> Flags:
    """Where the members lie, grown by the margin; a negative one shrinks each."""
    covered = np.zeros(shape, bool)
    kernel = np.ones((2 * abs(margin_px) + 1,) * 2, np.uint8)
    for bar in bars:
        mask = np.zeros(shape, np.uint8)
        cv2.fillConvexPoly(mask, np.rint(bar.corners).astype(np.int32), 1)
        covered |= (cv2.dilate if margin_px > 0 else cv2.erode)(mask, kernel) > 0
    return covered


def interior(bars: Sequence[Bar], shape: tuple[int, ...]) -> Flags:
    """Under a member, and away from every edge."""
    inside = under(bars, shape)
    for bar in bars:
        inside &= under([bar], shape, -_CLEAR_PX) | ~under([bar], shape, _CLEAR_PX)
    return inside


def band_passed(greys: Floats) -> Floats:
    """Cracks and brushwork: detail from about 4 to 25 pixels."""
    greys = greys.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(greys, (0, 0), 1) - cv2.GaussianBlur(greys, (0, 0), 4))


def detail(result: Floats, reference: Floats, where: Flags) -> tuple[float, float]:
    """The correlation and the gain of band-passed content: means over patches."""
    ours, theirs = (_patches(band_passed(it), where) for it in (result, reference))
    if not len(ours):  # the members are too narrow for a patch
        return np.nan, np.nan
    products, powers = (ours * theirs).sum(axis=1), np.square(theirs).sum(axis=1) + 1e-12
    correlations = products / np.sqrt(powers * np.square(ours).sum(axis=1) + 1e-12)
    return float(correlations.mean()), float((products / powers).mean())


def contrast(greys: Floats, where: Flags) -> float:
    return float(np.median(_patches(band_passed(greys), where).std(axis=1)))


def _patches(values: Floats, where: Flags) -> Floats:
    half = _PATCH_PX // 2
    windows = np.lib.stride_tricks.sliding_window_view
    whole = windows(where, (_PATCH_PX,) * 2)[::half, ::half].all(axis=(2, 3))
    return windows(values, (_PATCH_PX,) * 2)[::half, ::half][whole].reshape(-1, _PATCH_PX**2)


def matched(found: Sequence[Bar], truth: Sequence[Bar], shape: tuple[int, ...]) -> int:
    """How many true members have a found one with an intersection over union of 0.7."""
    masks = [under([bar], shape) for bar in found]
    wanted = (under([bar], shape) for bar in truth)
    return sum(any((a & b).sum() > 0.7 * (a | b).sum() for a in masks) for b in wanted)
