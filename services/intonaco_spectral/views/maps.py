"""The one way to write a map: its numbers as a TIFF, and a contact sheet to look at."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import ceil, sqrt
from pathlib import Path

import numpy as np
import tifffile

from intonaco_io.arrays import Floats

SHOWN_SIDE_PX = 800
_SHEET_WIDTH_IN = 14.0
_PERCENTILES = (0.5, 99.5)  # a few hot pixels do not set the scale


def write_map(path: Path, values: Floats) -> None:
    """(row, column) as float32. NaN is where there is no value."""
    tifffile.imwrite(path, np.asarray(values, np.float32), photometric="minisblack", metadata=None)


@contextmanager
def map_by_rows(path: Path, width: int, height: int) -> Iterator[Callable[[Floats], object]]:
    """The same file, for a map too large to hold: give its strips in turn, from the top."""
    start, _ = tifffile.imwrite(
        path,
        shape=(height, width),
        dtype=np.float32,
        photometric="minisblack",
        metadata=None,
        returnoffset=True,
    ) or (0, 0)
    with path.open("r+b") as file:
        file.seek(start)
        yield lambda rows: file.write(np.ascontiguousarray(rows, np.float32).data)


def write_sheet(
    path: Path,
    title: str,
    maps: Mapping[str, Floats],
    unit: str,
    *,
    limits: tuple[float, float] | None = None,
    colours: str = "viridis",
    size_px: tuple[int, int] | None = None,
) -> None:
    """A PNG of the maps by name, each with a colour bar. Without `limits`, each has its own.

    `size_px` is the scan's width and height, if the maps are already reduced.
    """
    from matplotlib import colormaps

    from intonaco_io.charts import chart, plain, save

    height, width = next(iter(maps.values())).shape if maps else (1, 1)
    shape = min(max(height / width, 0.25), 2.5)
    columns = max(1, min(len(maps), 6, round(sqrt(1.5 * len(maps) * shape))))
    rows = max(1, ceil(len(maps) / columns))
    cell_in = min(_SHEET_WIDTH_IN / columns, 7 / max(1, shape))
    size_in = max(6, columns * cell_in), 0.6 + rows * (0.5 + (cell_in - 1.1) * shape)
    figure, panels = chart(title, rows, columns, size_in)
    # Laying out by constraints takes longer than all the drawing.
    figure.set_layout_engine(None)
    figure.subplots_adjust(
        0.45 / size_in[0], 0.3 / size_in[1], 1 - 0.95 / size_in[0], 1 - 0.8 / size_in[1],
        wspace=1.25 / (cell_in - 1.25), hspace=0.5 / ((cell_in - 1.1) * shape),
    )  # fmt: skip
    palette = colormaps[colours].with_extremes(bad="0.75")
    for at, (panel, (name, values)) in enumerate(zip(panels, maps.items(), strict=False)):
        shown = reduced(values, SHOWN_SIDE_PX)
        low, high = limits or _limits(shown)
        across, down = size_px or values.shape[::-1]
        extent = -0.5, across - 0.5, down - 0.5, -0.5
        aspect = "equal" if shape == height / width else "auto"
        image = panel.imshow(shown, palette, vmin=low, vmax=high, extent=extent, aspect=aspect)
        panel.set_title(plain(name), fontsize=10, loc="left", y=1)
        panel.tick_params(labelsize=7)
        if at:  # the first map's pixels stand for all
            panel.set(xticks=[], yticks=[])
        bar = figure.colorbar(image, cax=panel.inset_axes((1.02, 0, 0.04, 1)))
        bar.ax.locator_params(nbins=4)
        bar.ax.tick_params(labelsize=7)
        bar.set_label(plain(unit), fontsize=8)
    for panel in panels[len(maps) :]:
        panel.set_visible(False)
    save(figure, path)


def reduced(values: Floats, longest_side: int) -> Floats:
    """Every n-th pixel, so that neither side is much longer than `longest_side`."""
    step = max(1, max(values.shape[:2]) // longest_side)
    return np.asarray(values[::step, ::step], np.float32)


def _limits(values: Floats) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    if not known.size:
        return 0, 1
    low, high = np.percentile(known, _PERCENTILES)
    if high <= low:
        low, high = known.min(), known.max()
    return float(low), float(high if high > low else low + 1)
