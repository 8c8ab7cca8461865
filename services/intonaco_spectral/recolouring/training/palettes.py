"""A painter's palette, drawn at random, and the mixture on it that gives each colour."""

import numpy as np
from numpy.random import Generator
from scipy.optimize import nnls

from intonaco_io.arrays import Floats
from intonaco_io.colorimetry import linear_of
from intonaco_spectral.xrf_pigments.compositions import PIGMENTS

# Each shelf is the chance that each pigment is on the palette. Its first stands in if none is.
_OLD = (
    {"lead white": 0.95, "chalk": 0.25},
    {"carbon black": 0.5, "bone black": 0.6},
    {"umber": 0.75, "Van Dyke brown": 0.2, "red ochre": 0.85},
    {"yellow ochre": 0.95, "lead-tin yellow": 0.5, "Naples yellow": 0.25, "orpiment": 0.15},
    {"vermilion": 0.8, "red lake": 0.55, "red lead": 0.2, "realgar": 0.04},
    {"azurite": 0.5, "ultramarine": 0.4, "smalt": 0.25, "indigo": 0.1, "Prussian blue": 0.12},
    {"green earth": 0.35, "verdigris": 0.4, "malachite": 0.25},
)
_NINETEENTH_CENTURY = (
    {"lead white": 0.85, "zinc white": 0.4, "barium white": 0.1},
    {"bone black": 0.7, "carbon black": 0.3},
    {"umber": 0.6, "red ochre": 0.75},
    {"yellow ochre": 0.8, "chrome yellow": 0.55, "cadmium yellow": 0.3, "Naples yellow": 0.25},
    {"vermilion": 0.8, "red lake": 0.6, "red lead": 0.1, "eosin": 0.08},
    {"cobalt blue": 0.5, "ultramarine": 0.5, "Prussian blue": 0.4, "cerulean blue": 0.2},
    {"viridian": 0.5, "emerald green": 0.45, "cobalt violet": 0.1},
)
_MODERN = (
    {"titanium white": 0.8, "zinc white": 0.35, "lithopone": 0.12, "lead white": 0.15},
    {"bone black": 0.5, "carbon black": 0.3, "Mars black": 0.3},
    {"umber": 0.7, "red ochre": 0.75},
    {"yellow ochre": 0.8, "cadmium yellow": 0.55, "Hansa yellow": 0.3, "chrome yellow": 0.1},
    {"cadmium red": 0.6, "naphthol red": 0.25, "quinacridone": 0.2, "vermilion": 0.15},
    {"ultramarine": 0.55, "cobalt blue": 0.4, "phthalo blue": 0.35, "cerulean blue": 0.2},
    {"viridian": 0.35, "phthalo green": 0.3, "chromium oxide green": 0.25},
)
_LIME = (
    {"chalk": 1.0},
    {"carbon black": 0.85, "bone black": 0.2},
    {"red ochre": 1.0, "umber": 0.4, "vermilion": 0.4, "red lead": 0.15},
    {"yellow ochre": 1.0},
    {"azurite": 0.45, "Egyptian blue": 0.3, "smalt": 0.2, "ultramarine": 0.2},
    {"green earth": 0.8, "malachite": 0.35},
)
_PERIODS = {"old": _OLD, "19th century": _NINETEENTH_CENTURY, "modern": _MODERN, "lime": _LIME}
_GROUNDS = {
    "old": ("chalk", "gypsum", "lead white", "chalk", "red ochre"),
    "19th century": ("lead white", "lead white", "chalk", "barium white", "zinc white"),
    "modern": ("titanium white", "chalk", "lithopone", "lead white"),
    "lime": ("chalk", "chalk", "gypsum"),
}


def random_period(rng: Generator) -> str:
    return str(rng.choice(list(_PERIODS), p=[0.52, 0.24, 0.14, 0.1]))


def random_palette(period: str, rng: Generator) -> list[str]:
    palette = []
    for shelf in _PERIODS[period]:
        taken = [name for name, chance in shelf.items() if rng.random() < chance]
        palette += taken or [next(iter(shelf))]
    if rng.random() < 0.15:  # copies and mock-ups mix their periods
        palette.append(str(rng.choice(["titanium white", "zinc white", "azurite", "lead white"])))
    return list(dict.fromkeys(palette))


def random_ground(period: str, rng: Generator) -> dict[str, float]:
    """Mostly one white, with a little of another and of an earth."""
    grounds = _GROUNDS[period if rng.random() < 0.85 else random_period(rng)]
    shares = dict.fromkeys((*grounds, "yellow ochre"), 0.0)
    names = (*rng.choice(grounds, 2), "yellow ochre")
    for name, share in zip(names, rng.dirichlet([3, 0.6, 0.15]), strict=True):
        shares[name] += share
    return shares


def mixtures(palette: list[str], colours: Floats, rng: Generator) -> Floats:
    """(colour, pigment): shares of volume that give each linear sRGB colour, or come nearest.

    By Kubelka and Munk in three bands, a mixture's K/S is the ratio of two sums over its
    pigments, so a wanted K/S is a linear condition on their shares.
    """
    own = linear_of(np.array([PIGMENTS[name].srgb for name in palette]) / 255)
    own = np.clip(own * rng.lognormal(0, 0.08, own.shape), 0.004, 0.95)
    # Dark pigments scatter little. Tinting strength depends on the grinding.
    scattering = np.sqrt(own.max(axis=1)) * rng.lognormal(0, 0.45, len(palette))
    reluctance = 0.03 * rng.lognormal(0, 0.7, len(palette))  # between mixtures that all match
    exposed = np.clip(colours * rng.lognormal(0.1, 0.2), 0.006, 0.9)
    wanted, offered = ((1 - it) ** 2 / (2 * it) for it in (exposed, own))
    target = np.array([0, 0, 0, 0, 10.0])
    shares = np.zeros((len(colours), len(palette)))
    for row, ratio in enumerate(wanted):
        mismatch = (offered - ratio) / (ratio + 0.3) * scattering[:, None]
        shares[row] = nnls(np.vstack([mismatch.T, reluctance, np.full(len(own), 10)]), target)[0]
    shares *= rng.lognormal(0, 0.15, shares.shape)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
