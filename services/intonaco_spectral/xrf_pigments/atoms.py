"""xraylib's cross-sections as tables, so that thousands of spectra cost only array arithmetic."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import xraylib
import xraylib_np

from intonaco_io.arrays import Floats, Indices
from intonaco_spectral.fluorescence.lines import atomic_number, line_code, line_groups

# All that paint, its supports and the air hold: the columns of every table of mass fractions.
ELEMENTS = (
    *("H", "C", "N", "O", "Na", "Mg", "Al", "Si", "P", "S", "Cl", "Ar", "K", "Ca", "Ti", "V"),
    *("Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "As", "Se", "Br", "Rb", "Sr", "Zr", "Ag", "Cd"),
    *("Sn", "Sb", "Ba", "Au", "Hg", "Pb", "Bi"),
)
_NUMBERS = np.array([atomic_number(element) for element in ELEMENTS])
_FAINTEST = 2e-3  # of its group: a weaker line is left out


@dataclass(frozen=True)
class Lines:
    """Every line of the elements, in their order."""

    columns: Indices  # of each line's element
    transitions: tuple[str, ...]
    energies_kev: Floats

    def yields(self, beam_kev: Floats) -> Floats:
        """(line, beam): cm²/g of the pure element, with cascades from deeper shells."""
        codes = np.array([line_code(transition) for transition in self.transitions])
        return np.concatenate(
            [
                xraylib_np.CS_FluorLine_Kissel(
                    _NUMBERS[[column]], codes[self.columns == column], beam_kev
                )[0]
                for column in np.unique(self.columns)
            ]
        )


@cache
def lines() -> Lines:
    found = [
        (column, transition, energy)
        for column, element in enumerate(ELEMENTS)
        for group in line_groups(element, 50)
        for transition, energy, rate in zip(
            group.transitions, group.energies_kev, group.rates, strict=True
        )
        if rate > _FAINTEST and energy > 1
    ]
    columns, transitions, energies = zip(*found, strict=True)
    return Lines(np.array(columns), transitions, np.array(energies))


@cache
def mass_fractions(formula: str) -> Floats:
    parsed = xraylib.CompoundParser(formula)
    share = dict(zip(parsed["Elements"], parsed["massFractions"], strict=True))
    return np.array([share.get(number, 0.0) for number in _NUMBERS])


def attenuations(energies_kev: Floats) -> Floats:
    """(element, energy), in cm²/g."""
    return np.asarray(xraylib_np.CS_Total(_NUMBERS, energies_kev))


def scatterings(energies_kev: Floats, angle_rad: float) -> tuple[Floats, Floats]:
    """Rayleigh's and Compton's, each (element, energy), in cm²/g into a steradian."""
    asked = _NUMBERS, energies_kev, np.array([angle_rad])
    return xraylib_np.DCS_Rayl(*asked)[..., 0], xraylib_np.DCS_Compt(*asked)[..., 0]
