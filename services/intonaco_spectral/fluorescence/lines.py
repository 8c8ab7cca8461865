"""Each element's X-ray lines, from xraylib (Schoonjans et al., doi:10.1016/j.sab.2011.09.011)."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import xraylib

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError

Family = Literal["K", "L", "M"]
FAMILIES: tuple[Family, ...] = ("K", "L", "M")
LIGHTEST, HEAVIEST = 11, 92  # sodium and uranium
LOWEST_KEV = 0.9  # no detector's window lets less through
# IUPAC names: the shell with the vacancy, then the shell that fills it.
_TRANSITIONS: dict[Family, str] = {
    "K": "KL2 KL3 KM2 KM3 KM4 KM5 KN2 KN3",
    "L": "L3M1 L3M4 L3M5 L3N1 L3N4 L3N5 L3O1 L3O45 L2M1 L2M4 L2N1 L2N4 L2O4 "
    "L1M2 L1M3 L1M4 L1M5 L1N2 L1N3 L1O2 L1O3",
    "M": "M5N3 M5N6 M5N7 M4N2 M4N6 M3N1 M3N5 M3O5 M2N4",
}


@dataclass(frozen=True, eq=False)
class LineGroup:
    """An element's K, L or M lines."""

    element: str
    family: Family
    transitions: tuple[str, ...]  # such as "KL3" and "L3M5"
    energies_kev: Floats
    rates: Floats  # the lines' shares as emitted, before any absorption; they sum to 1

    @property
    def name(self) -> str:
        return f"{self.element}-{self.family}"

    @property
    def main_kev(self) -> float:
        return float(self.energies_kev[self.rates.argmax()])


def atomic_number(element: str) -> int:
    """The number of a symbol in any letter case."""
    try:
        number: int = xraylib.SymbolToAtomicNumber(element.strip().capitalize())
    except ValueError:
        raise InputError(f"{element!r} is not an element's symbol, such as Fe or Pb") from None
    return number


def symbol(number: int) -> str:
    return str(xraylib.AtomicNumberToSymbol(number))


def line_code(transition: str) -> int:
    """xraylib's number for a transition."""
    return int(getattr(xraylib, f"{transition}_LINE"))


def edge_kev(element: str, shell: str) -> float:
    return float(xraylib.EdgeEnergy(atomic_number(element), getattr(xraylib, f"{shell}_SHELL")))


def shell_of(transition: str) -> str:
    return "K" if transition[0] == "K" else transition[:2]


@cache
def line_group(element: str, family: Family, beam_kev: float = 40) -> LineGroup | None:
    """The lines that photons of `beam_kev` excite, or None if there are none to detect."""
    number = atomic_number(element)
    found = []
    for transition in _TRANSITIONS[family].split():
        try:
            energy = xraylib.LineEnergy(number, line_code(transition))
            yielded = xraylib.CS_FluorLine_Kissel(number, line_code(transition), beam_kev)
        except ValueError:  # the atom has no such line, or the beam is below its edge
            continue
        if energy >= LOWEST_KEV and yielded > 0:
            found.append((transition, energy, yielded))
    if not found:
        return None
    transitions, energies, yields = zip(*found, strict=True)
    rates = np.array(yields) / sum(yields)
    return LineGroup(symbol(number), family, transitions, np.array(energies), rates)


def line_groups(element: str, beam_kev: float = 40) -> list[LineGroup]:
    """Those of the element's K, L and M groups that the beam excites, in that order."""
    groups = (line_group(element, family, beam_kev) for family in FAMILIES)
    return [group for group in groups if group is not None]


def attenuation(formula: str, energies_kev: Floats) -> Floats:
    """A compound's mass attenuation coefficient in cm²/g, at each energy."""
    return np.array([xraylib.CS_Total_CP(formula, float(energy)) for energy in energies_kev])
