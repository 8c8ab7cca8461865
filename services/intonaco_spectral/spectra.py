"""A spectrum, and a cube of them, whatever file they came from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from intonaco_io.arrays import Floats

# A channel is a detector's own count: the file has no calibration, and none is made up.
AxisUnit = Literal["nm", "1/cm", "keV", "channel"]
# Reflectance and transmittance are fractions. Intensity is in a file's own units.
Quantity = Literal["reflectance", "transmittance", "absorbance", "counts", "intensity"]
STRIP_BYTES = 16 << 20


@dataclass(frozen=True)
class Spectrum:
    name: str
    axis: Floats  # rising
    values: Floats  # NaN where the file has none
    axis_unit: AxisUnit
    quantity: Quantity
    facts: Mapping[str, float | str] = field(default_factory=dict)  # such as tube_kv and anode


class Scan(ABC):
    """A spectrum at each pixel, of any size, read by windows."""

    name: str
    width: int
    height: int
    axis: Floats  # rising
    axis_unit: AxisUnit
    quantity: Quantity
    facts: Mapping[str, float | str]
    notes: list[str]

    @abstractmethod
    def window(self, left: int, top: int, width: int, height: int) -> Floats:
        """float32 (row, column, band), with any strides. NaN where the file has no value."""

    def strips(self, most_bytes: int = STRIP_BYTES) -> Iterator[tuple[int, Floats]]:
        """Whole rows from top to bottom, each strip with the number of its first row."""
        rows = strip_rows(self, most_bytes)
        for top in range(0, self.height, rows):
            yield top, self.window(0, top, self.width, min(rows, self.height - top))

    def sample(self, count: int, seed: int = 0) -> Floats:
        """(pixel, band): about `count` spectra from rows all over the scan, or all that it has."""
        rng = np.random.default_rng(seed)
        rows = np.linspace(0, self.height - 1, min(self.height, 128)).round().astype(int)
        each = min(self.width, -(-count // len(rows)))
        return np.concatenate(
            [
                self.window(0, row, self.width, 1)[0, rng.permutation(self.width)[:each]]
                for row in rows
            ]
        )


def strip_rows(scan: Scan, most_bytes: int = STRIP_BYTES) -> int:
    return max(1, most_bytes // (4 * scan.width * len(scan.axis)))


class ArrayScan(Scan):
    """A scan that is in memory."""

    def __init__(
        self, name: str, values: Floats, axis: Floats, axis_unit: AxisUnit, quantity: Quantity
    ) -> None:
        self.name, self._values, self.axis = name, values, axis
        self.axis_unit, self.quantity, self.facts, self.notes = axis_unit, quantity, {}, []
        self.height, self.width = values.shape[:2]

    def window(self, left: int, top: int, width: int, height: int) -> Floats:
        return np.asarray(self._values[top : top + height, left : left + width], np.float32)
