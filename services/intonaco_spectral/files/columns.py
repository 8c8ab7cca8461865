"""Tables with a spectrum in each column."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.number_grids import Grid, NoNumbersError
from intonaco_io.tables import unmarked
from intonaco_spectral.files.axes import unit_under
from intonaco_spectral.files.saved import Given, SavedSpectra
from intonaco_spectral.files.scales import quantity_named

FEWEST_POINTS = 3
FEWEST_BARE_POINTS = 8  # with no axis, fewer are some other list of numbers
_UNIT = r"[\s_,/]*(in )?[(\[]?\s*(nm|[uµμ]m|microns?|cm\S{0,4}1|1/cm|k?ev)?\s*[)\]]?"
AXIS_HEADING = re.compile(
    r"(wave[ _]?(length|number)?s?|wl|wvl|lambda|λ|wellenl\w+|longueur d.onde|lunghezza d.onda"
    rf"|raman[ _]?shift|energy|x|nm|kev|cm-1){_UNIT}([ ._]?\d+)?",
    re.IGNORECASE,
)
_PLAIN_HEADING = re.compile(  # says what was measured, but not on what
    r"[\W_]{0,3}(y|[rt]|abs|values?|counts?|intensity|reflectance|transmittance|absorbance)?"
    r"[\W_]{0,4}(a\.?u\.?|counts)?[\W_]{0,3}",
    re.IGNORECASE,
)
_COUNTING_HEADING = re.compile(r"|no?\.?|index|band|pixel|ch(annel)?|unnamed: 0", re.IGNORECASE)
_PER_CENT = re.compile(r"(?<![\d\s])\s*%|^%")  # but not the 50% of a tint

Headings = dict[int, list[str]]  # by column, from the top down


def is_monotonic(values: Floats) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    is_one_way = len(steps) and ((steps >= 0).all() or (steps <= 0).all())
    return bool(is_one_way and steps.astype(bool).mean() > 0.9)


def is_even(values: Floats) -> bool:
    """A spectrum can rise all the way too, but not so evenly as an axis."""
    steps = np.abs(np.diff(values[np.isfinite(values)]))
    return bool(steps.max() < 1.5 * steps.min())


def in_columns(grid: Grid, given: Given) -> list[SavedSpectra]:
    rows, header = _body(grid)
    words = [at for at in range(grid.numbers.shape[1]) if grid.is_words(rows, at)]
    filled = np.flatnonzero(np.isfinite(grid.numbers[rows]).any(axis=0)).tolist()
    columns = [at for at in filled if at not in words]
    grid.check_numbers(rows, columns)
    headings = {at: [grid.cells[row][at].lstrip("# ") for row in header] for at in columns}
    if header and not any(any(grid.cells[row][columns[-1] :]) for row in header):
        longer = next(row for row in rows if grid.cells[row][columns[-1]])
        raise grid.error(
            longer,
            "has more cells than there are headings; "
            "if numbers have decimal commas, save with semicolons between cells",
        )
    named = [at for at in columns if any(map(AXIS_HEADING.fullmatch, headings[at]))]
    if named and words and len(columns) == 2:
        return _stacked(grid, rows, words, named[0], headings)
    axes = [at for at in named if at == columns[0] or is_monotonic(grid.numbers[rows, at])]
    if not axes and len(columns) > 1 and _is_axis(grid.numbers[rows, columns[0]], given):
        axes = columns[:1]
    if not axes:
        if words or len(rows) < FEWEST_BARE_POINTS:
            raise NoNumbersError(f"{grid.name}: no column or row of it runs like a spectrum's axis")
        return [replace(_block(grid, rows, None, columns, headings), may_run_across=not header)]
    others = [
        at
        for at in columns[: columns.index(axes[0])]
        if not _COUNTING_HEADING.fullmatch("".join(headings[at]))
    ]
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
    counts, in_column = is_number.sum(axis=1), is_number.sum(axis=0)
    first = int((in_column >= in_column.max() / 2).argmax())
    rows = np.flatnonzero(is_number[:, first])
    full = rows[counts[rows] >= min(2, np.median(counts[rows]))]
    rows = rows[rows >= full[0]]
    if len(rows) < FEWEST_POINTS:
        raise NoNumbersError(f"{grid.name}: holds no spectrum of {FEWEST_POINTS} or more points")
    above = grid.cells[: rows[0]][-50:]
    for row in np.setdiff1d(np.arange(rows[0], rows[-1]), rows):
        if grid.cells[row] not in above and (counts[row] or in_column.sum() == in_column[first]):
            raise grid.error(row, f"{grid.cells[row][first][:40]!r} is not a number")
    width = int(np.median(counts[rows]))
    if rows[0] and width > 1 and counts[rows[0] - 1] == width - 1:  # names, or a point with a slip?
        cell = grid.cells[rows[0] - 1][first]
        is_under_headings = any(AXIS_HEADING.fullmatch(cells[first]) for cells in above[-2:-1])
        if (is_under_headings or cell[:1].isdigit()) and not AXIS_HEADING.fullmatch(cell):
            raise grid.error(rows[0] - 1, f"{cell[:40]!r} is not a number")
    header: list[int] = []
    for row in range(rows[0] - 1, max(-1, rows[0] - 3), -1):
        cells = grid.cells[row]
        is_title = not any(cells[first + 1 :]) and width > 1
        if is_title or (grid.is_spaced and sum(map(bool, cells)) > len(in_column.nonzero()[0])):
            break
        header.insert(0, row)
        if not all(_is_plain(cell) or AXIS_HEADING.fullmatch(cell.strip("[]()")) for cell in cells):
            break  # names; only a row of units has another above it
    return rows.tolist(), header


def _is_plain(heading: str) -> bool:
    return _PLAIN_HEADING.fullmatch(heading) is not None


def _is_axis(values: Floats, given: Given) -> bool:
    if is_monotonic(values):
        return bool(given.wavelengths is None or np.nanmax(values) > 150 or is_even(values))
    # Wavelengths out of order, or from two detectors that overlap.
    is_distinct = len(np.unique(values)) > 0.9 * len(values)
    return bool(given.wavelengths is None and np.nanmin(values) >= 150 and is_distinct)


def _stacked(
    grid: Grid, rows: list[int], words: list[int], axis: int, headings: Headings
) -> list[SavedSpectra]:
    """One value to a row, with its spectrum's name and its wavelength."""
    groups: dict[str, list[int]] = {}
    for row in rows:
        groups.setdefault(" ".join(unmarked(grid.cells[row][at]) for at in words), []).append(row)
    values = [at for at in headings if at != axis]
    is_named = len(groups) == 1 and not all(map(_is_plain, headings[values[0]]))
    if is_named or len(groups) > len(rows) / FEWEST_POINTS or "" in groups:  # the words are remarks
        return [_block(grid, rows, axis, values, headings)]
    return [
        replace(_block(grid, own, axis, values, headings), names=[name], is_titled=True)
        for name, own in groups.items()
    ]


