"""A tap survey in memory, however it was recorded."""

from dataclasses import dataclass, field
from enum import IntEnum

from intonaco_acoustic.strikes import Strikes
from intonaco_io.arrays import Floats, Indices

MOST_TAPS = 100_000


class Label(IntEnum):
    """What a person said of a tap."""

    NONE = 0
    SOUND = 1
    DETACHED = 2


@dataclass
class Survey:
    names: list[str]
    xy_mm: Floats  # (taps, 2): x to the right, y down; NaN where a tap has no position
    strikes: Strikes
    labels: Indices  # (taps,): a Label each
    zones: list[str]  # per tap; taps of different zones are never compared
    simulated: bool = False
    time_s: Floats | None = None  # (taps,): each tap's time, if all are in one recording
    notes: list[str] = field(default_factory=list)
