"""What may give a peak in a spectrum, each with the shapes that its lines can take together.

Paint and air absorb soft lines more than hard ones, and the beam decides which shells are
excited, so the ratios of an element's lines vary, within limits. Each source lists the extreme
shapes. A fit that mixes them with positive weights stays within the limits, which is what tells
As from Pb and Ti from Ba.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_spectral.fluorescence.lines import (
    FAMILIES,
    LineGroup,
    atomic_number,
    edge_kev,
    line_groups,
)

COMMON = tuple("Al Si P S Cl K Ca Ti Cr Mn Fe Co Ni Cu Zn As Sr Cd Sn Sb Ba Au Hg Pb".split())  # noqa: SIM905
RARE = tuple("Mg V Se Br Rb Y Zr Nb Mo Ag I Ce Bi U".split())  # noqa: SIM905
SUM_PEAKS = "sum peaks"
# Rates are scaled by the line's energy to these powers.
_HARDENING: dict[str, tuple[float, float]] = {"K": (-1, 4.5), "L": (-1, 3.5), "M": (-2, 3)}
_SHELL_SCALES: dict[str, list[dict[str, float]]] = {
    "K": [{"KMM": 0.3}, {"KMM": 2}],
    "L": [{"L2": 0.55, "L1": 0.2}, {"L2": 1.3, "L1": 0.3}, {"L2": 1.3, "L1": 1.3}],
    # The tables are least sure of the weak M lines.
    "M": [
        {"M5N3": zeta, "M4N2": zeta, "M3N5": gamma, "M2N4": hardest}
        for zeta, gamma, hardest in ((0, 0.8, 0.1), (2, 0.8, 0.1), (0, 5, 0.1), (0, 0.8, 2.2))
    ],
}


@dataclass(frozen=True, eq=False)
class Source:
    name: str  # an element's symbol, or SUM_PEAKS
    energies_kev: Floats
    shapes: Floats  # (shape, line)
    families: Indices  # each line's place in FAMILIES


@cache
def element_source(element: str, beam_kev: float, top_kev: float, *, soft: bool) -> Source | None:
    """The element's lines, or None if the beam excites none below `top_kev`.

    A `soft` beam, from about 20 kV or less, may excite only the shells that are easiest to.
    """
    groups = [it for it in line_groups(element, beam_kev) if 1.1 < it.main_kev < top_kev]
    if not groups:
        return None
    groups = [_with_satellite(group) for group in groups]
    starts = np.cumsum([0, *(len(group.rates) for group in groups)])
    blocks = []
    for place, group in enumerate(groups):
        own = _extremes(group, soft=soft)
        block = np.zeros((len(own), starts[-1]))
        block[:, starts[place] : starts[place + 1]] = own
        if place and (most := _most_beside_harder(group, soft=soft)):
            block[:, starts[place - 1] : starts[place]] = groups[place - 1].rates / most
        blocks.append(block)
    energies = np.concatenate([group.energies_kev for group in groups])
    families = np.repeat([FAMILIES.index(group.family) for group in groups], np.diff(starts))
    return Source(element, energies, np.concatenate(blocks), families)


def _with_satellite(group: LineGroup) -> LineGroup:
    """Adds the radiative Auger band below K-beta, which would pass for Sb, Sn, Ba or Co."""
    if "KM3" not in group.transitions or not 18 <= atomic_number(group.element) <= 30:
        return group
    beta = group.transitions.index("KM3")
    return replace(
        group,
        transitions=(*group.transitions, "KMM"),
        energies_kev=np.append(group.energies_kev, group.energies_kev[beta] - 0.13),
        rates=np.append(group.rates, 0.06 * group.rates[beta]),
    )


def _extremes(group: LineGroup, *, soft: bool) -> Floats:
    # An element absorbs those of its own L lines that lie above its L3 edge.
    above = group.energies_kev > edge_kev(group.element, "L3")
    escaping = [1, np.where(above, 0.3, 1)] if group.family == "L" and group.main_kev > 4 else [1]
    shapes = []
    least, most = _HARDENING[group.family]
    if group.family != "M":  # M lines stay close to their ratios, or they would pass for sulphur
        most = float(np.clip(36 / group.main_kev, most, 10))
    only_l3 = (
        [{"L2": 0.0, "L1": 0.0}] if soft and group.main_kev > 8 and group.family == "L" else []
    )
    for power, scales in product((least, most), _SHELL_SCALES[group.family] + only_l3):
        scale = [scales.get(name, scales.get(name[:2], 1)) for name in group.transitions]
        shape = group.rates * scale * (group.energies_kev / group.main_kev) ** power
        shapes += [shape * share / (shape * share).sum() for share in escaping]
    return np.unique(shapes, axis=0)


def _most_beside_harder(group: LineGroup, *, soft: bool) -> float | None:
    """How many counts a soft group may have for each of the element's harder one.

    Without a limit, a trace of bismuth or molybdenum would explain all of the sulphur.
    """
    if group.family == "M":
        return 30 if soft else 1.5
    # Capillary optics pass too little of the beam that excites K lines from rhodium's up.
    return None if atomic_number(group.element) >= 45 else 20 if soft else 0.5


def sum_peaks(energies_kev: Floats, counts: Floats) -> Source:
    """Two photons counted as one: each pair of the strongest lines, by the product of theirs."""
    peak = np.unique(np.round(energies_kev / 0.06), return_inverse=True)[1]
    areas = np.bincount(peak, counts)
    strongest = np.argsort(areas)[-16:]
    energies = (np.bincount(peak, counts * energies_kev) / areas)[strongest]
    shares = areas[strongest] / areas.sum()
    first, second = np.triu_indices(len(strongest))
    rates = shares[first] * shares[second] * np.where(first == second, 1, 2)
    families = np.zeros(len(rates), int)
    return Source(SUM_PEAKS, energies[first] + energies[second], rates[None], families)
