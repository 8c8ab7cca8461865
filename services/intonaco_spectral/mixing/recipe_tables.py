"""The recipes of paint-outs, as people write them down."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from intonaco_io.errors import InputError
from intonaco_io.tables import Row, splittings, unmarked

_NAME = r"(paint ?out|drawdown|sample|spectrum|mixture|mix|swatch|recipe)?( ?(name|code|id|no))?"
_PAINT = r"(paint|pigment|colou?rant|component|ingredient)( name)?( ?\d+)?"
_AMOUNT = (
    r"(amount|fraction|share|parts?|per ?cent(age)?|weight|mass|grams?|g|wt|%|ratio)( .*|\d+)?"
)
_THICKNESS = r"(\w+ )?thickness\b.*"
_ASIDE = r"(notes?|comments?|remarks?|description|date|total|sum)\b.*"
_ASIDE_ROW = r"total|sum|`+"
_UNIT = r"\s*[(\[]\s*(?:wt\.? ?)?(%|g|mg|ml|parts?)\s*[)\]]$|\s*(%)$"
_NUMBER = re.compile(r"((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,2})?)\s*(%|mg|g|ml|parts?|[uµμ]m|mm)?")
_HEADER_WITHIN_ROWS = 50


@dataclass
class WrittenRecipe:
    name: str
    line: int
    amounts: dict[str, float] = field(default_factory=dict)
    thickness: float | None = None

    @property
    def shares(self) -> dict[str, float]:
        total = sum(self.amounts.values())
        return {paint: amount / total for paint, amount in self.amounts.items() if amount}


class _Entry(NamedTuple):
    line: int
    name: str
    paint: str
    amount: str
    thickness: str = ""


def read_recipes(data: bytes, name: str) -> dict[str, WrittenRecipe]:
    """By each paint-out's `name_key`. Amounts are in any one unit, and need not sum to 100.

    A table has a column for each paint; or `paint` and `amount` columns, once or side by side;
    or, as REVIGO writes it, a name and then `Paint-Paint|90-10`.
    """
    try:
        for split in splittings(data, name, "\t;,| "):
            rows = list(split)
            if entries := _in_one_cell(rows, name) or _under_headings(rows, name):
                return _gathered(entries, name)
    except csv.Error as error:
        raise InputError(f"{name}: not a readable table ({error})") from error
    raise InputError(
        f"{name}: no recipes found. Give a header row with `name` and a column for each paint, "
        "or with the columns name, paint and amount"
    )


def name_key(name: str) -> str:
    """The same for all spellings of a name."""
    return " ".join(unicodedata.normalize("NFKC", unmarked(name)).casefold().split()).rstrip(".")


def _in_one_cell(rows: list[Row], name: str) -> list[_Entry]:
    entries = []
    for line, cells in rows:
        match = re.fullmatch(r"([^|]+)\|([\d.,\s-]+)", cells[1]) if len(cells) > 1 else None
        if match and not any(cells[2:]):
            paints, amounts = match[1].split("-"), match[2].split("-")
            if len(paints) != len(amounts):
                raise InputError(
                    f"{name}, line {line}: {len(paints)} paints, but {len(amounts)} amounts"
                )
            entries += [_Entry(line, cells[0], *it) for it in zip(paints, amounts, strict=True)]
        elif entries:
            raise InputError(f"{name}, line {line}: not a name and then Paint-Paint|90-10")
    return entries


def _under_headings(rows: list[Row], name: str) -> list[_Entry]:
    for at, (_, headings) in enumerate(rows[:_HEADER_WITHIN_ROWS]):
        words = [re.sub(r"[^\w%]+|_", " ", it.casefold()).strip() for it in headings]
        if sum(map(bool, words)) < 2:
            continue
        named = [column for column in _columns(words, _NAME) if words[column]]
        following = rows[at + 1][1] if at + 1 < len(rows) else []
        if named or any(_NUMBER.fullmatch(cell.casefold()) for cell in following[1:]):
            body = [(line, cells) for line, cells in rows[at + 1 :] if cells != headings]
            return list(_entries(body, headings, words, named[0] if named else 0, name))
    return []


def _columns(words: list[str], pattern: str) -> list[int]:
    return [at for at, word in enumerate(words) if re.fullmatch(pattern, word)]


def _entries(
    rows: list[Row], headings: list[str], words: list[str], names: int, name: str
) -> Iterator[_Entry]:
    paints, amounts = _columns(words, _PAINT), _columns(words, _AMOUNT)
    thick = _columns(words, _THICKNESS)
    aside = {names, *thick, *_columns(words, _ASIDE), *_columns(words, _NAME)}
    is_long = bool(paints) and len(paints) == len(amounts)
    own = ""
    for line, row in rows:
        if any(row[len(headings) :]):
            raise InputError(
                f"{name}, line {line}: {len(row)} cells under {len(headings)} headings; "
                "if numbers have decimal commas, save with semicolons between cells"
            )
        cells = row + [""] * (len(headings) - len(row))
        own = cells[names] or (own if is_long else "")  # a name may stand once for several rows
        if re.fullmatch(_ASIDE_ROW, own.casefold()) or (
            not own and not re.search(r"\d", "".join(cells))
        ):
            continue  # a sum, or a row of units
        if not own:
            raise InputError(f"{name}, line {line}: the paint-out has no name")
        if is_long:
            listed = [(cells[at], cells[by]) for at, by in zip(paints, amounts, strict=True)]
            if any(bool(paint) != bool(amount) for paint, amount in listed):
                raise InputError(f"{name}, line {line}: each paint needs an amount beside it")
        else:
            listed = [
                _with_unit(heading[:200], cells[at])
                for at, heading in enumerate(headings)
                if at not in aside
            ]
        for paint, amount in listed:
            if paint:
                yield _Entry(line, own, paint, amount, cells[thick[0]] if thick else "")


def _with_unit(heading: str, amount: str) -> tuple[str, str]:
    """A paint's name, and its amount with any unit that the heading gave."""
    if not (match := re.search(_UNIT, heading, re.IGNORECASE)):
        return heading, amount
    unit = match[1] or match[2]
    return heading[: match.start()], amount + unit * amount[-1:].isdigit()


