"""What XRF can tell apart. A signature is the elements that some pigments have in common."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Signature:
    name: str  # a lone pigment's own, or the group's
    keys: tuple[str, ...]  # the fit must find them all
    pigments: Mapping[str, float]  # our estimate of how often each is met; 1 is now and then
    caution: str = ""

    def share(self, pigment: str) -> float:
        return self.pigments[pigment] / sum(self.pigments.values())

    def keys_of(self, pigment: str) -> tuple[str, ...]:
        return self.keys + _FURTHER_KEYS.get(pigment, ())


def lone(name: str, keys: str, commonness: float = 1, caution: str = "") -> Signature:
    return Signature(name, tuple(keys.split()), {name: commonness}, caution)


def labs_own(name: str, keys: list[str]) -> Signature:
    caution = "It was learnt from a lab's examples; other pigments may have the same elements."
    return lone(name, " ".join(keys), caution=caution)


_FURTHER_KEYS = {"lithopone": ("Zn",), "Egyptian blue": ("Ca",), "cobalt green": ("Zn",)}
SIGNATURES = (
    Signature(
        "lead pigment",
        ("Pb",),
        {"lead white": 9, "red lead": 1.2, "massicot": 0.3},
        "A little lead may be a drier in the oil.",
    ),
    lone("zinc white", "Zn", 2.5),
    lone("titanium white", "Ti", 2.5, "A little titanium is natural in earths."),
    Signature(
        "calcium white",
        ("Ca",),
        {"chalk": 2, "gypsum": 1},
        "Calcium is often in the ground or the plaster, and any paint hides gypsum's sulphur.",
    ),
    Signature(
        "barium white or lithopone",
        ("Ba",),
        {"barium white": 1, "lithopone": 0.5},
        "Barium sulphate is also an extender in many paints.",
    ),
    lone("bone black", "Ca P", 2, "Bone white has the same elements."),
    Signature(
        "iron pigment",
        ("Fe",),
        {
            "red ochre": 3,
            "yellow ochre": 3,
            "green earth": 1.2,
            "Prussian blue": 1.2,
            "Mars black": 0.5,
        },
    ),
    lone("umber", "Fe Mn", 2, "A manganese black beside an ochre has the same elements."),
    lone("vermilion", "Hg", 2.5),
    Signature("arsenic sulphide", ("As",), {"orpiment": 0.9, "realgar": 0.5}),
    Signature("cadmium red or orange", ("Cd", "Se"), {"cadmium red": 1.2, "cadmium orange": 0.5}),
    lone("cadmium yellow", "Cd", 1.5),
    lone("chrome yellow", "Pb Cr", 1, "A chromium green with lead white has the same elements."),
    Signature("chromium green", ("Cr",), {"viridian": 1, "chromium oxide green": 0.7}),
    lone("Naples yellow", "Pb Sb"),
    lone("lead-tin yellow", "Pb Sn", 1.2),
    lone("nickel titanate yellow", "Ti Ni Sb", 0.4),
    lone("bismuth yellow", "Bi V", 0.4),
    lone("eosin", "Br", 0.4, "Some modern reds and greens hold bromine too."),
    Signature(
        "copper pigment",
        ("Cu",),
        {
            "azurite": 2,
            "malachite": 1.3,
            "verdigris": 1.2,
            "phthalo blue": 0.7,
            "phthalo green": 0.5,
            "Egyptian blue": 0.5,
        },
    ),
    lone("emerald green", "Cu As", 0.8, "Orpiment with a copper blue has the same elements."),
    lone("smalt", "Co", 1.2),
    Signature(
        "cobalt pigment",
        ("Co",),
        {"cobalt blue": 1.4, "cobalt violet": 0.4, "cobalt green": 0.3, "cobalt yellow": 0.2},
        "A little cobalt may be a drier in the oil.",
    ),
    lone("cerulean blue", "Co Sn", 0.8),
    lone("manganese violet", "Mn", 0.4, "A manganese black or drier looks much the same."),
    lone("ultramarine", "Si S", 2.5, "Its elements are light, and clay and glass have them too."),
    lone("gold", "Au", 0.7, "A tube with a gold anode shows gold everywhere."),
)
# These colour a paint while giving so weak a signal that its absence shows little.
FAINT = ("ultramarine", "eosin", "phthalo blue", "phthalo green", "Prussian blue")
BLIND_SPOTS = (
    "XRF does not see lakes, indigo, other organic pigments or carbon black, and hardly sees "
    "ultramarine. It sees through the paint, so a pigment may lie in any layer or in the ground."
)


def names_in(signatures: tuple[Signature, ...]) -> list[str]:
    """Each signature, followed by its pigments if it has several."""
    return list(dict.fromkeys(name for it in signatures for name in (it.name, *it.pigments)))
