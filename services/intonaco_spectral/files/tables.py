"""Tables of spectra: which way they run, and those with a spectrum in each row."""

import re
from pathlib import PurePosixPath

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_io.number_grids import MISSING, Grid, NoNumbersError, number, read_grids
from intonaco_io.tables import unmarked
from intonaco_spectral.files.axes import unit_named
from intonaco_spectral.files.columns import (
    AXIS_HEADING,
    FEWEST_BARE_POINTS,
    FEWEST_POINTS,
    in_columns,
    is_even,
    is_monotonic,
)
from intonaco_spectral.files.saved import Facts, FileUnit, Given, SavedSpectra

_HEADER_WITHIN_ROWS = 100
_BAND_HEADING = re.compile(r"([^\d]{0,12}?)(\d+(?:[.,]\d+)?)[ _]?(nm|[uµμ]m|cm-1)?", re.IGNORECASE)
_NAME_HEADING = re.compile(r"(sample|spectrum|point)?[ _]?(id|name|no\.?|number|code)?|#", re.I)


def read_tables(data: bytes, name: str, given: Given) -> list[SavedSpectra]:
    found, refusal = [], None
    for grid in read_grids(data, name):
        try:
            found += _spectra_of(grid, given)
        except NoNumbersError as error:  # a workbook's sheet of notes
            refusal = error
    if refusal and not found:
        raise refusal
    return found


def _spectra_of(grid: Grid, given: Given) -> list[SavedSpectra]:
    if (header := _row_of_bands(grid)) is not None:
        return [_in_rows(grid, *header)]
    is_number = np.isfinite(grid.numbers)
    counts = is_number.sum(axis=1)
    body = np.flatnonzero(counts >= max(FEWEST_BARE_POINTS, counts.max() / 2))
    if len(body):
        columns = np.flatnonzero(is_number[body].any(axis=0))
        headings = grid.cells[body[0] - 1] if body[0] else []
        is_named = columns[0] > 0 and grid.is_words(body.tolist(), 0)
        if (is_named or len(body) < FEWEST_POINTS) and not any(
            map(AXIS_HEADING.fullmatch, headings)
        ):
            return [_in_rows(grid, int(body[0]) - 1, columns, None)]
    return in_columns(grid, given)


def _row_of_bands(grid: Grid) -> tuple[int, Indices, Floats] | None:
    """A row of wavelengths that has spectra under it: its place, its columns and its values."""
    longest = np.isfinite(grid.numbers).sum(axis=1).max()
    if longest < FEWEST_POINTS:
        return None
    for row, cells in enumerate(grid.cells[: min(_HEADER_WITHIN_ROWS, len(grid.cells) - 1)]):
        matches = [_BAND_HEADING.fullmatch(cell) for cell in cells]
        bands = np.array([number(it[2]) if it else np.nan for it in matches])
        bands = np.where(np.isfinite(grid.numbers[row]), grid.numbers[row], bands)
        columns = np.flatnonzero(np.isfinite(bands))
        run = max(np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1), key=len)
        if len(run) < max(FEWEST_POINTS, longest / 2):
            continue
        if not _is_axis(bands[run], grid, row):
            return None
        _check_unbroken(grid, row, run, columns)
        return row, run, bands[run]
    return None


def _check_unbroken(grid: Grid, row: int, run: Indices, numbered: Indices) -> None:
    """A slip in one heading would otherwise cost every band beyond it."""
    cells, below = grid.cells[row], range(row + 1, len(grid.cells))
    for at in int(run[0]) - 1, int(run[-1]) + 1:
        if not 0 < at < len(cells) or grid.is_words(below, at):
            continue
        is_blank = at < run[0] and cells[at].lower() in MISSING
        is_between = np.isin([at - 1, at + 1], numbered).all()
        if is_between or (is_blank and np.isfinite(grid.numbers[row + 1, at])):
            raise grid.error(row, f"{cells[at][:40]!r} is not a wavelength")


def _is_axis(bands: Floats, grid: Grid, row: int) -> bool:
    if not is_monotonic(bands) or np.abs(np.diff(bands)).max() > 0.8 * np.ptp(bands):
        return False
    corner, down = grid.cells[row][0], grid.numbers[row + 1 :, 0]
    down = down[np.isfinite(down)]
    if len(down) < FEWEST_POINTS or not is_monotonic(down):
        if len(down) >= FEWEST_POINTS and AXIS_HEADING.fullmatch(corner):
            return False
        return bool(bands.max() > 150 or is_even(bands))
    # Both run one way, so one of them numbers the samples.
    if not _NAME_HEADING.fullmatch(corner) or bands.min() < 50:  # or the corner is a band itself
        return bool(bands.min() > 150 > down.max() and bands[0] == grid.numbers[row, 0])
    return bool(corner or down.max() < 150)


def _in_rows(grid: Grid, header: int, columns: Indices, axis: Floats | None) -> SavedSpectra:
    is_number = np.isfinite(grid.numbers[:, columns])
    rows = [
        row
        for row in range(header + 1, len(grid.cells))
        if is_number[row].any()
        and grid.cells[row][0].lower() not in ("total", "sum")
        and (axis is None or grid.cells[row] != grid.cells[header])
    ]
    if not rows:
        raise NoNumbersError(f"{grid.name}: has no spectra under its row of wavelengths")
    grid.check_numbers(rows, columns.tolist())
    headings = grid.cells[header] if header >= 0 else [""] * len(grid.cells[0])
    others = sorted(set(range(len(headings))) - set(columns.tolist()))
    beyond = [at for at in others if at > columns[-1] and not headings[at]]
    for row in rows:
        if axis is not None and np.isfinite(grid.numbers[row, beyond]).any():
            raise grid.error(row, f"has more values than the {len(axis)} wavelengths above it")
    labels: list[Facts] = [
        {headings[at]: grid.cells[row][at] for at in others if headings[at]} for row in rows
    ]
    return SavedSpectra(
        source=grid.name,
        names=_row_names([[grid.cells[row][at] for row in rows] for at in others], len(rows), grid),
        values=grid.numbers[np.ix_(rows, columns)],
        axis=axis,
        unit=None if axis is None else unit_named(headings[columns[0]]) or _unit_of(headings[0]),
        full_scale=100 if grid.cells[rows[0]][columns[0]].endswith("%") else None,
        labels=labels,
        is_titled=bool(others),
    )


def _unit_of(corner: str) -> FileUnit | None:
    return unit_named(corner) if AXIS_HEADING.fullmatch(corner) else None


def _row_names(columns: list[list[str]], count: int, grid: Grid) -> list[str]:
    """The first column of words, with as many others as it takes to tell the rows apart."""
    columns = [[unmarked(cell) for cell in it] for it in columns if any(it)]
    if not columns:
        stem = PurePosixPath(grid.name).stem
        return [stem] if count == 1 else [f"{stem} {at + 1}" for at in range(count)]
    worded = [it for it in columns if np.isnan([number(cell) for cell in it if cell]).any()]
    names = (worded or columns)[0]
    for column in worded[1:]:
        if len(set(zip(names, column, strict=True))) > len(set(names)):
            names = [f"{name} {more}".strip() for name, more in zip(names, column, strict=True)]
    return names
