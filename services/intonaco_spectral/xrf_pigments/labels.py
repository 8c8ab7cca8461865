"""A lab's table of which pigments each of its spectra holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from intonaco_io.errors import InputError
from intonaco_io.tables import MissingColumnsError, Table, read_table_file
from intonaco_spectral.xrf_pigments.compositions import PIGMENTS

_PIGMENT = r"(pigments?|labels?|class|colou?rants?)(_names?)?"
_COLUMNS = {
    "spectrum": r"(spectrum|spectra|file|spot|measurement)(_?(name|id))?|name|id",
    "pigment": rf"{_PIGMENT}(_?1)?",
    "sample": r"(sample|specimen|object|mock_?up|painting)(_?(name|id))?",
} | {f"pigment {place}": rf"{_PIGMENT}_?{place}" for place in range(2, 7)}
_BETWEEN_NAMES = re.compile(r"[;,+&/|\n]|\s(?:and|with|over|on)\s", re.IGNORECASE)
_OTHER_NAMES = {
    "vermilion": "cinnabar, vermillion",
    "lead white": "white lead, flake white",
    "red lead": "minium",
    "chalk": "calcite, lime white, calcium carbonate",
    "gypsum": "gesso",
    "bone black": "ivory black",
    "carbon black": "lamp black, vine black, charcoal",
    "red ochre": "red ocher, red earth, burnt sienna, haematite, hematite",
    "yellow ochre": "yellow ocher, yellow earth, raw sienna, goethite",
    "umber": "raw umber, burnt umber",
    "ultramarine": "lapis lazuli, ultramarine blue",
    "red lake": "madder, madder lake, alizarin, carmine, cochineal",
    "gold": "gold leaf",
}
_NO_PIGMENT = ("none", "blank", "nopigment")
_NOT_KNOWN = ("unknown", "na")
_LONGEST_NAME = 80


@dataclass
class Label:
    sample: str  # the spectra of one sample are held out together
    pigments: set[str] = field(default_factory=set)


def spectrum_key(name: str) -> str:
    """The same for "Spot 1", "spot_1" and "spot-1.mca"."""
    stem = re.sub(r"\.[a-z][a-z0-9]{2,3}$", "", name.casefold())
    return " ".join(re.findall(r"\d+|[^\W\d_]+", stem))


def read_labels(
    path: Path, name: str, spectra: Sequence[str], known: Sequence[str]
) -> dict[str, Label]:
    """By spectrum. One may have several rows, and a cell several pigments."""
    table = _table(path, name)
    spellings = {
        _plain(other): it for it, all_ in _OTHER_NAMES.items() for other in all_.split(",")
    }
    spellings |= {_plain(it): it for it in (*PIGMENTS, *known)}
    alike: dict[str, list[str]] = {}
    for spectrum in spectra:
        alike.setdefault(spectrum_key(spectrum), []).append(spectrum)
    cells = zip(*(table.texts(it) for it in _COLUMNS if it.startswith("pigment")), strict=True)
    rows = zip(table.texts("spectrum"), table.texts("sample"), cells, strict=True)
    labels: dict[str, Label] = {}
    for row, (typed, sample, texts) in enumerate(rows):
        known_texts = [it for it in texts if _plain(it) not in _NOT_KNOWN]
        names = [" ".join(it.split()) for text in known_texts for it in _BETWEEN_NAMES.split(text)]
        if not (names := [it for it in names if _plain(it)]):
            continue  # not labelled yet
        meant = [typed] if typed in spectra else alike.get(spectrum_key(typed), [])
        if len(meant) != 1:
            cause = "several spectra are" if meant else "no spectrum is"
            raise table.error(row, f"{cause} named {typed!r}; names are like {spectra[0]!r}")
        if max(map(len, names)) > _LONGEST_NAME:
            raise table.error(row, f"a pigment's name has at most {_LONGEST_NAME} characters")
        label = labels.setdefault(meant[0], Label(sample.casefold() or meant[0]))
        label.pigments |= {
            spellings.setdefault(_plain(it), it) for it in names if _plain(it) not in _NO_PIGMENT
        }
    if not labels:
        raise InputError(f"{name}: no row names a pigment")
    return labels


def _table(path: Path, name: str) -> Table:
    """With no other column for them, the samples' names are the spectra's."""
    try:
        return read_table_file(path, name, _COLUMNS, ("spectrum", "pigment"))
    except MissingColumnsError:
        columns = _COLUMNS | {"spectrum": _COLUMNS["sample"]}
        return read_table_file(path, name, columns, ("spectrum", "pigment"))


def _plain(pigment: str) -> str:
    return re.sub(r"[\W_]", "", pigment.casefold())
