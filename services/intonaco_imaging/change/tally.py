"""The verdicts of all tiles, as masks, a view and a list of changes."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy.sparse import coo_array, csgraph

from intonaco_imaging.change.judging import Verdicts
from intonaco_imaging.showing import shown, view_factor, write_label
from intonaco_io.panels import save_sheet
from intonaco_io.planes import Plane, Window
from intonaco_io.rasters import Picture

_CHANGED, _UNCERTAIN = (255, 30, 120), (255, 210, 0)
_MOST_NUMBERED = 30


class Change(NamedTuple):
    area_px: int
    x_px: float
    y_px: float
    lightness_change: float
    colour_change: float


class Tally:
    def __init__(self, width: int, height: int, scratch: Path) -> None:
        self.changed, self.uncertain, self.compared = (
            Plane(width, height, scratch) for _ in range(3)
        )
        self.compared_px = self.uncertain_px = 0
        self._sums = [np.zeros((1, 5))]  # of each part of a change within a tile; 0 is none
        self._joins = [np.zeros((0, 2), int)]
        self._above, self._beside = np.zeros(width + 2, int), np.zeros(height + 2, int)
        self._below = self._above.copy()

    def add(self, window: Window, verdicts: Verdicts) -> None:
        """Tiles come in row order."""
        left, top, width, height = window
        for name in ("changed", "uncertain", "compared"):
            getattr(self, name).write(left, top, getattr(verdicts, name))
        self.compared_px += int(np.count_nonzero(verdicts.compared))
        self.uncertain_px += int(np.count_nonzero(verdicts.uncertain))

        count, parts = cv2.connectedComponents(
            np.ascontiguousarray(verdicts.changed).view(np.uint8)
        )
        rows, columns = np.nonzero(verdicts.changed)
        own, first = parts[rows, columns].astype(np.intp) - 1, sum(map(len, self._sums))
        if count > 1:
            then, now = (
                cv2.cvtColor(it[None, rows, columns], cv2.COLOR_RGB2Lab)[0]
                for it in (verdicts.expected, verdicts.after)
            )
            distances = np.linalg.norm(now - then, axis=1)
            values: tuple[np.ndarray | None, ...] = (
                None,
                columns + left + 0.5,
                rows + top + 0.5,
                now[:, 0] - then[:, 0],
                distances,
            )
            self._sums.append(np.stack([np.bincount(own, it) for it in values], axis=1))
        parts[rows, columns] = own + first

        if left == 0:
            self._above, self._beside[:] = self._below.copy(), 0
        for shift in range(3):
            for ours, theirs in (
                (parts[0], self._above[left + shift :][:width]),
                (parts[:, 0], self._beside[top + shift :][:height]),
            ):
                self._joins.append(np.stack([ours, theirs], axis=1)[(ours > 0) & (theirs > 0)])
        self._below[left + 1 :][:width], self._beside[top + 1 :][:height] = parts[-1], parts[:, -1]

    def changes(self) -> list[Change]:
        """Largest first."""
        sums, joins = np.vstack(self._sums), np.vstack(self._joins)
        graph = coo_array((np.ones(len(joins)), tuple(joins.T)), (len(sums),) * 2)
        _, wholes = csgraph.connected_components(graph, directed=False)
        totals = np.stack([np.bincount(wholes, column) for column in sums.T], axis=1)[1:]
        found = [Change(int(row[0]), *(row[1:] / row[0]).tolist()) for row in totals]
        return sorted(found, reverse=True)

    def write_sheet(
        self, path: Path, before: Picture, after: Picture, changes: list[Change]
    ) -> None:
        factor = view_factor(before)
        then, now = shown(before)[0], shown(after)[0]
        marked = cv2.cvtColor(cv2.cvtColor(now, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        doubt = self.uncertain.shrunk(factor) > 127
        marked[doubt] = marked[doubt] // 2 + np.array(_UNCERTAIN, np.uint8) // 2
        diagonals: np.ndarray = np.add.outer(*map(np.arange, doubt.shape))
        is_unseen = self.compared.shrunk(factor) < 128
        marked[is_unseen] = np.where(diagonals[is_unseen] % 10 < 2, 150, 235)[:, None]
        marked[self.changed.shrunk(factor, "max") > 0] = _CHANGED
        sheet = Image.fromarray(marked)
        for number, change in enumerate(changes[:_MOST_NUMBERED], 1):
            away = 4 + change.area_px**0.5 / factor / 3
            write_label(
                sheet, change.x_px / factor + away, change.y_px / factor - away, str(number)
            )
        marked = np.asarray(sheet)
        title = "Pink: changed. Yellow: may be light. Hatched: not compared."
        save_sheet(path, [[("Before", then), ("After", now), ("What changed", marked)]], title)
