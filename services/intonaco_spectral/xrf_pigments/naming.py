"""From a spectrum and its fit to named pigments. Nothing is named without its key elements."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.counting import counts_per_unit
from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.xrf_pigments.bands import in_bands
from intonaco_spectral.xrf_pigments.models import Model
from intonaco_spectral.xrf_pigments.rules import chances_by_rule, count_shares
from intonaco_spectral.xrf_pigments.signatures import Signature

Method = Literal["cnn", "rules"]
Verdict = Literal["match", "one of", "possible"]
SURE, WORTH_NAMING = 0.8, 0.2
# Within a group the network goes by impurities and ratios, which we could only estimate. So its
# choice is blended with how common each pigment is, unless a lab has taught it the difference.
_TRUST, _TRUST_IF_TAUGHT = 0.5, 0.9
_WORST_MISFIT = 10  # reduced chi-square, above which nothing is a match
_MAJOR_SHARE = 0.05  # of the counts; more for the elements that come with many pigments
_MAJOR_SHARES = dict.fromkeys(("Al", "Si", "P", "Cl", "K", "Sr"), 0.3) | {"S": 0.6}


@dataclass(frozen=True)
class Finding:
    pigment: str
    score: float  # that it is in some layer
    signature: Signature
    group_score: float  # that it, or a pigment that XRF cannot tell from it, is
    verdict: Verdict

    @property
    def keys(self) -> tuple[str, ...]:
        return self.signature.keys_of(self.pigment)


def bands_of(fit: ElementFit) -> Floats:
    """The counts on the fit's corrected energy scale."""
    return in_bands(fit.axis_kev, fit.counts * counts_per_unit(fit.counts))


def weigh(fit: ElementFit, model: Model, method: Method) -> list[Finding]:
    """Every pigment whose key elements the fit found, best first."""
    chances = model.chances(bands_of(fit)) if method == "cnn" else chances_by_rule(fit)
    findings = []
    for signature in model.signatures:
        whole = chances[signature.name]
        is_sure = whole >= SURE and fits_well(fit) and signature.name != "ultramarine"
        sure: Verdict = "one of" if len(signature.pigments) > 1 else "match"
        for pigment, score in _members(signature, chances, model.taught).items():
            if fit.parts.keys() >= set(signature.keys_of(pigment)):
                verdict = sure if is_sure else "possible"
                findings.append(Finding(pigment, score, signature, whole, verdict))
    return ranked(findings)


def ranked(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda it: -it.score)


def worth_naming(findings: list[Finding]) -> list[Finding]:
    return [it for it in findings if it.group_score >= WORTH_NAMING]


def fits_well(fit: ElementFit) -> bool:
    return fit.misfit < _WORST_MISFIT


def unexplained(fit: ElementFit, findings: list[Finding]) -> list[str]:
    """Strong elements that are the key of nothing named."""
    explained = {key for it in findings for key in it.keys}
    shares = count_shares(fit)
    major = [it for it in shares if shares[it] > _MAJOR_SHARES.get(it, _MAJOR_SHARE)]
    return [it for it in major if it not in explained]


def _members(
    signature: Signature, chances: Mapping[str, float], taught: Collection[str]
) -> dict[str, float]:
    whole = chances[signature.name]
    trust = _TRUST_IF_TAUGHT if sum(it in taught for it in signature.pigments) > 1 else _TRUST
    return {
        it: trust * min(chances[it], whole) + (1 - trust) * whole * signature.share(it)
        for it in signature.pigments
    }
