"""Which elements an XRF spectrum shows, and how many counts each gives."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.threads import on_one_thread
from intonaco_spectral.fluorescence.calibration import Calibration
from intonaco_spectral.fluorescence.counting import (
    NOT_COUNTS,
    counts_per_unit,
    usable_channels,
    without_gaps,
)
from intonaco_spectral.fluorescence.detector import Detector
from intonaco_spectral.fluorescence.groups import GroupCounts, group_counts
from intonaco_spectral.fluorescence.lines import (
    HEAVIEST,
    LIGHTEST,
    atomic_number,
    symbol,
)
from intonaco_spectral.fluorescence.model import BACKGROUND, Model
from intonaco_spectral.fluorescence.sources import COMMON, RARE, SUM_PEAKS, element_source
from intonaco_spectral.fluorescence.tube import COMPTON, add_scatter
from intonaco_spectral.spectra import Spectrum

# Air, and the metals of anodes and detectors that no pigment holds.
_INSTRUMENT = ("Ar", "Rh", "Pd", "In", "W")
# The fall in chi-square that shows an element: 4 standard deviations, or 5 for a rare one.
_NEEDED, _NEEDED_IF_RARE = 16, 25
# These have L lines among those of Ar, K, Ca and Pb, and without their K lines they need 7.
_CROWDED, _NEEDED_IF_CROWDED = ("Ag", "Cd", "Sn", "Sb", "I"), 49


@dataclass(frozen=True)
class ElementFit:
    """Curves cover the spectrum's `channels`, in the spectrum's own units."""

    channels: slice
    axis_kev: Floats  # after `calibration`
    counts: Floats
    fitted: Floats  # the background, with all of `parts` and `instrument`
    background: Floats
    variance: Floats
    parts: Mapping[str, Floats]  # the paint's elements, lightest first
    instrument: Mapping[str, Floats]  # argon, the tube's lines, COMPTON and SUM_PEAKS
    groups: list[GroupCounts]
    significance: Mapping[str, float]  # of each element found, in standard deviations
    calibration: Calibration
    detector: Detector
    anode: str | None
    misfit: float  # reduced chi-square
    notes: list[str]

    @property
    def elements(self) -> list[str]:
        return list(self.parts)

    def main_group(self, element: str) -> GroupCounts:
        """The element's best measured lines."""
        own = [group for group in self.groups if group.element == element]
        return max(own, key=lambda group: group.counts / group.sigma)


@on_one_thread
def find_elements(spectrum: Spectrum, include: Collection[str] = ()) -> ElementFit:
    """Fit a spectrum in keV. Elements in `include` stay in the fit, found or not.

    An element is found if the fit is clearly worse without it, with all its rivals free to take
    its place. The spectrum's facts `tube_kv` and `anode` are used if it has them.
    """
    channels = usable_channels(spectrum)
    values = without_gaps(spectrum.values)[channels]
    scale = counts_per_unit(values)
    model = Model(np.asarray(spectrum.axis[channels], float), values * scale)
    asked = [symbol(atomic_number(element)) for element in include]
    stated = str(spectrum.facts.get("anode", "")).strip().capitalize()
    _add_sources(model, spectrum, asked, stated)

    model.refine([BACKGROUND, *(it for it in model.sources if it not in RARE)], 3)
    model.expect_sum_peaks()
    anode = add_scatter(model, stated)
    instrument = {
        *_INSTRUMENT,
        COMPTON,
        SUM_PEAKS,
        anode or "Mo",
    }  # on lead, a Mo tube's scatter is faint

    def needed(name: str) -> float:
        if name in (BACKGROUND, COMPTON, SUM_PEAKS, "Ar", anode, *asked):
            return 0
        return _needed(model, name) * _local_misfit(model, name)

    everything = [*model.broad, *model.sources]
    model.fit(everything)
    model.refine([it for it in everything if model.strength(it) >= needed(it)], 6)
    model.expect_sum_peaks()
    everything = [*model.broad, *model.sources]
    problem = model.fit(everything)
    kept, worths = problem.prune({name: needed(name) for name in everything}, model.amounts)
    model.fit(kept, problem)

    paint = [it for it in kept if it != BACKGROUND and (it not in instrument or it in asked)]
    paint.sort(key=atomic_number)
    curves = {name: curve / scale for name, curve in model.curves.items()}
    misfit = float(np.mean((model.counts - model.fitted) ** 2 / model.variance))
    return ElementFit(
        channels=channels,
        axis_kev=model.axis,
        counts=values,
        fitted=model.fitted / scale,
        background=curves.pop(BACKGROUND),
        variance=model.variance / scale**2,
        parts={name: curves[name] for name in paint},
        instrument={name: it for name, it in curves.items() if name not in paint and it.any()},
        groups=group_counts(model, paint, scale),
        significance={name: float(np.sqrt(worths[name])) for name in paint if name in worths},
        calibration=model.calibration,
        detector=model.detector,
        anode=anode,
        misfit=misfit,
        notes=_notes(spectrum.name, model, anode, misfit, scale),
    )


