"""JCAMP-DX, after McDonald and Wilks (Applied Spectroscopy 42:151, 1988)."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.number_grids import number
from intonaco_spectral.files.axes import MOST_POINTS, unit_named
from intonaco_spectral.files.saved import SavedSpectra
from intonaco_spectral.files.scales import quantity_named

Lines = list[tuple[int, str]]  # each with its number
Block = dict[str, Lines]  # by label

# A letter stands for a sign and a first digit: of a value, of a difference, or of a repeat count.
_VALUES = dict(zip("@ABCDEFGHIabcdefghi", [*range(10), *range(-1, -10, -1)], strict=True))
_DIFFERENCES = dict(zip("%JKLMNOPQRjklmnopqr", _VALUES.values(), strict=True))
_REPEATS = dict(zip("STUVWXYZs", range(1, 10), strict=True))
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_PLAIN_WORDS = re.compile(rf"{_PLAIN}(?:[Ee][-+]?\d+)?|[^\s,;]")
_PACKED_WORDS = re.compile(rf"{_PLAIN}(?:[Ee][-+]\d+)?|[@%A-Za-s][\d.]*|[^\s,;]")
_MOST_POINTS_IN_ALL = 8 * MOST_POINTS


def read_jcamp(text: str, name: str) -> list[SavedSpectra]:
    found, points = [], 0
    for block in _blocks(text):
        if "NTUPLES" in block:
            raise InputError(f"{name}: holds n-tuples, as NMR does; export it as XYDATA")
        if block.keys() & {"XYDATA", "XYPOINTS"}:
            found.append(_spectrum(block, name))
            if (points := points + found[-1].values.size) > _MOST_POINTS_IN_ALL:
                raise InputError(f"{name}: holds more than {_MOST_POINTS_IN_ALL:,} points")
    if not found:
        raise InputError(f"{name}: has no ##XYDATA or ##XYPOINTS; a list of peaks is no spectrum")
    return found


def _blocks(text: str) -> Iterator[Block]:
    block: Block = {}
    lines: Lines = []
    for at, whole in enumerate(text.splitlines(), start=1):
        line = whole.partition("$$")[0].strip()
        if line.startswith("##"):
            label, _, line = line[2:].partition("=")
            label = re.sub(r"[\s/_-]", "", label).upper()
            if label in ("TITLE", "END"):
                yield block
                block = {}
            lines = block[label] = []
        lines.append((at, line.strip()))
    yield block


def _spectrum(block: Block, name: str) -> SavedSpectra:
    def words(label: str) -> str:
        return block[label][0][1] if label in block else ""

    def figure(label: str, default: float = np.nan) -> float:
        value = number(words(label)) if words(label) else default
        if np.isnan(value):
            raise InputError(f"{name}: needs a number after ##{label}=")
        return value

    axis: Floats
    if "++" in words("XYDATA"):
        points = figure("NPOINTS")
        if not 2 <= points <= MOST_POINTS:
            raise InputError(f"{name}: ##NPOINTS must lie from 2 to {MOST_POINTS:,}")
        values = _ordinates(block["XYDATA"][1:], int(points), name)
        axis = np.linspace(figure("FIRSTX"), figure("LASTX"), len(values))
    else:
        axis, values = _pairs((block.get("XYDATA") or block["XYPOINTS"])[1:], name)
        axis = axis * figure("XFACTOR", 1)
    if len(values) != figure("NPOINTS", len(values)):
        raise InputError(f"{name}: has {len(values):,} points, but ##NPOINTS={words('NPOINTS')}")
    unit = unit_named(words("XUNITS"))
    notes = []
    if words("XUNITS") and unit is None:
        unit, notes = "channel", [f"{name}: its axis is in units called {words('XUNITS')[:40]!r}"]
    with np.errstate(over="ignore", invalid="ignore"):
        values = values * figure("YFACTOR", 1)
    return SavedSpectra(
        source=name,
        names=[words("TITLE") or PurePosixPath(name).stem],
        values=values[np.newaxis],
        axis=axis,
        unit=unit,
        quantity=quantity_named(words("YUNITS")) or ("intensity" if words("YUNITS") else None),
        notes=notes,
    )


def _pairs(lines: Lines, name: str) -> tuple[Floats, Floats]:
    numbers = [_plain(word, at, name) for at, line in lines for word in _PLAIN_WORDS.findall(line)]
    if len(numbers) % 2 or len(numbers) < 4:
        raise InputError(f"{name}: its points do not come in pairs of x and y")
    return np.array(numbers[::2]), np.array(numbers[1::2])


def _ordinates(lines: Lines, most: int, name: str) -> Floats:
    """Each line starts with its x. After a line of differences, the next repeats the last y."""
    table = " ".join(line for _, line in lines)
    # E is both a squeezed 5 and an exponent.
    is_plain = not re.search(r"[@%A-DF-Za-df-s]", table) and re.search(r"\d\s+[-+.\d]+[Ee]", table)
    values: list[float] = []
    step: float | None = None
    for at, line in lines:
        words = (_PLAIN_WORDS if is_plain else _PACKED_WORDS).findall(line)[1:]
        for place, word in enumerate(words):
            mark = word[0]
            if mark in _REPEATS and values:
                count = _plain(f"{_REPEATS[mark]}{word[1:]}", at, name)
                if len(values) + count - 1 > most:
                    raise InputError(f"{name}, line {at}: has more points than ##NPOINTS says")
                values += [values[-1] + (step or 0) * it for it in range(1, int(count))]
            elif mark in _DIFFERENCES and values:
                step = _plain(f"{_DIFFERENCES[mark]}{word[1:]}", at, name)
                values.append(values[-1] + step)
            else:
                value = _plain(f"{_VALUES[mark]}{word[1:]}" if mark in _VALUES else word, at, name)
                if place or step is None:
                    values.append(value)
                elif abs(value - values[-1]) > 1:
                    raise InputError(f"{name}, line {at}: is damaged; it fails the check of y")
                step = None
    return np.array(values)


def _plain(word: str, line: int, name: str) -> float:
    try:
        return np.nan if word == "?" else float(word)
    except ValueError:
        raise InputError(f"{name}, line {line}: {word[:20]!r} is not a number") from None
