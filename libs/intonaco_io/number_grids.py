"""Tables that are mostly numbers, whose headings are not known beforehand."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from statistics import median_low

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.formats import WORKBOOK_SUFFIXES
from intonaco_io.tables import Row, splittings

_MOST_CELLS = 16_000_000
_MOST_COLUMNS = 100_000
_TRIED_ROWS = 300
_TRIED_CELLS = 200  # of a row
_SEPARATORS = "\t;|, "
MISSING = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", "#div/0!"}
_RUN_TOGETHER = re.compile(r"[-+\d.,eE]*\d[\s;|]+[-+.]?\d[-+\d.,eE\s;|]*")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?")
_SPELLINGS = str.maketrans({"−": "-", "\xa0": None, "\u202f": None, "'": None, "\u2019": None})


class NoNumbersError(InputError):
    """The file is no table of numbers at all."""


@dataclass(frozen=True)
class Grid:
    name: str
    lines: list[int]
    cells: list[list[str]]  # all of one length
    numbers: Floats  # (row, column); NaN where a cell is no number
    is_spaced: bool = False  # spaces part its cells, and so also the words of a heading

    def is_words(self, rows: Sequence[int], column: int) -> bool:
        tried = list(rows[:: max(1, len(rows) // 100)])
        filled = sum(self.cells[row][column].lower() not in MISSING for row in tried)
        return bool(np.isfinite(self.numbers[tried, column]).sum() < filled / 2)

    def check_numbers(self, rows: Sequence[int], columns: Sequence[int]) -> None:
        """Each of these cells is a number, or says that it has none."""
        for row, column in np.argwhere(np.isnan(self.numbers[np.ix_(rows, columns)])).tolist():
            cell = self.cells[rows[row]][columns[column]]
            if cell.lower() not in MISSING:
                raise self.error(rows[row], f"{cell[:40]!r} is not a number")

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {self.lines[row]}: {cause}")


def read_grids(data: bytes, name: str) -> list[Grid]:
    """A text's one table, or each sheet that holds numbers."""
    separators = "".join(it for it in _SEPARATORS if it == "\t" or it.encode() in data)
    try:
        tables = splittings(data, name, separators)
        if name.lower().endswith(WORKBOOK_SUFFIXES):
            grids = [_grid(name, list(rows)) for rows in tables]
        else:
            grids = [_best_split(name, zip(separators, tables, strict=True))]
    except csv.Error as error:
        raise InputError(f"{name}: not a readable table ({error})") from error
    if grids := [grid for grid in grids if np.isfinite(grid.numbers).sum() > 2]:
        return grids
    raise NoNumbersError(f"{name}: holds no table of numbers")


def number(cell: str, grouping: str = "") -> float:
    """NaN if it is none. `grouping` is the mark that sets thousands apart, if there is one."""
    text = cell.translate(_SPELLINGS).removesuffix("%")
    if " " in text and _SPACED.fullmatch(text):
        text = text.replace(" ", "")
    if "," in text and "." in text:
        grouping = "," if text.rfind(".") > text.rfind(",") else "."
        text = text.replace(grouping, "")
    elif grouping and _GROUPED[grouping].fullmatch(text):
        text = text.replace(grouping, "")
    try:
        value = np.nan if "_" in text else float(text.replace(",", "."))
    except ValueError:
        return np.nan
    return value if abs(value) < np.inf else np.nan