def _add_sources(model: Model, spectrum: Spectrum, asked: list[str], anode: str) -> None:
    tube_kv = spectrum.facts.get("tube_kv")
    beam_kev = min(0.98 * tube_kv, 40) if isinstance(tube_kv, float | int) and tube_kv > 4 else 40
    top_kev = round(float(model.axis[-1]) - 0.1, 1)
    # With no voltage stated, a soft beam shows in how little it scatters above 16.5 keV.
    hard_share = model.counts[model.axis > 16.5].sum() / model.counts.sum()
    soft = beam_kev < 22 if tube_kv else bool(top_kev > 18 and hard_share < 0.004)
    known = [symbol(number) for number in range(LIGHTEST, HEAVIEST + 1)]
    for element in (*COMMON, *RARE, *_INSTRUMENT, *asked, anode):
        source = element_source(element, beam_kev, top_kev, soft=soft) if element in known else None
        if source and source.energies_kev.max() > model.axis[0]:
            model.sources[element] = source
        elif element in asked:
            raise InputError(
                f"{spectrum.name} cannot show {element}: the tube excites none of its lines "
                f"between {model.axis[0]:.1f} and {top_kev} keV"
            )


def _needed(model: Model, element: str) -> float:
    if element in _CROWDED:
        counts = model.line_counts(element)
        if counts[model.sources[element].families == 0].sum() < 0.1 * counts.sum():
            return _NEEDED_IF_CROWDED
    return _NEEDED if element in (*COMMON, "Rh") else _NEEDED_IF_RARE


def _local_misfit(model: Model, name: str) -> float:
    """Reduced chi-square within 0.5 keV of the source's lines, or 1 if that is less."""
    counts = model.line_counts(name)
    if not counts.any():
        return 1
    near = np.abs(model.axis - model.sources[name].energies_kev[counts.argmax()]) < 0.5
    squares = (model.counts - model.fitted)[near] ** 2 / model.variance[near]
    return max(1, float(squares.sum()) / max(len(squares), 1))


def _notes(name: str, model: Model, anode: str | None, misfit: float, scale: float) -> list[str]:
    notes = []
    moved_kev = model.calibration.shift_kev
    if abs(moved_kev) > 0.1:
        notes.append(f"{name}: its energy scale was moved by {moved_kev:+.2f} keV at 10 keV.")
    if misfit > 3:
        notes.append(
            f"{name}: the fit is poor (reduced chi-square {misfit:.1f}), so elements may be "
            "missed or wrong. Check the energy calibration, and look at the plot."
        )
    if anode and anode not in _INSTRUMENT:
        notes.append(f"The tube's anode is {anode}, which hides any {anode} in the painting.")
    if not anode and (metals := [it for it in ("Ag", "Au") if it in model.amounts]):
        notes.append(f"{name}: {' and '.join(metals)} may be of the tube; --anode settles it.")
    if scale != 1:
        notes.append(f"{name} {NOT_COUNTS}")
    return notes
