"""The fit of a cube's sum as a table and a plot, and its maps made ready for a contact sheet."""

from pathlib import Path

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.charts import chart, save
from intonaco_io.tables import write_table
from intonaco_spectral.fluorescence.drawing import draw_spectrum
from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.fluorescence.mapping import ElementMap
from intonaco_spectral.views.maps import SHOWN_SIDE_PX

_SPOT_SIGMAS = 4


def write_fit(path: Path, fit: ElementFit) -> None:
    whole = {"counts": fit.counts, "fitted": fit.fitted, "background": fit.background}
    own = {f"instrument: {name}": curve for name, curve in fit.instrument.items()}
    columns = {"energy_kev": fit.axis_kev, **whole, **fit.parts, **own}
    rows = np.column_stack(list(columns.values())).round(4)
    write_table(path, list(columns), ([f"{it:.12g}" for it in row] for row in rows.tolist()))


def draw_fit(path: Path, title: str, fit: ElementFit) -> None:
    figure, (axes,) = chart(title, 1, 1, (14, 6))
    figure.set_layout_engine("none")  # a fixed layout halves the time
    axes.set_position((0.07, 0.09, 0.91, 0.8))
    draw_spectrum(axes, fit)
    save(figure, path)


def for_sheet(map: ElementMap, values: Floats) -> tuple[str, Floats]:
    """A title, and the map in blocks. A few spots must not be averaged or scaled away."""
    step = max(1, max(values.shape) // SHOWN_SIDE_PX)
    rows, columns = (np.arange(0, size, step) for size in values.shape)
    if map.is_local:
        highest = np.fmax.reduceat(np.fmax.reduceat(values, rows), columns, axis=1)
        return f"{map.name} (in spots)", np.where(highest < _SPOT_SIGMAS * map.noise, 0, highest)
    sums = np.add.reduceat(np.add.reduceat(values, rows), columns, axis=1)
    sizes = np.outer(np.diff(rows, append=len(values)), np.diff(columns, append=values.shape[1]))
    return map.name + ("" if map.significance else " (not found)"), sums / sizes
