"""From reflectance to ranked pigments, or to "unknown"."""

from collections.abc import Sequence

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.pigments.bands import NM, Chance
from intonaco_spectral.pigments.candidates import SURE, Candidate, Feature, Finding
from intonaco_spectral.pigments.families import FAMILIES, KIN
from intonaco_spectral.pigments.landmarks import deciding_features
from intonaco_spectral.pigments.library import PaintLibrary
from intonaco_spectral.pigments.markers import infrared_marker
from intonaco_spectral.pigments.model import PigmentModel, shipped
from intonaco_spectral.pigments.resampling import NEEDED, is_enough, on_bands
from intonaco_spectral.spectra import Spectrum

_LATER = 0.03  # a pigment newer than the painting is unlikely, but retouching is common
_MARKED = 100  # how much a white's own infrared bands multiply its odds among the whites
_BRIGHTEST = 2.5  # even a fluorescent paint reads under this


class Identifier:
    def __init__(
        self,
        references: Sequence[Spectrum] = (),
        painted_year: int | None = None,
        model: PigmentModel | None = None,
    ) -> None:
        self.model = model or shipped()
        self._library = PaintLibrary(self.model, references) if references else None
        self.names = list(self.model.families)
        places = {name.casefold(): at for at, name in enumerate(self.names)}
        self._owners = []  # each reference's place among the names
        for name in self._library.names if self._library else ():
            self._owners.append(places.setdefault(name.casefold(), len(self.names)))
            self.names += [name] * (len(places) - len(self.names))
        years = np.array([*(FAMILIES[it].since_year for it in self.model.families), 0])
        self._priors = np.where(
            years > (9999 if painted_year is None else max(painted_year, 0)), _LATER, 1
        )
        self._kin = {words: np.isin(self.names, kin).nonzero() for words, kin in KIN.items()}
        self._paints: dict[tuple[int, int], Floats] = {}

    def probabilities(self, values: Floats) -> Floats:
        """(spectrum, name), and last the chance of another pigment, from (spectrum, band)."""
        built_in = self.model.probabilities(values) * self._priors
        built_in /= built_in.sum(axis=1, keepdims=True)
        result = np.zeros((len(values), len(self.names) + 1), np.float32)
        result[:, [*range(len(self.model.families)), -1]] = built_in
        if self._library:
            chances = self._library.probabilities(values)
            result *= np.maximum(1 - chances.sum(axis=1, keepdims=True), 0)
            np.add.at(result.T, self._owners, chances.T)
        return result

    def identify(self, spectra: Sequence[Spectrum], count: int, drawn: int = 0) -> list[Finding]:
        """`count` candidates for each. The first `drawn` spectra get curves to plot."""
        values = on_bands(spectra)
        flaws = flaws_of(values)
        findings = [Finding(it.name, [], flaw) for it, flaw in zip(spectra, flaws, strict=True)]
        usable = [at for at, flaw in enumerate(flaws) if not flaw]
        if not usable:
            return findings
        chances = self.probabilities(values[usable])
        winners = chances[:, :-1].argmax(axis=1)
        deciding = deciding_features(values[usable], winners, self.probabilities)
        for at, own, features in zip(usable, chances, deciding, strict=True):
            marks, also = self._weigh_marker(spectra[at], own)
            candidates = [
                Candidate(
                    self.names[name],
                    float(own[name]),
                    self._closest(name, values[at]) if at < drawn and rank < 3 else None,
                )
                for rank, name in enumerate(np.argsort(-own[:-1], kind="stable")[:count].tolist())
            ]
            findings[at] = Finding(
                spectra[at].name,
                candidates,
                self._doubt(own),
                float(own[-1]),
                marks + features,
                (NM, values[at]),
                also,
            )
        return findings

    def _doubt(self, chances: Floats) -> str:
        best = chances[:-1].max()
        if best >= SURE:
            return ""
        for words, kin in self._kin.items():
            if chances[kin].sum() >= 0.9:
                return f"{words}, but which is unsure"
        if chances[:-1].sum() - best > chances[-1]:
            return "another pigment or a mixture fits too"
        return "it may be a pigment of no known family"

    def _weigh_marker(self, spectrum: Spectrum, chances: Floats) -> tuple[list[Feature], str]:
        """Changes `chances`. Returns the bands that count, and what else the paint holds."""
        family, bands = infrared_marker(spectrum) or ("", [])
        whites = chances[self._kin["a white"]].sum()
        if family not in self.names or whites < 0.5:
            return [], family if family == "gypsum" else ""
        chances[self.names.index(family)] *= _MARKED
        chances[self._kin["a white"]] *= whites / chances[self._kin["a white"]].sum()
        return bands, ""

    def paints_of(self, name: int, count: int = 300) -> Floats:
        """(paint, band): simulated paints of the pigment at that place among the names."""
        if self._library and name in self._owners:
            return self._library.paints[self._owners.index(name)]
        if (name, count) not in self._paints:
            chance = Chance(np.random.default_rng(name), count)
            self._paints[name, count] = self.model.paints(name, chance)
        return self._paints[name, count]

    def _closest(self, name: int, values: Floats) -> Floats:
        """The mean of a pigment's simulated paints that fit best, each with its gain and gloss."""
        paints, seen = self.paints_of(name), ~np.isnan(values)
        shapes = paints - paints[:, seen].mean(axis=1, keepdims=True)
        own = values[seen] - values[seen].mean()
        gains = shapes[:, seen] @ own / (np.square(shapes[:, seen]).sum(axis=1) + 1e-9)
        fits = gains.clip(0.6, 1.5)[:, None] * shapes + values[seen].mean()
        best = np.argsort(np.square(fits - values)[:, seen].sum(axis=1))[:4]
        return np.asarray(np.where(seen, fits[best].mean(axis=0), np.nan))


def flaws_of(values: Floats) -> list[str]:
    """Why each of (spectrum, band) cannot be judged; empty if it can."""
    brightest = np.nan_to_num(values).max(axis=1)
    flaws = np.select(
        [~is_enough(values), brightest > _BRIGHTEST, brightest < 1e-3],
        [f"it needs {NEEDED} nm", "too bright to be reflectance", "it has no signal"],
        "",
    )
    return [str(it) for it in flaws]


def family_probabilities(spectrum: Spectrum) -> dict[str, float]:
    """What the values lack of 1 is "unknown"; a spectrum that cannot be judged has none."""
    (finding,) = Identifier().identify([spectrum], len(FAMILIES))
    return {it.pigment: it.confidence for it in finding.candidates}
