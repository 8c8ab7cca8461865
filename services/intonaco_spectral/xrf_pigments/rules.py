"""Pigments from the fitted elements alone, as a table of key elements gives them."""

from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.xrf_pigments.signatures import SIGNATURES

_CLEAR, _DOUBTFUL = 0.9, 0.3
_TRACE = 0.01  # of all the lines' counts
# These give few counts even as a pigment's main part, so any amount of them tells.
_WEAK_LINES = ("P", "S", "Si", "V", "Cd", "Sn", "Sb", "Hg", "Co", "Cr", "Ba", "Au", "Se")
_EVERYWHERE = ("lead pigment", "calcium white")  # no other pigment explains these away


def count_shares(fit: ElementFit) -> dict[str, float]:
    """Each element's share of the counts in the paint's lines."""
    counts = {element: float(curve.sum()) for element, curve in fit.parts.items()}
    return {element: it / max(sum(counts.values()), 1e-30) for element, it in counts.items()}


def chances_by_rule(fit: ElementFit) -> dict[str, float]:
    """A signature is clear if no key is a trace, and no fuller signature holds all its keys."""
    shares = count_shares(fit)
    strong = {it for it, share in shares.items() if share > _TRACE or it in _WEAK_LINES}
    clear = {it.name: set(it.keys) for it in SIGNATURES if strong.issuperset(it.keys)}
    from_cobalt_ore = not shares.keys().isdisjoint(("As", "Bi"))
    doubtful = {"ultramarine", "cobalt pigment" if from_cobalt_ore else "smalt"}
    if "smalt" in clear:
        doubtful.add("arsenic sulphide")
    for name, keys in clear.items():
        if name not in _EVERYWHERE and any(keys < others for others in clear.values()):
            doubtful.add(name)
    chances: dict[str, float] = {}
    for it in SIGNATURES:
        chance = _CLEAR if it.name in clear and it.name not in doubtful else _DOUBTFUL
        chances |= {it.name: chance} | {name: chance * it.share(name) for name in it.pigments}
    return chances
