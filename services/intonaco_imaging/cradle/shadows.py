"""A member's shadow: the attenuation that it adds, on a grid that follows its two sides."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from intonaco_imaging.cradle.members import Member
from intonaco_imaging.cradle.radiograph import Radiograph, resampled
from intonaco_imaging.cradle.tracing import Edge, room_beside
from intonaco_io.arrays import Floats

_FLANK = 0.002  # of the picture's longer side


@dataclass(frozen=True)
class Zone:
    """The columns across one side, each list running from outside in."""

    before: np.ndarray  # the painting alone
    edge: np.ndarray
    after: np.ndarray  # the painting under the whole of the wood


class Shadow:
    """Rows are the radiograph's blocks. Columns are about a pixel apart, and a side keeps to one
    however the member leans, tapers or bows. It starts empty."""

    def __init__(
        self,
        radiograph: Radiograph,
        member: Member,
        edges: tuple[Edge, Edge],
        members: Sequence[Member],
    ) -> None:
        self.member, self.edges = member, edges
        self.along = radiograph.blocks(member.vertical)
        self._length = radiograph.extent(member.vertical)[0]
        self.width = max(4, round(float(np.median(edges[1].places - edges[0].places))))
        self._flank = max(2, min(round(_FLANK * radiograph.longest_px), self.width // 10))
        # A notch is cut wider than the batten that slides in it.
        self.play = max(2, min(round(0.004 * radiograph.longest_px), self.width // 8))
        self._rooms = [room_beside(member, side, members) for side in (0, 1)]
        widest = int(max(1.5 * it.outside + it.inside / 2 for it in edges))
        self.margin = widest + self.play + 2 * self._flank + 3
        self.columns = np.arange(self.width + 2 * self.margin + 1)
        self.greys = radiograph.strip(member.vertical, self.places)
        self.field = np.zeros(self.greys.shape, np.float32)
        self.cover = np.zeros(len(self.columns))  # from 0 beside it to 1 under it

    def zone(self, side: int, wider: int = 0) -> Zone:
        edge, flank = self.edges[side], self._flank
        outside = int(min(edge.outside + wider, max(edge.outside, 0.45 * self._rooms[side])))
        inside = min(int(edge.inside) + wider // 2, self.width // 2 - 1)
        columns = self.margin + np.arange(-outside - flank, inside + flank + 1)
        columns = self.columns[-1] - columns if side else columns
        return Zone(columns[:flank], columns[flank:-flank], columns[-flank:])

    def sides_at(self, along: Floats) -> tuple[Floats, Floats]:
        first, second = (np.interp(along, self._knots, it) for it in self._courses)
        return first, np.maximum(second, first + 1)

    def places(self, along: Floats) -> Floats:
        """Across the picture, of each column."""
        first, second = self.sides_at(along)
        return np.asarray(first + (self.columns - self.margin) * (second - first) / self.width)

    def column_at(self, along: Floats, across: Floats) -> Floats:
        first, second = self.sides_at(along)
        return np.asarray((across - first) * (self.width / (second - first)) + self.margin)

    def presence(self, along: Floats) -> Floats:
        """From 1 within the member's length to 0 past its ends."""
        member, (first, last) = self.member, self.member.end_blurs
        start = member.start if member.start > 0 else -np.inf
        stop = member.stop if member.stop < self._length else np.inf
        return np.asarray(ndtr((along - start) / first) * ndtr((stop - along) / last))

    def add_to(self, total: Floats, xs: Floats, ys: Floats) -> None:
        """Adds the shadow at these places, which broadcast to `total`."""
        if part := self.part_of(xs, ys):
            along, across = self.oriented(cropped(xs, part), cropped(ys, part))
            rows = along / (2 * self.along[0]) - 0.5
            shadow = resampled(self.field, self.column_at(along, across), rows)
            total[part] += shadow * self.presence(along)

    def oriented(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        """Along and across, from x and y."""
        return (ys, xs) if self.member.vertical else (xs, ys)

    def grid(self) -> tuple[Floats, Floats]:
        """The x and y of its own rows and columns."""
        along = self.along[:, None]
        return self.oriented(along, self.places(along))

    def part_of(self, xs: Floats, ys: Floats) -> tuple[slice, slice] | None:
        """The rows and columns of these places that the shadow may reach."""
        across = self.oriented(xs, ys)[1]
        is_near = (across > self._span[0]) & (across < self._span[1])
        if not is_near.any():
            return None
        rows, columns = (np.flatnonzero(is_near.any(axis=axis)) for axis in (1, 0))
        return (
            slice(rows[0], rows[-1] + 1) if is_near.shape[0] > 1 else slice(None),
            slice(columns[0], columns[-1] + 1) if is_near.shape[1] > 1 else slice(None),
        )

    @cached_property
    def _span(self) -> tuple[float, float]:
        places = self.places(self._knots[:, None])
        return float(places.min()), float(places.max())

    @cached_property
    def _knots(self) -> Floats:
        return np.pad(self.along, 2, mode="reflect", reflect_type="odd")

    @cached_property
    def _courses(self) -> list[Floats]:
        return [np.pad(it.places, 2, mode="reflect", reflect_type="odd") for it in self.edges]


def cropped(places: Floats, part: tuple[slice, slice]) -> Floats:
    """An axis that broadcasts is kept whole."""
    rows, columns = (
        it if size > 1 else slice(None) for it, size in zip(part, places.shape, strict=True)
    )
    return places[rows, columns]
