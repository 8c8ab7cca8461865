"""The one reader of users' tables, as spreadsheets save them and people type them."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from intonaco_io.errors import InputError
from intonaco_io.formats import WORKBOOK_SUFFIXES

MOST_BYTES = 32 << 20
_MOST_CELLS = 10_000_000
_HEADER_WITHIN_ROWS = 50
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row = tuple[int, list[str]]  # the line number, and the cells


class MissingColumnsError(InputError):
    """The file is not the table that was looked for."""


@dataclass(frozen=True)
class Table:
    name: str
    headings: dict[str, str]  # by column, as normalised: "X (mm)" is "x_mm"
    lines: list[int]
    cells: dict[str, list[str]]  # by column

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def texts(self, column: str) -> list[str]:
        """A column's cells; all empty if the table lacks it."""
        return self.cells.get(column) or [""] * len(self.lines)

    def only(self, rows: Sequence[int]) -> Table:
        cells = {column: [texts[row] for row in rows] for column, texts in self.cells.items()}
        return Table(self.name, self.headings, [self.lines[row] for row in rows], cells)

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {self.lines[row]}: {cause}")


def read_table_file(
    path: Path, name: str, columns: Mapping[str, str], required: Collection[str]
) -> Table:
    with path.open("rb") as file:
        return read_table(file.read(MOST_BYTES + 1), name, columns, required)


def read_table(
    data: bytes, name: str, columns: Mapping[str, str], required: Collection[str]
) -> Table:
    """Read the `columns`, each given as a pattern for its normalised heading.

    The separator, the sheet and the header row are those in which the required columns appear.
    """
    closest: tuple[int, list[str]] = (-1, [])
    try:
        for rows in splittings(data, name):
            for line, cells in islice(rows, _HEADER_WITHIN_ROWS):
                headings = [_normalised(cell) for cell in cells]
                places = {
                    column: [at for at, text in enumerate(headings) if re.fullmatch(pattern, text)]
                    for column, pattern in columns.items()
                }
                found = sum(bool(places[column]) for column in required)
                if found == len(required):
                    return _table(name, (line, headings), places, rows)
                if found > closest[0]:
                    closest = found, cells
    except csv.Error as error:
        raise InputError(f"{name}: not a readable table ({error})") from error
    seen = f"the nearest row reads {', '.join(closest[1])[:100]!r}" if closest[1] else "it is empty"
    raise MissingColumnsError(
        f"{name}: no header row with the columns {', '.join(required)}; {seen}"
    )


def splittings(data: bytes, name: str, separators: str = ",;\t| ") -> Iterator[Iterator[Row]]:
    """The rows that are not empty: of each sheet, or of the text as each separator splits it."""
    if len(data) > MOST_BYTES:
        raise InputError(f"{name}: larger than the limit of {MOST_BYTES >> 20} MiB for a table")
    if name.lower().endswith(WORKBOOK_SUFFIXES):
        return _sheets(data, name)
    text = decoded(data, name)
    return (_split(text, separator) for separator in separators)


def decoded(data: bytes, name: str) -> str:
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=0.6
    ).best()
    if match is None:
        raise InputError(f"{name}: not a text table; save it as CSV (UTF-8) or .xlsx")
    return str(match).removesuffix("\x1a")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def as_text(cell: str) -> str:
    """A user's words, marked so that no spreadsheet runs them. The reader takes the mark off."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def unmarked(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def _table(name: str, header: Row, places: dict[str, list[int]], rows: Iterator[Row]) -> Table:
    header_line, headings = header
    for column, found in places.items():
        if len(found) > 1:
            both = " and ".join(headings[at] for at in found)
            raise InputError(
                f"{name}, line {header_line}: both {both} could be the {column} column"
            )
    place = {column: found[0] for column, found in places.items() if found}
    lines = []
    cells: dict[str, list[str]] = {column: [] for column in place}
    first = min(place.values())
    for line, row in rows:
        if any(row[len(headings) :]):
            raise InputError(
                f"{name}, line {line}: {len(row)} cells under {len(headings)} headings; "
                "if numbers have decimal commas, save with semicolons between cells"
            )
        row += [""] * (len(headings) - len(row))
        repeated = (
            len(row[first]) < 40
            and _normalised(row[first]) == headings[first]
            and [_normalised(cell) for cell in row[: len(headings)]] == headings
        )
        if repeated or not any(row[at] for at in place.values()):
            continue
        lines.append(line)
        for column, at in place.items():
            cells[column].append(unmarked(row[at]))
    return Table(name, {column: headings[at] for column, at in place.items()}, lines, cells)


def _normalised(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    for line, raw in rows:
        cells = [cell.strip() for cell in raw]
        if any(cells) and not (cells[0].startswith("#") and not any(cells[1:])):
            yield line, cells


def _split(text: str, separator: str) -> Iterator[Row]:
    spaced = text.replace("\t", " ") if separator == " " else text
    reader = csv.reader(io.StringIO(spaced, newline=""), delimiter=separator, skipinitialspace=True)
    yield from _filled((reader.line_num, cells) for cells in reader)


def _sheets(data: bytes, name: str) -> Iterator[Iterator[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > 16 * MOST_BYTES:
                    raise InputError(f"{name}: unpacks to more than {MOST_BYTES >> 16} MiB")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for title in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            if sheet.total_height * sheet.total_width > _MOST_CELLS:
                raise InputError(f"{name}: sheet {title!r} spans more than {_MOST_CELLS:,} cells")
            rows = enumerate(sheet.to_python(skip_empty_area=False), start=1)
            yield _filled((line, [_cell_text(cell) for cell in row]) for line, row in rows)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name}: not a readable workbook ({error})") from error


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from looking like a grouped thousand.
        return str(int(cell)) if cell.is_integer() else f"{cell:.9f}"
    return str(cell)
