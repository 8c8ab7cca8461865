"""Pictures for a person to check an alignment by."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from intonaco_imaging.registration.following import Alignment
from intonaco_io.arrays import Flags, Floats
from intonaco_io.coverage import Coverage
from intonaco_io.lettering import typeface
from intonaco_io.panels import save_sheet
from intonaco_io.planes import Window
from intonaco_io.rasters import Picture

VIEW_PX = 1400
_CLOSE_PX, _CLOSE_COUNT = 336, 4
_AGREES, _DOES_NOT = (0, 200, 255), (255, 120, 0)


def view_factor(picture: Picture) -> int:
    return -(-max(picture.width, picture.height) // VIEW_PX)


def shown(picture: Picture, window: Window | None = None) -> tuple[np.ndarray, Flags]:
    """8-bit sRGB of a window or, shrunk, of all; and where it has data. Greys are stretched."""
    if window is None:
        picture = picture.shrunk(view_factor(picture))
        window = Window(0, 0, picture.width, picture.height)
        known = Coverage(picture).known(*window)
    else:
        known = picture.greys(*window) > 0
    if not picture.is_grey or not known.any():
        return picture.rgb(*window), known
    greys = picture.greys(*window)
    solid = cv2.erode(known.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    dark, light = np.percentile(greys[solid if solid.any() else known][::3], [0.5, 99.5]).tolist()
    levels = (greys - dark) * (255 / max(light - dark, 1e-9))
    return cv2.cvtColor(levels.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB), known


def write_chequerboard(path: Path, base: Picture, aligned: Picture, centres: Floats) -> None:
    """The whole and, if that is shrunk, some of `centres` at full size."""
    whole = _chequered(base, aligned, None)
    if view_factor(base) > 1 and len(centres):
        # Far apart: the places that lie furthest towards each corner.
        chosen = centres[(centres @ [[-1, 1, -1, 1], [-1, -1, 1, 1]]).argmax(axis=0)]
        chosen += 0.2 * (centres.mean(axis=0) - chosen)
        strip = np.full((_CLOSE_PX + 16, _CLOSE_COUNT * (_CLOSE_PX + 16) - 16, 3), 255, np.uint8)
        for at, (x, y) in enumerate(chosen.astype(int).tolist()):
            window = Window(x - _CLOSE_PX // 2, y - _CLOSE_PX // 2, _CLOSE_PX, _CLOSE_PX)
            strip[16:, at * (_CLOSE_PX + 16) :][:, :_CLOSE_PX] = _chequered(base, aligned, window)
        sheet = Image.new(
            "RGB", (max(whole.shape[1], strip.shape[1]), len(whole) + len(strip)), "white"
        )
        sheet.paste(Image.fromarray(whole))
        sheet.paste(Image.fromarray(strip), (0, len(whole)))
        whole = np.asarray(sheet)
    Image.fromarray(whole).save(path, compress_level=1)


def write_matches(path: Path, base: Picture, found: Alignment) -> None:
    view = cv2.cvtColor(cv2.cvtColor(shown(base)[0], cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    radius = max(2, max(view.shape) // 200)
    places = (found.centres / view_factor(base)).astype(int).tolist()
    for place, agrees in zip(places, found.agreeing, strict=True):
        if agrees:
            cv2.circle(view, place, radius, _AGREES, -1, cv2.LINE_AA)
        else:
            cv2.drawMarker(view, place, _DOES_NOT, cv2.MARKER_TILTED_CROSS, 2 * radius, 2)
    caption = "Dot: both pictures agree here. Cross: they do not show it."
    save_sheet(path, [[(caption, view)]], "Where the alignment is confirmed")


def write_outlines(path: Path, picture: Picture, outlines: Sequence[tuple[str, Floats]]) -> None:
    """Named polygons over the picture."""
    sheet = Image.fromarray(shown(picture)[0])
    pen = ImageDraw.Draw(sheet)
    for name, outline in outlines:
        places = outline / view_factor(picture)
        pen.polygon(places.ravel().tolist(), outline=_AGREES, width=2)
        x, y = places.mean(axis=0).tolist()
        write_label(sheet, x, y, name[:40])
    sheet.save(path, compress_level=1)


def write_label(sheet: Image.Image, x: float, y: float, text: str) -> None:
    pen = ImageDraw.Draw(sheet)
    pen.text((x, y), text, "white", typeface(16), "mm", stroke_width=2, stroke_fill="black")


def _chequered(base: Picture, aligned: Picture, window: Window | None) -> np.ndarray:
    (ours, _), (theirs, known) = shown(base, window), shown(aligned, window)
    side = max(8, max(known.shape) // (4 if window else 10))
    rows, columns = (np.arange(count) // side % 2 == 0 for count in known.shape)
    return cv2.copyTo(theirs, ((rows[:, None] ^ columns) & known).view(np.uint8), ours.copy())
