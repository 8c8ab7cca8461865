"""An XRF spectrometer: what its tube sends to the paint, and what its detector lets in."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import xraylib
import xraylib_np

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.detector import Detector
from intonaco_spectral.fluorescence.lines import atomic_number, edge_kev, line_groups
from intonaco_spectral.xrf_pigments import atoms

ANODES = ("Rh", "Mo", "W", "Ag", "Au")
_STEPS = 64  # of the continuum
_AIR_G_PER_CM3 = 1.2e-3
_AIR = {"N": 0.755, "O": 0.232, "Ar": 0.013}  # by mass


@dataclass(frozen=True)
class Beam:
    """Photons by energy. The first `steps` are bands of a continuum, and the rest are lines."""

    energies_kev: Floats
    photons: Floats
    steps: int


@dataclass(frozen=True)
class Instrument:
    anode: str = "Rh"
    tube_kv: float = 40
    filters_um: tuple[tuple[str, float], ...] = ()  # foils in the beam, by element
    line_strength: float = 1  # of the anode's lines, against a typical tube's
    lens_kev: float = np.inf  # a polycapillary lens passes little above this
    air_cm: float = 1  # from the tube to the paint, and again to the detector
    incidence_deg: float = 60  # from the surface
    takeoff_deg: float = 60  # likewise, on the other side of its normal
    window_um: float = 12.5  # the detector's, of beryllium
    crystal_um: float = 450
    detector: Detector = field(default_factory=Detector)
    pile_up: float = 0.002  # the share of counts that are two photons

    @property
    def scattering_rad(self) -> float:
        return float(np.radians(self.incidence_deg + self.takeoff_deg))

    def beam(self) -> Beam:
        """Kramers' continuum and the anode's lines, as they reach the paint. They sum to 1."""
        edges = np.geomspace(1.2, self.tube_kv, _STEPS + 1)
        middles = np.sqrt(edges[1:] * edges[:-1])
        energies: list[Floats] = [middles]
        photons: list[Floats] = [(self.tube_kv / middles - 1) * np.diff(edges)]
        for group in line_groups(self.anode, self.tube_kv):
            if group.family != "M":
                edge = edge_kev(self.anode, "K" if group.family == "K" else "L3")
                # Green and Cosslett's law. The factors are rough, and training varies them.
                strength = (self.tube_kv / edge - 1) ** 1.63 * (9 if group.family == "K" else 1.6)
                strong = group.rates > 0.01
                energies.append(group.energies_kev[strong])
                photons.append(group.rates[strong] * strength * self.line_strength)
        kev, sent = np.concatenate(energies), np.concatenate(photons)
        # Photons are born within the anode, deeper at a higher voltage.
        depth = 2 * _thickness(self.anode, 1, kev) * (self.tube_kv / 40) ** 1.65
        depth *= 12 / xraylib.ElementDensity(atomic_number(self.anode))
        foils = sum(_thickness(*foil, kev) for foil in (("Be", 125), *self.filters_um))
        sent *= -np.expm1(-depth) / depth * np.exp(-foils - self._air(kev))
        sent /= 1 + (kev / self.lens_kev) ** 4
        return Beam(kev, sent / sent.sum(), _STEPS)

    def efficiency(self, energies_kev: Floats) -> Floats:
        """The share of the photons sent towards the detector that it counts."""
        lost = self._air(energies_kev) + _thickness("Be", self.window_um, energies_kev)
        stopped = -np.expm1(-_thickness("Si", self.crystal_um, energies_kev))
        return np.asarray(np.exp(-lost) * stopped)

    def _air(self, energies_kev: Floats) -> Floats:
        return np.asarray(self.air().dot(atoms.attenuations(energies_kev)))

    def air(self) -> Floats:
        """g/cm² of each element along one leg of the path."""
        return _air_fractions() * _AIR_G_PER_CM3 * self.air_cm


@cache
def _air_fractions() -> Floats:
    return np.array([_AIR.get(element, 0) for element in atoms.ELEMENTS])


def _thickness(element: str, thickness_um: float, energies_kev: Floats) -> Floats:
    """A foil's optical thickness."""
    number = atomic_number(element)
    per_gram = xraylib_np.CS_Total(np.array([number]), energies_kev)[0]
    return np.asarray(per_gram * xraylib.ElementDensity(number) * thickness_um * 1e-4)
