"""From an outline that is a few pixels off to each side's own course and softness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import correlate1d, gaussian_filter1d

from intonaco_imaging.cradle.members import Line, Member
from intonaco_imaging.cradle.radiograph import Radiograph, resampled
from intonaco_imaging.cradle.robust import TINY, level, trend
from intonaco_io.arrays import Flags, Floats

_STRETCHES = 16


@dataclass(frozen=True)
class Edge:
    places: Floats  # across, at each block
    outside: float  # how far out from there the member's shadow reaches
    inside: float  # and how far in it goes on deepening
    rise: float  # in greys, going in; 0 if none shows; NaN if the picture ends there

    @property
    def is_seen(self) -> bool:
        return self.rise > 0


def slack_px(radiograph: Radiograph) -> float:
    """How far off an outline may be."""
    return max(10, 0.008 * radiograph.longest_px)


def trace(radiograph: Radiograph, member: Member, members: Sequence[Member]) -> tuple[Edge, Edge]:
    along = radiograph.blocks(member.vertical)
    first, second = (_traced(radiograph, member, side, members) for side in (0, 1))
    within = (along >= member.start) & (along <= member.stop)

    def beyond(edge: Edge, other: Edge, outward: int) -> Edge:
        """A side where the picture ends is put past the outline, parallel to the other."""
        if not np.isnan(edge.rise):
            return edge
        width = (outward * (edge.places - other.places))[within].max() + slack_px(radiograph)
        return replace(edge, places=other.places + outward * width)

    return beyond(first, second, -1), beyond(second, first, 1)


def straightened(radiograph: Radiograph, member: Member, edges: Sequence[Edge]) -> Member:
    """The outline that the traced sides give."""
    along = radiograph.blocks(member.vertical)
    within = (along >= member.start) & (along <= member.stop)
    first, second = (
        Line(*np.polyfit(along[within], edge.places[within], 1)[::-1].tolist())
        if edge.is_seen
        else drawn
        for edge, drawn in zip(edges, member.sides, strict=True)
    )
    return replace(member, sides=(first, second))


def in_the_open(
    member: Member, members: Sequence[Member], along: Floats, across: Floats, clearance: float
) -> Flags:
    """Which points of a line lie within the member's length, and clear of those that cross it."""
    is_open = (along > member.start + clearance) | (member.start <= 0)
    is_open &= along < member.stop - min(clearance, max(0, along[-1] - member.stop))
    for other in members:
        if other.vertical != member.vertical:
            first, second = (it.at(across) for it in other.sides)
            is_reached = (across > other.start - clearance) & (across < other.stop + clearance)
            is_open &= ~(is_reached & (along > first - clearance) & (along < second + clearance))
    return is_open


def room_beside(member: Member, side: int, members: Sequence[Member]) -> float:
    """The gap to the next member on that side."""
    outward, middle = 2 * side - 1, member.middle
    gaps = [
        outward * float(it.sides[1 - side].at(middle) - member.sides[side].at(middle))
        for it in members
        if it.vertical == member.vertical and it.start < member.stop and it.stop > member.start
    ]
    return max(0, min((it for it in gaps if it > -0.5 * member.width), default=np.inf))