def _best_split(name: str, tables: Iterator[tuple[str, Iterator[Row]]]) -> Grid:
    """The first that gives several numbers in a row, each in a cell of its own."""
    fallback: Iterator[Row] | None = None
    for separator, rows in tables:
        try:
            first = list(islice(rows, _TRIED_ROWS))
        except csv.Error:  # one long line, and not its separator
            continue
        tried = [cells[:_TRIED_CELLS] for _, cells in first if re.search(r"\d", "".join(cells))]
        tried = tried[len(tried) // 2 :][:15]
        counts = [sum(np.isfinite([number(cell) for cell in cells])) for cells in tried]
        joined = [any(_runs_together(cell, separator) for cell in cells) for cells in tried]
        if not tried or median_low(joined):
            continue
        if median_low(counts) > 1 and not _is_one_column(tried):
            if separator == " ":
                return replace(
                    _grid(name, list(map(_rejoined, chain(first, rows)))), is_spaced=True
                )
            return _grid(
                name, _without_padding([*first, *rows]) if separator == "\t" else [*first, *rows]
            )
        fallback = fallback or chain(first, rows)
    return _grid(name, list(fallback or ()))


def _runs_together(cell: str, separator: str) -> bool:
    is_grouped = separator != "," and _SPACED.fullmatch(cell)
    return bool(_RUN_TOGETHER.fullmatch(cell[:80]) and not is_grouped)


def _rejoined(row: Row) -> Row:
    """A unit in brackets belongs to the heading before it, and a comment's mark is no heading."""
    line, cells = row
    joined: list[str] = []
    for cell in cells[cells[0] == "#" :]:
        if joined and cell[:1] in ("(", "[") and joined[-1][:1] not in ("(", "["):
            joined[-1] += f" {cell}"
        elif cell:
            joined.append(cell)
    return line, joined


def _is_one_column(rows: list[list[str]]) -> bool:
    """Decimal commas in a single column split into whole numbers that are no axis."""
    is_split = all(len(row) == 2 and _DECIMAL_COMMA.fullmatch(",".join(row)) for row in rows)
    return is_split and len({row[0] for row in rows}) < len(rows) - 1


def _without_padding(rows: list[Row]) -> list[Row]:
    """Some people line up their columns with several tabs."""
    filled = [(line, [cell for cell in cells if cell]) for line, cells in rows]
    body = slice(len(rows) // 2 if len(rows) > _TRIED_ROWS else min(1, len(rows) - 2), None)
    is_ragged = len({len(cells) for _, cells in rows[body]}) > 1
    return filled if is_ragged and len({len(it) for _, it in filled[body]}) == 1 else rows


def _grid(name: str, rows: list[Row]) -> Grid:
    width = max((len(cells) for _, cells in rows), default=0)
    if width * len(rows) > _MOST_CELLS or width > _MOST_COLUMNS:
        raise InputError(f"{name}: has over {_MOST_CELLS:,} cells or {_MOST_COLUMNS:,} columns")
    cells = [cells + [""] * (width - len(cells)) for _, cells in rows]
    numbers = np.empty((len(rows), width))
    grouping = _grouping(cells)
    step = max(1, 10_000 // max(1, width))
    for at in range(0, len(cells), step):
        flat = _numbers(chain.from_iterable(cells[at : at + step]), grouping)
        numbers[at : at + step] = np.reshape(flat, (-1, width))
    numbers[np.isinf(numbers)] = np.nan
    return Grid(name, [line for line, _ in rows], cells, numbers)


def _numbers(cells: Iterable[str], grouping: str) -> list[float]:
    """As `number`, but several times as quick for the usual cell."""
    numbers = []
    for cell in cells:
        try:
            is_plain = not grouping and "_" not in cell
            numbers.append(float(cell.replace(",", ".")) if is_plain else number(cell, grouping))
        except ValueError:
            numbers.append(number(cell, grouping) if cell else np.nan)
    return numbers


def _grouping(cells: list[list[str]]) -> str:
    """A mark sets thousands apart if it always could, and the other mark is the decimal one."""
    step = max(1, len(cells) // 100)
    tried = [it for row in cells[::-step] for it in row[:_TRIED_CELLS] if np.isfinite(number(it))]
    for mark, other in (",.", ".,"):
        marked = [cell for cell in tried if mark in cell]
        wholes = [cell.partition(other)[0] for cell in marked]
        if (
            marked
            and any(other in it for it in tried)
            and all(map(_GROUPED[mark].fullmatch, wholes))
        ):
            return mark
    for column in islice(zip(*cells[::-step], strict=True), _TRIED_CELLS):  # 950 beside 1,050
        marked = [cell for cell in column if "," in cell]
        whole = sum(cell.isdecimal() and len(cell) == 3 for cell in column)
        if marked and whole > 1 and all(map(_GROUPED[","].fullmatch, marked)):
            return ","
    return ""
