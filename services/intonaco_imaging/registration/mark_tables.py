"""Tables of marked places."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from intonaco_imaging.registration.marks import Marks
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.lengths import axis_heading, read_numbers, read_positions_mm
from intonaco_io.tables import Table, read_table_file

_PIXELS = "(px|pixels?)"


def read_pairs(path: Path, name: str) -> Marks:
    """`image_x,image_y,base_x,base_y`, in pixels."""
    sides = {"image": "(image|img|picture|moving|source|src)", "base": "(base|fixed|target|dst)"}
    columns = {
        f"{side}_{axis}": f"({words}_?{axis}|{axis}_?{words})(_{_PIXELS})?"
        for side, words in sides.items()
        for axis in "xy"
    }
    table = read_table_file(path, name, columns, columns)
    return _marks(table, _stacked(table, columns), 2)


def read_measured_points(path: Path, name: str) -> Marks:
    """`x_px,y_px,x_mm,y_mm`; the surface's may be in cm or m."""
    pixels = {f"{axis}_px": f"{axis}_?{_PIXELS}|({_PIXELS}|image)_?{axis}" for axis in "xy"}
    columns = pixels | {axis: axis_heading(axis) for axis in "xy"}
    table = read_table_file(path, name, columns, columns)
    return _marks(table, np.hstack([_stacked(table, pixels), read_positions_mm(table, None)]), 4)


def _stacked(table: Table, columns: Mapping[str, str]) -> Floats:
    numbers = read_numbers(table, {column: table.texts(column) for column in columns})
    return np.column_stack(list(numbers.values()))


def _marks(table: Table, rows: Floats, least: int) -> Marks:
    for row in np.flatnonzero(~np.isfinite(rows).all(axis=1))[:1]:
        raise table.error(int(row), "a point needs all four of its numbers")
    if len(rows) < least:
        raise InputError(f"{table.name}: needs at least {least} points, and has {len(rows)}")
    names = [f"line {line}" for line in table.lines]
    return Marks(table.name, names, rows[:, :2].copy(), rows[:, 2:].copy())
