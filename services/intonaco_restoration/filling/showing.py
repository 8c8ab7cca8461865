"""The pictures that go with a fill: its confidence, and the panels of its sheet."""

from pathlib import Path

import cv2
import numpy as np

from intonaco_io.panels import PANEL_PX, save_sheet
from intonaco_io.pixel_store import WORKING_SIDE_PX
from intonaco_io.planes import Plane, Window, tiles
from intonaco_io.rasters import Picture

_DETAIL_PX = 500
_SURE, _EVEN, _DOUBTFUL = (0, 114, 178), (240, 228, 66), (213, 60, 0)


def save_confidence(doubt: Plane, path: Path, scratch: Path) -> tuple[float, float]:
    """White is the original. Returns the mean over the holes, and the share under a half."""
    confidence, counts = Plane(doubt.width, doubt.height, scratch), np.zeros(256)
    for window in tiles(doubt.width, doubt.height, WORKING_SIDE_PX):
        levels = 255 - doubt.read(*window)
        confidence.write(window.left, window.top, levels)
        counts += cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel()
    confidence.save_png(path)
    shares = counts[:255] / max(counts[:255].sum(), 1)
    return float(shares @ np.arange(255)) / 254, float(shares[:127].sum())


class Sheet:
    """Takes its view of the picture now, before that is filled."""

    def __init__(self, picture: Picture, holes: Plane) -> None:
        self._picture = picture
        self._detail = _most_damaged(holes)
        self._before = self._views()

    def save(self, path: Path, doubt: Plane, *, is_guess: bool) -> None:
        factor = max(1, max(doubt.width, doubt.height) // PANEL_PX)
        doubts = [doubt.shrunk(factor, "max"), *(doubt.read(*it) for it in self._detail)]
        key = "What was filled: blue is likely right, red is a guess" if is_guess else "The fill"
        rows = [
            [(f"Before{part}", before), (f"After{part}", after), (key, _tinted(after, levels))]
            for part, before, after, levels in zip(
                ("", ", detail"), self._before, self._views(), doubts, strict=False
            )
        ]
        save_sheet(path, rows)

    def _views(self) -> list[np.ndarray]:
        details = (self._picture.rgb(*window) for window in self._detail)
        return [
            self._picture.preview(PANEL_PX),
            *(cv2.resize(it, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST) for it in details),
        ]


def _most_damaged(holes: Plane) -> list[Window]:
    """None where the whole picture is shown at its own size. Half damaged shows most."""
    if max(holes.width, holes.height) <= PANEL_PX:
        return []
    cell = _DETAIL_PX // 5
    lost = holes.shrunk(cell).astype(np.float32)
    mixed = cv2.blur(lost * (255 - lost), (5, 5), borderType=cv2.BORDER_CONSTANT)
    row, column = divmod(int(mixed.argmax()), mixed.shape[1])
    left, top = (
        max(0, min((at - 2) * cell, size - _DETAIL_PX))
        for at, size in ((column, holes.width), (row, holes.height))
    )
    return [Window(left, top, _DETAIL_PX, _DETAIL_PX).within(holes.width, holes.height)]


def _tinted(rgb: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    doubt = cv2.resize(doubt, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    stops = np.array([_SURE, _EVEN, _DOUBTFUL]).T
    ramp = np.column_stack([np.interp(range(256), [0, 128, 255], band) for band in stops])
    pale = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) // 3 + 170, cv2.COLOR_GRAY2RGB)
    tint = cv2.LUT(cv2.merge([doubt] * 3), ramp.astype(np.uint8)[:, None])
    return cv2.copyTo(tint, doubt, pale)
