"""ENVI cubes of any size, read and written by windows. docs/varnish.md says what is read."""

from pathlib import Path
from typing import Literal

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.cube_headers import AXES, MOST_HEADER_BYTES, CubeHeader, parse_fields
from intonaco_io.errors import InputError

_CHUNK_BYTES = 1 << 22


def open_cube(header_path: Path, data_path: Path, header_name: str, data_name: str) -> Cube:
    """The names are for messages."""
    with header_path.open("rb") as file:
        fields = parse_fields(file.read(MOST_HEADER_BYTES + 1), header_name)
    return checked_cube(CubeHeader(fields, header_name), data_path, data_name)


def checked_cube(header: CubeHeader, data_path: Path, data_name: str) -> Cube:
    expected, size = header.offset_bytes + header.size_bytes, data_path.stat().st_size
    # Less than a row more is padding. Much more means that the header is another file's.
    if not expected <= size < expected + header.size_bytes // header.height:
        raise InputError(f"{data_name}: has {size:,} bytes, but {header.name} says {expected:,}")
    return Cube(header, data_path)


def create_cube(header_path: Path, data_path: Path, header: CubeHeader) -> Cube:
    """A cube of zeros, to be written by windows."""
    header_path.write_text(header.text(), encoding="utf-8", newline="\n")
    size = header.offset_bytes + header.size_bytes
    with data_path.open("wb") as file:  # not sparse: a full disk kills a writer through a map
        for start in range(0, size, _CHUNK_BYTES):
            file.write(bytes(min(_CHUNK_BYTES, size - start)))
    return Cube(header, data_path)


class Cube:
    """Windows are (row, column, band) whatever the interleave, and must lie inside it."""

    def __init__(self, header: CubeHeader, data_path: Path) -> None:
        self.header, self._path = header, data_path
        self._ignores = header.ignored_value is not None and not np.isnan(header.ignored_value)

    def samples(self, left: int, top: int, width: int, height: int) -> np.ndarray:
        """In the file's own type."""
        window = self._mapped("r")[top : top + height, left : left + width]
        return np.array(window, self.header.dtype.newbyteorder("="), order="C")

    def values(self, left: int, top: int, width: int, height: int) -> Floats:
        """float32, after the header's gains and offsets. NaN where a sample is to be ignored."""
        return np.ascontiguousarray(self.values_as_stored(left, top, width, height))

    def values_as_stored(self, left: int, top: int, width: int, height: int) -> Floats:
        """The same, laid out in memory as in the file, which saves turning them about."""
        header = self.header
        if width == header.width:
            samples = self._rows(top, height)
        else:
            samples = np.array(self._mapped("r")[top : top + height, left : left + width])
        with np.errstate(over="ignore", invalid="ignore"):
            is_ignored = samples == header.ignored_value if self._ignores else None
            values = samples.astype(np.float32, copy=False)
            if (header.gains != 1).any() or header.offsets.any():
                values *= header.gains.astype(np.float32)
                values += header.offsets.astype(np.float32)
            if is_ignored is not None:
                values[is_ignored] = np.nan
            flat = values.ravel("K")
            if header.dtype.kind == "f" and not np.isfinite(flat @ flat):  # the quickest test
                values[np.isinf(values)] = np.nan
        return values

    def samples_of(self, values: Floats) -> np.ndarray:
        """The inverse of `values`, for finite ones. None becomes the value that is ignored."""
        header = self.header
        samples = (values - header.offsets) / header.gains
        if header.dtype.kind == "f":
            samples[samples == header.ignored_value] += 1e-6
        else:
            limits = np.iinfo(header.dtype)
            samples = np.rint(samples).clip(limits.min, min(limits.max, 2**62))
            samples[samples == header.ignored_value] += (
                -1 if header.ignored_value == limits.max else 1
            )
        return np.asarray(samples.astype(header.dtype.newbyteorder("=")))

    def write_samples(self, left: int, top: int, samples: np.ndarray) -> None:
        height, width, _ = samples.shape
        self._mapped("r+")[top : top + height, left : left + width] = samples

    def _rows(self, top: int, height: int) -> np.ndarray:
        """Read, not mapped: mapping each page costs as much as copying it."""
        header = self.header
        axes, sizes = AXES[header.interleave], (height, header.width, header.bands)
        stored = np.empty([sizes[axis] for axis in axes], header.dtype)
        runs = stored if header.interleave == "bsq" else stored[np.newaxis]
        row_bytes = header.size_bytes // header.height // len(runs)
        with self._path.open("rb", buffering=0) as file:
            for at, run in enumerate(runs):
                file.seek(header.offset_bytes + (at * header.height + top) * row_bytes)
                rest = memoryview(run.reshape(-1).view(np.uint8))
                while len(rest):
                    if not (count := file.readinto(rest)):
                        raise InputError(f"{header.name}: its data was cut short while it was read")
                    rest = rest[count:]
        return stored.transpose(np.argsort(axes).tolist())

    def _mapped(self, mode: Literal["r", "r+"]) -> np.ndarray:
        """Mapped anew each time, since mapped pages count as resident memory."""
        header = self.header
        axes, sizes = AXES[header.interleave], (header.height, header.width, header.bands)
        shape = tuple(sizes[axis] for axis in axes)
        stored = np.memmap(self._path, header.dtype, mode, header.offset_bytes, shape)
        return stored.transpose(np.argsort(axes).tolist())
