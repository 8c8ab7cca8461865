"""Columns of numbers and lengths, with either decimal mark and in any usual unit."""

import re

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.tables import Table

MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0}
_UNIT = r"(mm|cm|m|millimet[a-z]+|centimet[a-z]+|met[a-z]+)"
_NOTHING = {"", "-", "na", "n/a", "nan", "#n/a", "null", "none"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)({re.escape(mark)}\d*)?([eE][-+]?\d+)?"  # noqa: RUF001
    )
    for mark, group in (".,", ",.")
}


def axis_heading(axis: str) -> str:
    """The pattern for a position's heading: x, x_mm, X (cm), pos x [m] and the like."""
    word = "(pos|position|coord|coordinate)"
    return rf"({word}_?)?{axis}(_?{word})?((_in)?_?{_UNIT})?"


def read_positions_mm(table: Table, unit: str | None) -> Floats:
    """The x and y columns as (rows, 2), NaN where empty. `unit` serves where the table has none."""
    split = {axis: [_split_unit(cell) for cell in table.texts(axis)] for axis in "xy"}
    numbers = read_numbers(table, {axis: [text for text, _ in split[axis]] for axis in "xy"})
    named = {axis: _heading_unit(table.headings[axis], axis) for axis in "xy"}
    columns = []
    for axis in "xy":
        written = [own for text, own in split[axis] if own]
        stated = named[axis] or named["y" if axis == "x" else "x"]
        if stated and unit and stated != unit:
            raise InputError(
                f"{table.name}: its headings say {stated}, but the unit given is {unit}"
            )
        # A row of units may stand under the header; it holds for the whole column.
        fallback = stated or unit or (written[0] if len(set(written)) == 1 else None)
        if not fallback and any(text and not own for text, own in split[axis]):
            raise InputError(
                f"{table.name}: the {axis} column has no unit; "
                f"head it {axis}_mm, {axis}_cm or {axis}_m, or give --unit"
            )
        scales = [MM_PER_UNIT[own or fallback or "mm"] for _, own in split[axis]]
        columns.append(np.round(numbers[axis] * scales, 6))
    xy_mm = np.stack(columns, axis=1)
    for row in np.flatnonzero(np.isnan(xy_mm).sum(axis=1) == 1)[:1]:
        raise table.error(
            int(row), "one of x and y is missing; leave both empty if the place is unknown"
        )
    for row in np.flatnonzero((np.abs(xy_mm) > 1e10).any(axis=1))[:1]:
        raise table.error(int(row), "the position is too large to be a place on a wall")
    return xy_mm


def _short_unit(word: str) -> str:
    return {"mi": "mm", "ce": "cm", "me": "m"}.get(word[:2], word)


def _heading_unit(heading: str, axis: str) -> str | None:
    match = re.search(rf"(?:_|{axis}){_UNIT}$", heading)
    return _short_unit(match[1]) if match else None


def _split_unit(cell: str) -> tuple[str, str | None]:
    if cell.isdigit():
        return cell, None
    text = " ".join(cell.casefold().replace("−", "-").removeprefix("'").split())
    if text in _NOTHING:
        return "", None
    match = re.search(rf"[(\[]?{_UNIT}[)\]]?$", text)
    return (text[: match.start()].strip(), _short_unit(match[1])) if match else (text, None)


def read_numbers(table: Table, columns: dict[str, list[str]]) -> dict[str, Floats]:
    mark = _decimal_mark(table, columns)
    group = "," if mark == "." else "."
    plain = str.maketrans({mark: ".", group: "", " ": "", "'": "", "’": ""})  # noqa: RUF001

    def number(row: int, text: str, column: str) -> float:
        if not text:
            return np.nan
        try:
            if text.isdigit() or _NUMBER[mark].fullmatch(text):
                return float(text.translate(plain))
        except ValueError:
            pass
        mixed = f" with {mark!r} for decimals, as the others have" if group in text else ""
        raise table.error(
            row, f"{column} is {table.texts(column)[row]!r}, which is not a number{mixed}"
        )

    return {
        column: np.array([number(row, text, column) for row, text in enumerate(texts)])
        for column, texts in columns.items()
    }


def _decimal_mark(table: Table, columns: dict[str, list[str]]) -> str:
    """1,5 and 0.125 show the mark. 1,234 alone does not, and is refused among whole numbers."""
    doubtful: tuple[int, str] | None = None
    whole = False
    for texts in columns.values():
        for row, text in enumerate(texts):
            marks = [] if text.isdigit() else re.findall("[.,]", text)
            if not marks:
                whole |= bool(text.strip("0"))
            elif _GROUPED.fullmatch(text):
                doubtful = doubtful or (row, text)
            elif marks.count(marks[-1]) > 1:
                return "," if marks[-1] == "." else "."
            else:
                return str(marks[-1])
    if doubtful is None:
        return "."
    row, text = doubtful
    if whole:
        raise table.error(
            row,
            f"{text} could be a decimal or a thousand; "
            f"write it as {text[:-4]}{text[-3:]} or as {text}0, and the others likewise",
        )
    return text[-4]
