"""A sheet of captioned panels, such as before and after."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from intonaco_io.decoding import HYPOTHESIS
from intonaco_io.lettering import typeface

PANEL_PX = 1000  # the longest side of a panel
_MARGIN, _LINE, _LEAST_WIDTH = 16, 30, 330


def save_sheet(
    path: Path, rows: Sequence[Sequence[tuple[str, np.ndarray]]], title: str = HYPOTHESIS
) -> None:
    """Rows of 8-bit sRGB panels. Unless it has a title, it says that it is a reconstruction."""
    step = max(_LEAST_WIDTH, *(rgb.shape[1] for row in rows for _, rgb in row)) + _MARGIN
    heights = [max(len(rgb) for _, rgb in row) + _LINE + _MARGIN for row in rows]
    top = _MARGIN + _LINE + 6
    size = (
        _MARGIN + max(2 * (_LEAST_WIDTH + _MARGIN), step * max(map(len, rows))),
        top + sum(heights),
    )
    sheet = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(sheet)
    pen.text(
        (_MARGIN, _MARGIN),
        title,
        "#a01818" if title == HYPOTHESIS else "#222222",
        typeface(21, "Semibold"),
    )
    for row, height in zip(rows, heights, strict=True):
        for column, (caption, rgb) in enumerate(row):
            left = _MARGIN + column * step
            pen.text((left, top + 4), caption, "#222222", typeface(17))
            sheet.paste(Image.fromarray(rgb), (left, top + _LINE))
        top += height
    metadata = PngInfo()
    metadata.add_text("Description", title)
    sheet.save(path, compress_level=1, pnginfo=metadata)
