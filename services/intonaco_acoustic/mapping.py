"""The main job, on a survey in memory: verdicts, areas, and what to tell the conservator."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from intonaco_acoustic.assessment import Assessment, Basis, Verdict, assess
from intonaco_acoustic.neighbours import is_placed
from intonaco_acoustic.strikes import Fault
from intonaco_acoustic.surface import SurfaceMap, map_surface
from intonaco_acoustic.survey import Label, Survey
from intonaco_io.errors import InputError

_SPACING_LIMITS_MM = (1, 5000)


@dataclass(frozen=True)
class MappedSurvey:
    survey: Survey
    assessment: Assessment
    surface: SurfaceMap

    @property
    def needs_references(self) -> bool:
        return any(zone.basis is Basis.UNKNOWN for zone in self.assessment.zones)

    @property
    def notes(self) -> list[str]:
        survey, notes = self.survey, []
        if self.needs_references:
            zones = self.assessment.zones
            unknown = [zone.name or "no zone" for zone in zones if zone.basis is Basis.UNKNOWN]
            where = f" in {', '.join(unknown[:10])}" if len(zones) > 1 or zones[0].name else ""
            notes.append(
                f"The taps alone cannot tell what is sound{where}: even the quietest may be "
                "detached, so none is called sound. Pick three to ten taps on plaster that you "
                "know is sound, and name them with --reference or in --labels."
            )
        elif self.assessment.verdicts.count(Verdict.UNCERTAIN) > 0.25 * len(survey.names):
            notes.append(
                "The taps vary too much for a clear map. Label more of them in --labels, "
                "both sound and detached, and give different masonry its own zone."
            )
        retake = np.array(self.assessment.verdicts) == Verdict.RETAKE
        if retake.any():
            faults = Counter(Fault(fault).reason for fault in survey.strikes.fault[retake].tolist())
            listed = ", ".join(f"{count} {reason}" for reason, count in faults.most_common())
            notes.append(f"Tap again where taps.csv says retake: {listed}.")
        if spoilt := np.count_nonzero(
            (survey.labels != Label.NONE) & (survey.strikes.fault != Fault.NONE)
        ):
            notes.append(
                f"{spoilt} labelled taps are spoilt: they keep their labels, but teach nothing."
            )
        if unplaced := np.count_nonzero(~is_placed(survey.xy_mm)):
            notes.append(
                f"{unplaced} taps have no position: they are in taps.csv, but not on the map."
            )
        return notes + survey.notes


def map_survey(survey: Survey, *, by_picus_index: bool = False) -> MappedSurvey:
    placed = is_placed(survey.xy_mm)
    if len(np.unique(survey.xy_mm[placed], axis=0)) < 2:
        raise InputError("a map needs taps at two or more different positions")
    if (survey.strikes.fault == Fault.SILENT).all():
        raise InputError("no tap can be heard in any of the recordings")
    assessment = assess(survey, by_picus_index=by_picus_index)
    trusted = np.array(assessment.verdicts) != Verdict.RETAKE
    p_detached = np.nan_to_num(assessment.p_detached.round(5), nan=0.5)
    surface = map_surface(survey.xy_mm[placed], p_detached[placed], trusted[placed])
    if not _SPACING_LIMITS_MM[0] <= surface.spacing_mm <= _SPACING_LIMITS_MM[1]:
        raise InputError(
            f"the positions put the taps {surface.spacing_mm:.3g} mm apart: is their unit right?"
        )
    return MappedSurvey(survey, assessment, surface)
