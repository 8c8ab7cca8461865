"""Tables of spectra: which way they run, and where their axis is."""

import re
from pathlib import PurePosixPath

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_io.number_grids import Grid, NoNumbersError, number, read_grids
from intonaco_io.tables import unmarked
from intonaco_spectral.files.axes import unit_named
from intonaco_spectral.files.columns import FEWEST_POINTS, check_cells, in_columns, is_monotonic
from intonaco_spectral.files.saved import Facts, SavedSpectra

_BAND_HEADING = re.compile(r"(?:[^\W\d]{0,12}[ _]?)(\d+(?:[.,]\d+)?)[ _]?(?:nm|[uµμ]m|cm-1)?", re.I)


def read_tables(data: bytes, name: str) -> list[SavedSpectra]:
    found, refusal = [], None
    for grid in read_grids(data, name):
        try:
            found += _spectra_of(grid)
        except NoNumbersError as error:  # a workbook's sheet of notes
            refusal = error
    if refusal and not found:
        raise refusal
    return found


def _spectra_of(grid: Grid) -> list[SavedSpectra]:
    is_number = np.isfinite(grid.numbers)
    counts = is_number.sum(axis=1)
    header = _row_of_bands(grid)
    if header is not None:
        return [_in_rows(grid, *header)]
    body = np.flatnonzero(counts >= max(FEWEST_POINTS, counts.max() / 2))
    if len(body):
        first = next(
            at for at in range(is_number.shape[1]) if any(grid.cells[row][at] for row in body)
        )
        is_named = not is_number[body, first].mean() > 0.5
        if is_named or len(body) < FEWEST_POINTS:
            columns = np.flatnonzero(is_number[body].any(axis=0))
            return [_in_rows(grid, int(body[0]) - 1, columns, None)]
    return in_columns(grid)


def _row_of_bands(grid: Grid) -> tuple[int, Indices, Floats] | None:
    """A row of wavelengths that has spectra under it: its place, its columns and its values."""
    for row, cells in enumerate(grid.cells[: min(50, len(grid.cells) - 1)]):
        matches = [_BAND_HEADING.fullmatch(cell) for cell in cells]
        bands = np.array([number(it[1]) if it else np.nan for it in matches])
        bands = np.where(np.isfinite(grid.numbers[row]), grid.numbers[row], bands)
        columns = np.flatnonzero(np.isfinite(bands))
        if len(columns) < FEWEST_POINTS:
            continue
        columns = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
        run = max(columns, key=len)
        if len(run) < FEWEST_POINTS or not _is_axis(bands[run], grid, row, run):
            return None
        return row, run, bands[run]
    return None


def _is_axis(bands: Floats, grid: Grid, row: int, columns: Indices) -> bool:
    if not is_monotonic(bands):
        return False
    down = grid.numbers[row + 1 :, 0]
    down = down[np.isfinite(down)]
    if len(down) >= FEWEST_POINTS and is_monotonic(down):  # numbered samples, one way or the other
        is_counting = down[0] in (0, 1) and (np.diff(down) == 1).all()
        return bool(is_counting and bands.min() > 50 and not unit_named(grid.cells[row][0]))
    steps = np.abs(np.diff(bands))
    # A spectrum can rise all the way too, but not so evenly.
    return bool(bands.max() > 150 or steps.max() < 1.5 * steps.min())


def _in_rows(grid: Grid, header: int, columns: Indices, axis: Floats | None) -> SavedSpectra:
    is_number = np.isfinite(grid.numbers[:, columns])
    rows = [
        row
        for row in range(header + 1, len(grid.cells))
        if is_number[row].any() and (axis is None or grid.cells[row] != grid.cells[header])
    ]
    if not rows:
        raise NoNumbersError(f"{grid.name}: has no spectra under its row of wavelengths")
    check_cells(grid, rows, columns.tolist())
    headings = grid.cells[header] if header >= 0 else [""] * len(grid.cells[0])
    others = sorted(set(range(len(headings))) - set(columns.tolist()))
    if axis is not None:
        for row in rows:
            if any(grid.cells[row][at] and not headings[at] for at in others if at > columns[-1]):
                raise grid.error(row, f"has more values than the {len(axis)} wavelengths above it")
    labels: list[Facts] = [
        {headings[at]: grid.cells[row][at] for at in others if headings[at]} for row in rows
    ]
    words = " ".join(cell for cells in grid.cells[: header + 1] for cell in cells[: columns[0] + 1])
    is_per_cent = grid.cells[rows[0]][columns[0]].endswith("%")
    return SavedSpectra(
        source=grid.name,
        names=_row_names([[grid.cells[row][at] for row in rows] for at in others], len(rows), grid),
        values=grid.numbers[np.ix_(rows, columns)],
        axis=axis,
        unit=None if axis is None else unit_named(words),
        full_scale=100 if is_per_cent else None,
        labels=labels,
    )


def _row_names(columns: list[list[str]], count: int, grid: Grid) -> list[str]:
    """The first column of words, with as many others as it takes to tell the rows apart."""
    columns = [[unmarked(cell) for cell in it] for it in columns if any(it)]
    if not columns:
        stem = PurePosixPath(grid.name).stem
        return [stem] if count == 1 else [f"{stem} {at + 1}" for at in range(count)]
    worded = [it for it in columns if not all(cell.isdecimal() for cell in it)]
    names = (worded or columns)[0]
    for column in worded[1:]:
        if len(set(zip(names, column, strict=True))) > len(set(names)):
            names = [f"{name} {more}".strip() for name, more in zip(names, column, strict=True)]
    return names