def _gathered(entries: list[_Entry], name: str) -> dict[str, WrittenRecipe]:
    recipes: dict[str, WrittenRecipe] = {}
    spellings: dict[str, str] = {}
    units: dict[str, str] = {}
    for line, own, written, amount, thickness in entries:
        place = f"{name}, line {line}"
        recipe = recipes.setdefault(name_key(own), WrittenRecipe(unmarked(own), line))
        paint = " ".join(unmarked(written).split())
        paint = spellings.setdefault(name_key(paint), paint)
        if paint in recipe.amounts:
            raise InputError(f"{place}: {recipe.name} has an amount of {paint} already")
        recipe.amounts[paint], unit = _number(amount, f"{place}: the amount of {paint}")
        if unit and units.setdefault(recipe.name, unit) != unit:
            raise InputError(f"{place}: give all of {recipe.name}'s amounts in one unit")
        if thickness:
            size, unit = _number(thickness, f"{place}: the thickness")
            recipe.thickness = size * (1000 if unit == "mm" else 1) or None
    for recipe in recipes.values():
        if not any(recipe.amounts.values()):
            raise InputError(f"{name}, line {recipe.line}: {recipe.name} has no paint in it")
    return recipes


def _number(cell: str, what: str) -> tuple[float, str]:
    if not cell.strip(" -\u2013\u2014"):
        return 0, ""
    if not (match := _NUMBER.fullmatch(cell[:40].strip().lower())):
        raise InputError(f"{what} is {cell[:40]!r}, not a number of 0 or more")
    return float(match[1].replace(",", ".")), (match[2] or "").removesuffix("s")
