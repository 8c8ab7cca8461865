"""From a survey to a probability and a verdict for each tap, zone by zone."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from intonaco_acoustic.flexure import find_flexure
from intonaco_acoustic.learning import learn_from_labels
from intonaco_acoustic.neighbours import Neighbours
from intonaco_acoustic.odds import log_odds, logistic
from intonaco_acoustic.picus import p_detached_by_index, picus_index
from intonaco_acoustic.ringing import Ringing, measure_ringing
from intonaco_acoustic.soundness import cautious, quiet_taps_are_sound, with_references
from intonaco_acoustic.strikes import Fault
from intonaco_acoustic.survey import Label, Survey
from intonaco_io.arrays import Floats, Indices
from intonaco_io.errors import InputError

SOUND_BELOW = 0.25
DETACHED_ABOVE = 0.75
_FEWEST_TO_COMPARE = 4


class Verdict(StrEnum):
    SOUND = "sound"
    DETACHED = "detached"
    UNCERTAIN = "uncertain"
    RETAKE = "retake"


class Basis(StrEnum):
    """What a zone's verdicts rest on."""

    TAPS = "taps"
    REFERENCES = "references"
    LABELS = "labels"
    UNKNOWN = "unknown"  # the taps alone cannot say what is sound


@dataclass(frozen=True)
class Zone:
    name: str
    tap_count: int
    basis: Basis
    band_hz: float | None


@dataclass(frozen=True)
class Assessment:
    p_detached: Floats  # NaN where nothing was heard and no neighbour can speak
    verdicts: list[Verdict]
    picus_index: Floats  # NaN in zones without references
    zones: list[Zone]
    hollow_references: list[int]  # taps labelled sound that ring like a void


def assess(survey: Survey, *, by_picus_index: bool = False) -> Assessment:
    fault, labels = survey.strikes.fault, survey.labels
    ringing = measure_ringing(survey.strikes)
    lessons = np.where(fault == Fault.NONE, labels, Label.NONE)  # the labels to learn from
    p_detached, index = np.full((2, len(fault)), np.nan)
    members: dict[str, list[int]] = {}
    for tap, name in enumerate(survey.zones):
        members.setdefault(name, []).append(tap)

    zones, hollow = [], []
    for name, listed in members.items():
        taps = np.array(listed)
        good, heard = taps[fault[taps] == Fault.NONE], taps[fault[taps] != Fault.SILENT]
        hollow += (doubted := _hollow_references(survey, ringing, good)).tolist()
        lessons[doubted] = Label.NONE
        references = good[lessons[good] == Label.SOUND]
        if len(references):
            index[heard] = picus_index(survey.strikes, heard, references)
        if by_picus_index and len(references) < 3:
            where = f" in zone {name!r}" if name else ""
            raise InputError(f"the PICUS index needs three or more reference taps{where}")

        chosen = index if by_picus_index else None
        if len(heard) > len(good):
            # Spoilt taps get their answer from a run of their own, and teach the others nothing.
            p_detached[heard], basis, band_hz = _judge(survey, ringing, heard, lessons, chosen)
        if len(good) >= _FEWEST_TO_COMPARE or len(good) == len(heard):
            p_detached[good], basis, band_hz = _judge(survey, ringing, good, lessons, chosen)
        zones.append(Zone(name, len(taps), basis, band_hz))

    p_detached[labels == Label.SOUND], p_detached[labels == Label.DETACHED] = 0, 1
    spoilt = (fault != Fault.NONE) & (labels == Label.NONE)
    if spoilt.any():
        p_detached[spoilt] = _lean_on_neighbours(p_detached, survey)[spoilt]
    verdicts = [
        Verdict.RETAKE if retake else verdict_for(p)
        for p, retake in zip(p_detached.round(5).tolist(), spoilt.tolist(), strict=True)
    ]
    return Assessment(p_detached, verdicts, index, zones, hollow)


def verdict_for(p_detached: float) -> Verdict:
    if p_detached < SOUND_BELOW:
        return Verdict.SOUND
    return Verdict.DETACHED if p_detached > DETACHED_ABOVE else Verdict.UNCERTAIN


def _hollow_references(survey: Survey, ringing: Ringing, taps: Indices) -> Indices:
    """One reference on a void would pass that void, and all like it, as sound."""
    labels = survey.labels[taps]
    sound = labels == Label.SOUND
    # Many labels of both kinds may teach something that the physics does not know.
    if len(taps) < 12 or not sound.any() or np.sum(labels == Label.DETACHED) > 2:
        return taps[:0]
    neighbours = Neighbours.among(survey.xy_mm[taps])
    untaught = find_flexure(ringing.of(taps), neighbours, np.zeros_like(sound))
    return np.asarray(
        taps[sound & (untaught.p_detached > 0.9) & (untaught.p_plainly_hollow > 0.75)]
    )


def _judge(
    survey: Survey, ringing: Ringing, taps: Indices, lessons: Indices, index: Floats | None
) -> tuple[Floats, Basis, float | None]:
    if len(taps) < _FEWEST_TO_COMPARE:
        return np.full(len(taps), 0.5), Basis.UNKNOWN, None
    ringing, xy_mm = ringing.of(taps), survey.xy_mm[taps]
    sound, detached = lessons[taps] == Label.SOUND, lessons[taps] == Label.DETACHED
    neighbours = Neighbours.among(xy_mm)
    if index is not None:
        return p_detached_by_index(index[taps], sound, neighbours), Basis.REFERENCES, None

    flexure = find_flexure(ringing, neighbours, sound)
    p_detached, band_hz = flexure.p_detached, flexure.band_hz if flexure.contrast else None
    if sound.any() and detached.any():
        labelled = np.flatnonzero(sound | detached)
        taught = learn_from_labels(p_detached, ringing, xy_mm, labelled, 1.0 * detached[labelled])
        return taught, Basis.LABELS, band_hz
    if sound.any():
        return with_references(ringing, xy_mm, flexure, sound), Basis.REFERENCES, band_hz
    contradicted = detached.any() and np.mean(p_detached[detached] < SOUND_BELOW) > 0.25
    if not contradicted and quiet_taps_are_sound(ringing, xy_mm, flexure):
        return p_detached, Basis.TAPS, band_hz
    return cautious(flexure), Basis.UNKNOWN, band_hz


def _lean_on_neighbours(p_detached: Floats, survey: Survey) -> Floats:
    """Half of what a spoilt tap says itself, and half of what its good neighbours say."""
    neighbours = Neighbours.among(survey.xy_mm)
    good = survey.strikes.fault == Fault.NONE
    weight = neighbours.around(1.0 * good)
    known = weight > 0.1
    theirs = neighbours.around(np.where(good, p_detached, 0)) / np.where(known, weight, 1)
    halves = np.stack([log_odds(p_detached), np.where(known, log_odds(theirs), np.nan)]) / 2
    return np.where(np.isnan(halves).all(axis=0), np.nan, logistic(np.nansum(halves, axis=0)))