def _block(
    grid: Grid, rows: list[int], axis: int | None, columns: list[int], headings: Headings
) -> SavedSpectra:
    notes = []
    if axis is not None:
        rows = [row for row in rows if np.isfinite(grid.numbers[row, axis])]
        is_copy = np.isclose(
            grid.numbers[np.ix_(rows, columns)].T, grid.numbers[rows, axis], 1e-3
        ).all(1)
        copies = [] if is_copy.all() else np.array(columns)[is_copy].tolist()
        columns = [at for at in columns if at not in copies]
        for at in copies:
            name = " ".join(headings[at]) or f"column {at + 1}"
            notes.append(f"{grid.name}: {name} repeats the axis, and is left out")
    texts = [" ".join(headings[at]) for at in columns]
    quantities = {quantity_named(text) for text in texts}
    is_per_cent = all(map(_PER_CENT.search, texts)) or grid.cells[rows[0]][columns[0]][-1:] == "%"
    return SavedSpectra(
        source=grid.name,
        names=_names(
            grid, [headings[at] for at in columns], [] if axis is None else headings[axis]
        ),
        values=grid.numbers[np.ix_(rows, columns)].T,
        axis=None if axis is None else grid.numbers[rows, axis],
        unit=None
        if axis is None
        else unit_under(" ".join(headings[axis]), grid.numbers[rows, axis]),
        quantity=quantities.pop() if len(quantities) == 1 else None,
        full_scale=100 if is_per_cent else None,
        notes=notes,
    )


def _names(grid: Grid, headings: Sequence[list[str]], over_axis: list[str]) -> list[str]:
    stem = PurePosixPath(grid.name).stem
    if len(headings) > 1:
        return [
            unmarked(next(filter(None, it), f"{stem} {at}")) for at, it in enumerate(headings, 1)
        ]
    # A Cary writes each sample's name above its wavelengths.
    words = [it for it in headings[0] if not _is_plain(it)] or over_axis[:-1]
    return [
        unmarked(words[0]) if words and words[0] and not AXIS_HEADING.fullmatch(words[0]) else stem
    ]