def _traced(radiograph: Radiograph, member: Member, side: int, members: Sequence[Member]) -> Edge:
    along, line, inward = radiograph.blocks(member.vertical), member.sides[side], 1 - 2 * side
    slack = int(min(slack_px(radiograph), 0.45 * member.width))
    room = min(0.45 * room_beside(member, side, members), 0.3 * member.width)
    most_outside, most_inside = max(2, int(room)), max(2, int(0.36 * member.width))
    reach = most_inside + 2 * slack
    offsets = np.arange(-reach, reach + 1)
    greys = radiograph.strip(member.vertical, lambda rows: line.at(rows) + inward * offsets)
    is_used = in_the_open(member, members, along, line.at(along), slack / 2)
    is_open = is_used.sum()
    is_used &= np.isfinite(greys[:, reach - slack // 2 - 2 : reach + slack // 2 + 3]).all(axis=1)
    if is_used.sum() < max(6, 0.15 * is_open):
        return Edge(line.at(along), 2, 2, np.nan)

    rows = np.flatnonzero(is_used)
    gradients = np.nan_to_num(np.gradient(greys[rows], axis=1))
    shifts = _best_line(gradients, along[rows], along, slack, radiograph.shrink)
    for _ in range(2):
        aligned = _shifted(gradients, shifts[rows])
        shifts += _wander(aligned, rows, len(along), slack)
    aligned = _shifted(gradients, shifts[rows])
    profiles = np.stack(
        [it.mean(axis=0) for it in np.array_split(aligned, min(len(rows), _STRETCHES))]
    )
    profiles = profiles.cumsum(axis=1) - profiles / 2
    rises = profiles[:, reach + slack] - profiles[:, reach - slack]
    rise = float(np.median(rises))
    beside = np.abs(
        profiles[:, [reach - slack, reach + 2 * slack]]
        - profiles[:, [reach - 2 * slack, reach + slack]]
    )
    if np.quantile(rises, 0.2) <= 0 or rise < 1.5 * np.median(beside, axis=0).min() + 1e-3:
        places, breadth = line.at(along), radiograph.extent(member.vertical)[1]
        is_at_border = np.minimum(places, breadth - places).min() < 2 * slack
        return Edge(places, 2, 2, np.nan if is_at_border else 0)
    outside = _reach(profiles[:, reach::-1], rise, most_outside, radiograph.shrink)
    inside = _reach(profiles[:, reach:], rise, most_inside, radiograph.shrink)
    inside = max(inside, _bevel(profiles[:, reach:], rise, int(inside), most_inside))
    return Edge(line.at(along) + inward * shifts, outside, inside, rise)


def _shifted(values: Floats, shifts: Floats) -> Floats:
    rows = np.arange(len(values), dtype=float)[:, None]
    return resampled(values, np.arange(values.shape[1]) + shifts[:, None], rows)


def _best_line(gradients: Floats, used: Floats, along: Floats, slack: int, scale: int) -> Floats:
    """The shift at each block of the straight line on which the picture rises most."""
    middle = gradients.shape[1] // 2
    smooth = gaussian_filter1d(gradients, scale, axis=1)
    votes = np.sign(smooth) * np.sqrt(np.abs(smooth))
    tried = np.linspace(-slack, slack, 2 * min(slack, 20) + 1)
    pairs = np.stack(np.meshgrid(tried, tried)).reshape(2, -1, 1)
    span = used[-1] - used[0]
    shifts = pairs[0] + (pairs[1] - pairs[0]) * (used - used[0]) / span
    sums = resampled(votes, middle + shifts, np.arange(len(used), dtype=float)).sum(axis=1)
    first, last = pairs[:, sums.argmax(), 0]
    return np.asarray(first + (last - first) * (along - used[0]) / span)


def _wander(aligned: Floats, rows: np.ndarray, count: int, slack: int) -> Floats:
    """Where each block matches the mean edge best, smoothed: wood bows, and films are joined."""
    middle = aligned.shape[1] // 2
    mean = level(aligned[:, middle - slack : middle + slack + 1], np.ones(len(rows)))
    template = (mean - 0.1 * mean.max()).clip(0)
    centre = float(template**2 @ np.arange(-slack, slack + 1) / (template @ template + TINY))
    matches = correlate1d(aligned, template, axis=1)
    near = matches[:, middle - slack // 2 - 1 : middle + slack // 2 + 2]
    peaks = near[:, 1:-1].argmax(axis=1) + 1
    before, peak, after = (near[np.arange(len(rows)), peaks + it] for it in (-1, 0, 1))
    fraction = (after - before) / (2 * (2 * peak - before - after).clip(TINY))
    shifts, weights = np.zeros((2, count))
    shifts[rows] = peaks - (slack // 2 + 1) + fraction.clip(-0.5, 0.5)
    weights[rows] = (peak / (np.median(np.abs(peak)) + TINY)).clip(0, 1) ** 2
    return trend(shifts, weights, count / 30) + centre


def _reach(profiles: Floats, rise: float, most: int, scale: int) -> float:
    """How far the stretches of an edge go on changing, and agree in it."""
    made = np.abs(np.median(profiles[:, :most] - profiles[:, :1], axis=0))
    distance = max(1, int(np.argmax(made > 0.25 * rise)))
    while distance < most:
        ahead = min(distance + max(2, scale, distance // 2), profiles.shape[1] - 1)
        changes = profiles[:, ahead] - profiles[:, distance]
        change = float(np.median(changes))
        doubt = 1.85 * float(np.median(np.abs(changes - change))) / np.sqrt(len(changes))
        if abs(change) < max(2.5 * doubt, 0.02 * rise):
            break
        distance += 1 + distance // 16
    return min(1.2 * distance + scale, most)


def _bevel(profiles: Floats, rise: float, start: int, most: int) -> float:
    """Where the shadow levels off, if all along the edge it deepens well past `start`."""
    smooth = gaussian_filter1d(profiles[:, start : most + 1], 1 + most / 30, axis=1)
    left = smooth[:, -max(1, most // 5) :].mean(axis=1, keepdims=True) - smooth
    if np.quantile(left[:, 0], 0.2) < 0.06 * rise:
        return start
    # The knee lies furthest from the chord, whatever the painting's own slope.
    course = np.median(left, axis=0)
    knee = start + int(np.argmax(np.linspace(course[0], course[-1], len(course)) - course))
    return min(1.1 * knee + 1, most)
