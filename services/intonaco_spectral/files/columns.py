"""Tables with a spectrum in each column."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.number_grids import Grid, NoNumbersError
from intonaco_io.tables import unmarked
from intonaco_spectral.files.axes import unit_named
from intonaco_spectral.files.saved import SavedSpectra
from intonaco_spectral.files.scales import quantity_named

FEWEST_POINTS = 3
_MISSING = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", "#div/0!"}
_UNIT = r"[\s_]*[(\[]?\s*(nm|[uµμ]m|microns?|cm\S{0,4}1|1/cm|k?ev)?\s*[)\]]?"
_AXIS_HEADING = re.compile(
    r"(wave[ _]?(length|number)?s?|wl|wvl|lambda|λ|wellenl\w+|longueur d.onde|lunghezza d.onda"
    rf"|raman[ _]?shift|energy|x|nm|kev|cm-1){_UNIT}([ ._]?\d+)?",
    re.IGNORECASE,
)
_COUNTING_HEADING = re.compile(r"|#|no?\.?|index|band|pixel|ch(annel)?|unnamed: 0", re.IGNORECASE)
_PLAIN_HEADING = re.compile(
    r"[\W_]*(y|[rt]|abs|values?|data|counts?|intensity|reflectance|transmittance|absorbance)?"
    r"[\W_]*(a\.?u\.?|counts)?[\W_]*",
    re.IGNORECASE,
)


def is_monotonic(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(((steps >= 0).all() or (steps <= 0).all()) and steps.astype(bool).mean() > 0.9)


def check_cells(grid: Grid, rows: Sequence[int], columns: Sequence[int]) -> None:
    for row, column in np.argwhere(np.isnan(grid.numbers[np.ix_(rows, columns)])):
        cell = grid.cells[rows[row]][columns[column]]
        if cell.lower() not in _MISSING:
            raise grid.error(rows[row], f"{cell[:40]!r} is not a number")


def in_columns(grid: Grid) -> list[SavedSpectra]:
    rows, header = _body(grid)
    columns = np.flatnonzero(np.isfinite(grid.numbers[rows]).mean(axis=0) > 0).tolist()
    columns = [at for at in columns if not _is_words(grid, rows, at)]
    check_cells(grid, rows, columns)
    headings = {at: [grid.cells[row][at].lstrip("# ") for row in header] for at in columns}
    axes = [at for at in columns if any(map(_AXIS_HEADING.fullmatch, headings[at]))]
    if len(columns) == 1 or (not axes and not _is_axis(grid.numbers[rows, columns[0]])):
        if len(columns) > 1 and _is_nearly_axis(grid.numbers[rows, columns[0]]):
            axes = columns[:1]
        else:
            return [_block(grid, rows, None, columns, headings)]
    axes = axes or columns[:1]
    before = [at for at in columns if at < axes[0]]
    others = [at for at in before if not _COUNTING_HEADING.fullmatch("".join(headings[at]))]
    blocks = []
    for axis, end in pairwise([*axes, len(grid.cells[0])]):
        if own := [*others, *(at for at in columns if axis < at < end)]:
            blocks.append(_block(grid, rows, axis, own, headings))
        others = []
    if not blocks:
        raise NoNumbersError(f"{grid.name}: has an axis, but no spectra")
    return blocks


def _body(grid: Grid) -> tuple[list[int], list[int]]:
    """The rows of numbers, and the rows of headings above them."""
    is_number = np.isfinite(grid.numbers)
    first = int((is_number.sum(axis=0) >= is_number.sum(axis=0).max() / 2).argmax())
    counts = is_number.sum(axis=1)
    rows = np.flatnonzero(is_number[:, first])
    full = rows[counts[rows] >= min(2, np.median(counts[rows]))]
    rows = rows[rows >= full[0]]
    if len(rows) < FEWEST_POINTS:
        raise NoNumbersError(f"{grid.name}: holds no spectrum of {FEWEST_POINTS} or more points")
    above = grid.cells[: rows[0]]
    for row in np.setdiff1d(np.arange(rows[0], rows[-1]), rows):
        if counts[row] and grid.cells[row] not in above:
            raise grid.error(row, f"{grid.cells[row][first][:40]!r} is not a number")
    width = int(np.median(counts[rows]))
    header: list[int] = []
    for row in range(rows[0] - 1, max(-1, rows[0] - 3), -1):
        if 2 * sum(map(bool, grid.cells[row])) < width + (width < 4):
            break
        header.insert(0, row)
        if not all(_PLAIN_HEADING.fullmatch(it) or unit_named(it) for it in grid.cells[row]):
            break  # names; only a row of units has another above it
    return rows.tolist(), header


def _is_words(grid: Grid, rows: list[int], column: int) -> bool:
    words = sum(grid.cells[row][column].lower() not in _MISSING for row in rows[:200])
    return bool(np.isfinite(grid.numbers[rows[:200], column]).sum() < words / 2)


def _is_axis(values: Floats) -> bool:
    return is_monotonic(values[np.isfinite(values)])


def _is_nearly_axis(values: Floats) -> bool:
    """Wavelengths out of order, or from two detectors that overlap."""
    return bool(np.nanmin(values) >= 100 and len(np.unique(values)) > 0.9 * len(values))


def _block(
    grid: Grid,
    rows: list[int],
    axis: int | None,
    columns: list[int],
    headings: dict[int, list[str]],
) -> SavedSpectra:
    notes = []
    if axis is not None:
        rows = [row for row in rows if np.isfinite(grid.numbers[row, axis])]
        along = grid.numbers[rows, axis]
        for at in [at for at in columns if np.array_equal(grid.numbers[rows, at], along)]:
            if len(columns) > 1:
                columns = [it for it in columns if it != at]
                name = " ".join(headings[at]) or f"column {at + 1}"
                notes.append(f"{grid.name}: {name} repeats the axis, and is left out")
    stem = PurePosixPath(grid.name).stem
    names = []
    for count, at in enumerate(columns, start=1):
        words = [it for it in headings[at] if not _PLAIN_HEADING.fullmatch(it)]
        if not words and axis is not None and len(headings[axis]) > 1 and len(columns) == 1:
            words = [it for it in headings[axis][:1] if not _AXIS_HEADING.fullmatch(it)]
        names.append(
            unmarked(words[0]) if words else stem if len(columns) == 1 else f"{stem} {count}"
        )
    texts = [" ".join(headings[at]) for at in columns]
    quantities = {quantity_named(text) for text in texts}
    is_per_cent = all(re.search(r"(?<![\d\s])\s*%|^%", text) for text in texts)
    return SavedSpectra(
        source=grid.name,
        names=names,
        values=grid.numbers[np.ix_(rows, columns)].T,
        axis=None if axis is None else grid.numbers[rows, axis],
        unit=None if axis is None else unit_named(" ".join(headings[axis][::-1])),
        quantity=quantities.pop() if len(quantities) == 1 else None,
        full_scale=100 if is_per_cent or grid.cells[rows[0]][columns[0]].endswith("%") else None,
        notes=notes,
    )
