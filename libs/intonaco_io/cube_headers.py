"""The text header of an ENVI cube."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError

MOST_HEADER_BYTES = 1 << 20
MOST_BANDS = 10_000
LONGEST_SIDE_PX = 200_000
DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}  # of (row, column, band), as stored
_NM_PER_UNIT = {"n": 1, "mic": 1e3, "um": 1e3, "µ": 1e3, "μ": 1e3}  # by how a unit's name starts


def parse_fields(data: bytes, name: str) -> dict[str, str]:
    """Values as they are written, braces included, by their names in lower case."""
    if len(data) > MOST_HEADER_BYTES:
        raise InputError(f"{name}: larger than {MOST_HEADER_BYTES >> 20} MiB, so no ENVI header")
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    first, *rest = re.split(r"\r\n?|\n", data.decode(encoding, "replace").strip())
    if not first.upper().startswith("ENVI"):
        raise InputError(f"{name}: not an ENVI header, which starts with the word ENVI")
    lines = (line.strip() for line in rest if not line.lstrip().startswith(";"))
    fields: dict[str, str] = {}
    key = ""
    for line in lines:
        if "=" in line:
            key, _, value = line.partition("=")
            key = " ".join(key.lower().split())
        elif line.startswith("{") and fields.get(key) == "":
            value = line
        else:
            continue
        parts = [value.strip()]
        while parts[0].startswith("{") and "}" not in parts[-1]:
            if (more := next(lines, None)) is None:
                raise InputError(f"{name}: the brace after {key[:40]!r} is never closed")
            parts.append(more)
        fields[key] = "\n".join(parts)
    return fields


class CubeHeader:
    """What a header says of its data. No field is ever taken for a path."""

    def __init__(self, fields: Mapping[str, str], name: str) -> None:
        self.fields, self.name = dict(fields), name
        self.notes: list[str] = []
        self._refuse_other_layouts()
        self.width = self._whole("samples", 1, LONGEST_SIDE_PX)
        self.height = self._whole("lines", 1, LONGEST_SIDE_PX)
        self.bands = self._whole("bands", 1, MOST_BANDS)
        self.offset_bytes = self._whole("header offset", 0, 1 << 40, default=0)
        self.interleave = self.word("interleave") or ("bsq" if self.bands == 1 else "")
        if self.interleave not in AXES:
            raise InputError(f"{name}: its interleave must be bsq, bil or bip")
        self.dtype = self._dtype()
        self.size_bytes = self.width * self.height * self.bands * self.dtype.itemsize
        self.wavelengths_nm = self._wavelengths_nm()
        self.good_bands = self._for_each_band("bbl", 1) != 0
        self.gains = self._for_each_band("data gain values", 1)
        self.offsets = self._for_each_band("data offset values", 0)
        self.ignored_value = self._number("data ignore value")
        self.reflectance_scale = self._number("reflectance scale factor")
        if not self.gains.all() or not 0 < (self.reflectance_scale or 1) < np.inf:
            raise InputError(f"{name}: a gain is zero, or its reflectance scale is not positive")

    def for_new_file(self, description: str) -> CubeHeader:
        """The same layout and bands, without what describes the old file."""
        words = " ".join(re.sub("[{}]", " ", description).split())
        own = {"description": f"{{{words}}}", "header offset": "0"}
        own["byte order"] = str(int(self.dtype.str[0] == ">"))
        kept = {key: value for key, value in self.fields.items() if key != "data file"}
        return CubeHeader(own | kept | own, self.name)

    def text(self) -> str:
        return "ENVI\n" + "".join(f"{key} = {value}\n" for key, value in self.fields.items())

    def _refuse_other_layouts(self) -> None:
        kind = self.word("file type")
        if any(word in kind for word in ("library", "meta", "tiff")):
            raise InputError(f"{self.name}: its file type is {kind[:40]!r}, not a plain cube")
        for key in ("file compression", "major frame offsets", "minor frame offsets"):
            if self.numbers(key).any():
                raise InputError(f"{self.name}: cubes with {key} are not read; save it as standard")

    def _dtype(self) -> np.dtype[Any]:
        code = self._whole("data type", 0, 99)
        if code not in DATA_TYPES:
            raise InputError(f"{self.name}: data type {code} is not a type of real numbers")
        if code != 1 and not self.word("byte order"):
            self.notes.append(f"{self.name}: has no byte order, so Intel's is assumed")
        return np.dtype("<>"[self._whole("byte order", 0, 1, default=0)] + DATA_TYPES[code])

    def _wavelengths_nm(self) -> Floats | None:
        if not self.word("wavelength"):
            return None
        values, unit = self._for_each_band("wavelength", 0), self.word("wavelength units")
        if unit in ("", "unknown"):
            return values * (1e3 if values.max() < 30 else 1)
        return next((values * nm for it, nm in _NM_PER_UNIT.items() if unit.startswith(it)), None)

    def word(self, key: str) -> str:
        return self.fields.get(key, "").strip("{} \t\n").lower()

    def numbers(self, key: str) -> Floats:
        try:
            return np.array([float(word) for word in re.findall(r"[^\s,]+", self.word(key))])
        except ValueError:
            raise InputError(f"{self.name}: {key!r} holds something other than numbers") from None

    def _number(self, key: str) -> float | None:
        values = self.numbers(key)
        if len(values) > 1:
            raise InputError(f"{self.name}: {key!r} must be one number")
        return float(values[0]) if len(values) else None

    def _whole(self, key: str, least: int, most: int, default: int | None = None) -> int:
        value = self._number(key)
        if value is None and default is not None:
            return default
        if value is None or not least <= value <= most or value % 1:
            raise InputError(f"{self.name}: needs {key!r}, a whole number from {least} to {most:,}")
        return int(value)

    def _for_each_band(self, key: str, default: float) -> Floats:
        values = self.numbers(key)
        if len(values) not in (0, self.bands) or not np.isfinite(values).all():
            raise InputError(f"{self.name}: {key!r} needs a number for each of {self.bands} bands")
        return values if len(values) else np.full(self.bands, float(default))
