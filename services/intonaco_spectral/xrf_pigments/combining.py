"""XRF with reflectance. Reflectance sees what colours the surface, and XRF sees every layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from intonaco_io.errors import InputError
from intonaco_spectral.spectra import Spectrum
from intonaco_spectral.xrf_pigments.labels import spectrum_key
from intonaco_spectral.xrf_pigments.models import Model
from intonaco_spectral.xrf_pigments.naming import SURE, WORTH_NAMING, Finding, Verdict, ranked
from intonaco_spectral.xrf_pigments.signatures import FAINT, lone

# The likelihood of a spectrum that shows no sign of the surface's colourant, against any spectrum.
_IF_MISSED, _IF_FAINT = 0.02, 0.3
# Few simulated spots hold any one rare pigment, which alone is no ground for more certainty.
_MOST_SUPPORT = 20
_SEEN_AS = {"carbon black": "bone black"}  # one family to reflectance
_OPINION = 0.3  # reflectance's least probability for an answer that XRF can contradict


@dataclass(frozen=True)
class Surface:
    """The probability that each family colours the surface. What is missing from 1 is unknown."""

    by_reflectance: Mapping[str, float]
    by_both: Mapping[str, float]
    disagreement: str

    @property
    def likeliest(self) -> tuple[str, float]:
        unknown = {"unknown": 1 - sum(self.by_both.values())}
        return max({**self.by_both, **unknown}.items(), key=lambda it: it[1])


def combine(
    findings: list[Finding], by_reflectance: Mapping[str, float], model: Model
) -> tuple[list[Finding], Surface]:
    """Bayes' rule, with the two measurements independent given the surface's colourant.

    The likelihood of the XRF spectrum, given a pigment, is its score over its prior.
    """
    found = {it.pigment: it for it in findings}
    seen = {name: it for it in model.signatures for name in it.pigments}
    likelihoods = {}
    for family in by_reflectance:
        name = _SEEN_AS.get(family, family)
        support = found[name].score / model.priors[name] if name in found else 0
        is_hidden = family not in seen or family == "ultramarine"
        least = 1 if is_hidden else _IF_FAINT if family in FAINT else _IF_MISSED
        likelihoods[family] = min(max(support, least), _MOST_SUPPORT)
    weights = {family: chance * likelihoods[family] for family, chance in by_reflectance.items()}
    total = sum(weights.values()) + max(0, 1 - sum(by_reflectance.values()))
    by_both = {family: weight / total for family, weight in weights.items()}

    combined = [it for finding in findings if (it := _updated(finding, by_both, model))]
    for family, chance in by_both.items():
        unseen = family not in seen or family in FAINT
        if family not in found and unseen and chance >= WORTH_NAMING:
            # With no key elements, the answer rests on reflectance.
            is_sure = chance >= SURE and likelihoods[family] >= 1
            verdict: Verdict = "match" if is_sure else "possible"
            combined.append(Finding(family, chance, lone(family, ""), chance, verdict))

    first, disagreement = max(by_reflectance, key=by_reflectance.__getitem__, default=""), ""
    if first and by_reflectance[first] >= _OPINION and likelihoods[first] <= _IF_FAINT:
        keys = " with ".join(seen[first].keys_of(first))
        cause = "does not bear that out" if first in found else f"finds no {keys}"
        disagreement = f"reflectance suggests {first}, but XRF {cause}"
        if first not in found and first not in FAINT:
            del by_both[first]  # however sure reflectance is, the answer is then unknown
    return ranked(combined), Surface(by_reflectance, by_both, disagreement)


def _updated(finding: Finding, surface: Mapping[str, float], model: Model) -> Finding | None:
    """A colourant at the surface accounts for its elements, and so for its look-alikes' scores."""
    own = surface.get(finding.pigment, 0)
    group = sum(surface.get(it, 0) for it in finding.signature.pigments)
    prior = min(model.priors[finding.pigment], finding.score)
    score = own + (group - own) * prior + (1 - group) * finding.score
    finding = replace(finding, score=score, group_score=group + (1 - group) * finding.group_score)
    if own >= SURE:
        return replace(finding, verdict="match")
    if max(surface.get(it, 0) for it in finding.signature.pigments) >= SURE:
        return replace(finding, verdict="possible") if score >= WORTH_NAMING else None
    return finding


def paired(
    xrf: Sequence[Spectrum], reflectance: Sequence[Spectrum], file_name: str
) -> dict[str, Spectrum]:
    """Reflectance spectra by the XRF spectrum's name. One goes with one, whatever their names."""
    if len(xrf) == len(reflectance) == 1:
        return {xrf[0].name: reflectance[0]}
    exact, alike = {it.name: it for it in reflectance}, dict[str, list[Spectrum]]()
    for spectrum in reflectance:
        alike.setdefault(spectrum_key(spectrum.name), []).append(spectrum)
    only = {key: own[0] for key, own in alike.items() if len(own) == 1}
    pairs = {it.name: exact.get(it.name) or only.get(spectrum_key(it.name)) for it in xrf}
    if not any(pairs.values()):
        raise InputError(
            f"{file_name}: no spectrum is named like one of the XRF spectra, such as "
            f"{xrf[0].name!r}; its first is {reflectance[0].name!r}. Give a spot one name in both"
        )
    return {name: it for name, it in pairs.items() if it}
