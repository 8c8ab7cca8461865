"""The pigment families that the built-in model knows. This module is cheap to import."""

from typing import Literal, NamedTuple

# What absorbs the light, which sets how deep a masstone is: a metal ion in a mineral, a
# semiconductor's band gap, or a dye, which may also give the surface a bronze sheen.
Colourant = Literal["ion", "gap", "dye"]


class Family(NamedTuple):
    includes: str
    since_year: int  # the earliest use in painting, rounded down; 0 is antiquity
    commonness: float  # our estimate of how often it is met, where 1 is now and then
    spread_nm: float  # how far its features move between makers, beyond the samples at hand
    colourant: Colourant = "ion"


FAMILIES = {
    "lead white": Family("", 0, 3, 2),
    "zinc white": Family("", 1780, 1.5, 2),
    "titanium white": Family("rutile and anatase", 1910, 2.5, 5),
    "chalk": Family("lime white, calcite, dolomite", 0, 1.5, 2),
    "gypsum": Family("gesso, anhydrite", 0, 1, 2),
    "carbon black": Family("bone, ivory, lamp and vine black", 0, 4, 2),
    "Mars black": Family("magnetite", 1900, 0.5, 2),
    "yellow ochre": Family("raw sienna, Mars yellow, jarosite", 0, 4, 2),
    "red ochre": Family("burnt sienna, haematite, Mars red, caput mortuum", 0, 4, 2),
    "umber": Family("raw and burnt", 0, 3, 2),
    "green earth": Family("celadonite, glauconite", 0, 2, 3),
    "Van Dyke brown": Family("Cassel earth, bistre, sepia", 0, 0.7, 2),
    "vermilion": Family("cinnabar", 0, 2.5, 4, "gap"),
    "red lead": Family("minium", 0, 1.2, 2, "gap"),
    "realgar": Family("", 0, 0.5, 3),
    "cadmium red": Family("and cadmium orange", 1890, 2.5, 5, "gap"),
    "red lake": Family("madder, alizarin, cochineal, carmine, lac", 0, 3, 4, "dye"),
    "eosin": Family("geranium lake", 1870, 0.3, 2, "dye"),
    "quinacridone": Family("reds, magentas and violets", 1950, 1.5, 4, "dye"),
    "pyrrole red": Family("DPP reds and oranges", 1980, 0.8, 3, "dye"),
    "naphthol red": Family("and other azo reds", 1900, 1, 5, "dye"),
    "perylene red": Family("perylene maroon", 1950, 0.4, 5, "dye"),
    "cadmium yellow": Family("", 1820, 2, 4, "gap"),
    "chrome yellow": Family("", 1800, 1, 4, "gap"),
    "Naples yellow": Family("lead antimonate", 0, 1, 5),
    "lead-tin yellow": Family("", 1300, 1.2, 7),
    "orpiment": Family("", 0, 0.8, 4),
    "cobalt yellow": Family("aureolin", 1840, 0.4, 3),
    "Hansa yellow": Family("arylide, diarylide and other azo yellows", 1900, 2, 6, "dye"),
    "nickel titanate yellow": Family("", 1950, 0.5, 3),
    "bismuth yellow": Family("bismuth vanadate", 1980, 0.3, 3, "gap"),
    "malachite": Family("green verditer", 0, 1.5, 4),
    "verdigris": Family("", 0, 1.2, 6),
    "emerald green": Family("copper acetoarsenite", 1810, 0.6, 3),
    "viridian": Family("", 1830, 1.2, 2),
    "chromium oxide green": Family("", 1800, 1, 2),
    "cobalt green": Family("zincate, titanate and chromite", 1780, 0.8, 4),
    "phthalo green": Family("", 1930, 1.5, 3, "dye"),
    "azurite": Family("blue verditer, blue bice", 0, 2, 3),
    "ultramarine": Family("lapis lazuli and synthetic", 0, 3, 2),
    "smalt": Family("", 1400, 1, 2),
    "Egyptian blue": Family("", 0, 1, 2),
    "cobalt blue": Family("", 1800, 1.5, 2),
    "cerulean blue": Family("cobalt stannate and chromite, cobalt turquoise", 1800, 1, 3),
    "Prussian blue": Family("", 1700, 2, 4, "dye"),
    "indigo": Family("woad", 0, 1.2, 5, "dye"),
    "phthalo blue": Family("", 1930, 1.5, 3, "dye"),
    "indanthrone blue": Family("", 1900, 0.3, 3, "dye"),
    "cobalt violet": Family("", 1850, 0.5, 3),
    "manganese violet": Family("", 1860, 0.4, 3),
    "ultramarine violet": Family("and ultramarine red", 1850, 0.5, 3),
    "dioxazine violet": Family("", 1950, 0.8, 3, "dye"),
}

# Families that pass for one another, under the name that is then still safe to give.
KIN = {
    "a white": ("lead white", "zinc white", "titanium white", "chalk", "gypsum"),
    "a black": ("carbon black", "Mars black"),
    "an iron earth": ("yellow ochre", "red ochre", "umber"),
    "an organic red": (
        "red lake",
        "eosin",
        "quinacridone",
        "pyrrole red",
        "naphthol red",
        "perylene red",
    ),
    "a copper green": ("malachite", "verdigris", "emerald green"),
    "a cobalt blue": ("smalt", "cobalt blue", "cerulean blue"),
}
