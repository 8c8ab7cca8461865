"""A cradle's members, and the table in which a person corrects their outlines."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.lengths import read_numbers
from intonaco_io.tables import Table, as_text, read_table_file, write_table

MOST_MEMBERS = 100
LEAST_WIDTH_PX = 8
_STEEPEST = np.tan(np.radians(15))
_CORNERS = [f"{axis}{corner}" for corner in range(4) for axis in "xy"]
_HEADINGS = {"member": "member|name", "direction": "direction|orientation"} | {
    name: rf"{name[0]}_?{name[1]}(_px|_pixels?)?" for name in _CORNERS
}


class Line(NamedTuple):
    """A member's side. "Along" is y for a vertical member, and x for a horizontal one."""

    offset: float
    slope: float

    def at(self, along: Floats | float) -> Floats:
        return np.asarray(self.offset + self.slope * along)


@dataclass(frozen=True)
class Member:
    name: str
    vertical: bool
    sides: tuple[Line, Line]  # left and right, or top and bottom
    start: float
    stop: float
    end_blurs: tuple[float, float] = (1, 1)  # of the shadow at each, in pixels

    @property
    def middle(self) -> float:
        return (self.start + self.stop) / 2

    @property
    def width(self) -> float:
        return float(self.sides[1].at(self.middle) - self.sides[0].at(self.middle))

    def corners(self, width: int, height: int) -> Floats:
        """(4, 2) of x and y, clockwise from the top left. A side beyond the picture is its edge."""
        along = np.array([self.start, self.stop])
        breadth = width if self.vertical else height
        first, second = (side.at(along) for side in self.sides)
        first = first if first.max() > 0 else first.clip(0)
        second = second if second.min() < breadth else second.clip(None, breadth)
        corners = np.array([[first[0], second[0], second[1], first[1]], along[[0, 0, 1, 1]]]).T
        return corners if self.vertical else corners[[0, 3, 2, 1], ::-1]


def write_members(path: Path, members: Sequence[Member], width: int, height: int) -> None:
    rows = [
        [
            as_text(member.name),
            "vertical" if member.vertical else "horizontal",
            *(str(round(it)) for it in member.corners(width, height).ravel().tolist()),
        ]
        for member in members
    ]
    write_table(path, list(_HEADINGS), rows)


def read_members(path: Path, name: str, width: int, height: int) -> list[Member]:
    """The corners may come in any order. Without a direction, a member runs its longer way."""
    table = read_table_file(path, name, _HEADINGS, _CORNERS)
    if len(table.lines) > MOST_MEMBERS:
        raise InputError(f"{name}: {len(table.lines):,} members; the limit is {MOST_MEMBERS}")
    numbers = read_numbers(table, {it: table.texts(it) for it in _CORNERS})
    corners = np.stack([numbers[it] for it in _CORNERS], axis=1).reshape(-1, 4, 2)
    members = [_member(table, row, it, width, height) for row, it in enumerate(corners)]
    for (earlier, one), (row, other) in combinations(enumerate(members), 2):
        if _overlap(one, other):
            raise table.error(row, f"it overlaps the member of line {table.lines[earlier]}")
    return members


def _member(table: Table, row: int, corners: Floats, width: int, height: int) -> Member:
    if np.isnan(corners).any():
        raise table.error(row, f"{_CORNERS[int(np.isnan(corners).argmax())]} is empty")
    size = np.array([width, height])
    if (np.abs(corners - size / 2) > 0.6 * size).any():
        raise table.error(
            row, f"a corner lies far outside the radiograph, which is {width} x {height} pixels"
        )
    direction = table.texts("direction")[row].casefold()
    if not ("vertical".startswith(direction) or "horizontal".startswith(direction)):
        raise table.error(row, f"the direction is {direction!r}, not horizontal or vertical")
    spans = np.ptp(corners, axis=0)
    vertical = direction.startswith("v") if direction else bool(spans[1] > spans[0])
    points = corners if vertical else corners[:, ::-1]
    ends = points[points[:, 1].argsort()].reshape(2, 2, 2)
    near, far = (end[end[:, 0].argsort()] for end in ends)
    widths, runs = [float(it[1, 0] - it[0, 0]) for it in (near, far)], far - near
    length = height if vertical else width
    start, stop = max(0, float(near[:, 1].mean())), min(length, float(far[:, 1].mean()))
    if min(widths) < LEAST_WIDTH_PX:
        raise table.error(row, f"the member is under {LEAST_WIDTH_PX} pixels wide")
    if stop - start < max(*widths, 4 * LEAST_WIDTH_PX):
        raise table.error(row, "the member is too short for its width; check its direction")
    if (np.abs(runs[:, 0]) > _STEEPEST * runs[:, 1]).any():
        raise table.error(row, "a side leans by over 15°; check the corners, or turn the picture")
    slopes = runs[:, 0] / runs[:, 1]
    first, second = map(
        Line, (near[:, 0] - slopes * near[:, 1]).tolist(), slopes.tolist(), strict=True
    )
    return Member(table.texts("member")[row] or str(row), vertical, (first, second), start, stop)


def _overlap(one: Member, other: Member) -> bool:
    start, stop = max(one.start, other.start), min(one.stop, other.stop)
    if one.vertical != other.vertical or stop - start < LEAST_WIDTH_PX:
        return False
    firsts, seconds = (
        [float(it.sides[side].at((start + stop) / 2)) for it in (one, other)] for side in (0, 1)
    )
    return min(seconds) - max(firsts) > 0.25 * min(one.width, other.width)
