"""Simulated cradles and stretchers, laid over simulated radiographs of real paintings.

The physics is richer than what `image decradle` fits: the beam hardens, some of it scatters, and
the noise, the sharpening and the rounding come after the film.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.special import ndtr

from benchmarks.radiographs import noise, simulated_xray
from intonaco_io.arrays import Floats

KINDS = "notched", "stacked", "battens", "stretcher"
FILMS = "logarithmic", "linear", "s-shaped", "gamma"


@dataclass(frozen=True)
class Bar:
    vertical: bool
    corners: Floats  # (4, 2), clockwise from the top left, as in members.csv


@dataclass(frozen=True)
class Case:
    """Greys from 0 to 1, with dense matter light. They share their noise."""

    cradled: Floats
    truth: Floats
    bare_grain: Floats  # what the wood's grain alone would add to the truth
    bars: list[Bar]


def painted_panel(path: Path, rng: np.random.Generator, zoom: float = 1) -> Floats:
    with Image.open(path) as image:
        rgb = np.asarray(image.convert("RGB"))
    return simulated_xray(cv2.resize(rgb, None, fx=zoom, fy=zoom), rng)


def cradled(
    panel: Floats, kind: str, film: str, rng: np.random.Generator, density: float = 1
) -> Case:
    """At a `density` of 1, wood is about half as dense as the densest paint."""
    height, width = panel.shape
    tilt = np.tan(np.radians(rng.uniform(-1.5, 1.5)))
    bars, covers, woods, grains = [], [], [], []
    for vertical in (True, False):
        length, breadth = (height, width) if vertical else (width, height)
        cover, slot, wood, grain = np.zeros((4, length, breadth), np.float32)
        depth, play = density * rng.uniform(0.35, 1.1), rng.uniform(0, 0.003) * length
        for start, stop in _layout(kind, vertical, breadth, rng):
            lean = (tilt if vertical else -tilt) + rng.normal(0, 0.002)
            slopes = lean + rng.normal(0, 0.002, 2)
            edges = np.array([start, stop]) + np.outer(np.arange(length) - length / 2, slopes)
            near = slice(max(0, int(edges.min()) - 30), int(edges.max()) + 30)
            across = np.arange(breadth)[near] + 0.5
            inside = np.stack([across - edges[:, :1], edges[:, 1:] - across])
            # The beam meets a member's side more obliquely far from the picture's centre.
            soft = 0.7 + rng.uniform(0, 0.006, (2, 1, 1)) * abs(start + stop - breadth) / 2
            shape = ndtr(inside / soft).prod(axis=0)
            cover[:, near] += shape
            slot[:, near] += ndtr((inside + play) / soft).prod(axis=0)
            if rng.random() < (0.6 if kind == "stretcher" else 0.2):
                bevel = rng.uniform(0.08, 0.25) * (stop - start)
                shape *= 0.55 + 0.45 * (inside.min(axis=0) / bevel).clip(0, 1)
            uneven = 1 + 0.04 * noise(shape.shape, 150, length / 6, rng)
            shape *= depth * rng.uniform(0.85, 1.15) * uneven
            wood[:, near] += shape
            grain[:, near] += shape * _grain(inside[0], rng)
            corners = np.array([[edges[0, 0], 0], [edges[0, 1], 0], *[[0, length]] * 2])
            corners[2:, 0] = edges[-1, ::-1]
            corners[:, 0] = corners[:, 0].clip(0, breadth)
            bars.append(Bar(vertical, corners if vertical else corners[[0, 3, 2, 1], ::-1]))
        covers.append((slot if kind == "notched" else cover) if not vertical else cover)
        woods.append(wood if vertical else wood.T)
        grains.append(grain if vertical else grain.T)
    # Fixed members are notched for the battens that slide in them; a stretcher's bars are lapped.
    cut = {"notched": rng.uniform(0.5, 0.9), "stretcher": 1}.get(kind, 0)
    left = 1 - cut * covers[1].T
    grain = grains[0] * left + grains[1]
    wood = woods[0] * left + woods[1] + grain
    paint = panel * rng.uniform(1, 1.8)
    seed = int(rng.integers(2**32))
    brightest = float(np.percentile(paint + wood, 99.8))
    seen, truth, grained = (exposed(paint + it, brightest, film, seed) for it in (wood, 0, grain))
    return Case(seen, truth, grained - truth, bars)


def _layout(
    kind: str, vertical: bool, breadth: int, rng: np.random.Generator
) -> list[tuple[float, float]]:
    if kind == "battens" and vertical:
        return []
    if kind == "stretcher":
        bar = rng.uniform(0.06, 0.11) * breadth
        middle = rng.uniform(0.45, 0.55) * breadth
        crossbar = [(middle - 0.4 * bar, middle + 0.4 * bar)] * int(rng.random() < 0.6)
        return [(-60, bar), *crossbar, (breadth - bar, breadth + 60)]
    count = int(rng.integers(4, 8) if vertical else rng.integers(2, 6))
    pitch = breadth / count
    share = rng.uniform(0.3, 0.55) if vertical else rng.uniform(0.04, 0.08) * count
    centres = (np.arange(count) + 0.5 + rng.uniform(-0.08, 0.08, count)) * pitch
    halves = share * pitch * rng.uniform(0.8, 1.2, count) / 2
    return list(zip(centres - halves, centres + halves, strict=True))


def _grain(inside: Floats, rng: np.random.Generator) -> Floats:
    """Growth rings, which wander and run a little off the member's own direction."""
    length, breadth = inside.shape
    rings = noise((length, breadth), rng.uniform(0.8, 2.5), rng.uniform(60, 250), rng)
    rows = np.asarray(np.indices(inside.shape, np.float32)[0])
    across = inside + rng.normal(0, 0.01) * rows + 1.5 * noise(inside.shape, 60, 120, rng)
    wandering = cv2.remap(
        rings, across.astype(np.float32), rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    return np.asarray(rng.uniform(0.02, 0.07) * wandering)


def exposed(attenuation: Floats, brightest: float, film: str, seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    dose = np.exp(-np.stack([attenuation.astype(np.float32), np.full_like(attenuation, brightest)]))
    dose = 0.5 * dose**1.25 + 0.5 * dose**0.75
    least, beam = float(dose[1, 0, 0]), dose[0]
    beam = 0.96 * beam + 0.04 * cv2.blur(beam, (41, 41))
    density = np.log(beam) / np.log(least)
    greys = {
        "logarithmic": density,
        "linear": (1 - beam) / (1 - least),
        "s-shaped": 0.5 + 0.5 * np.tanh(2.6 * (density - 0.42)) / np.tanh(2.6 * 0.58),
        "gamma": (1 - beam**0.45) / (1 - least**0.45),
    }[film]
    greys = 0.02 + 0.96 * greys + rng.normal(0, 0.003, greys.shape)
    sharpened = greys + rng.choice([0, 0, 0.4]) * (greys - cv2.GaussianBlur(greys, (0, 0), 2))
    return np.asarray(sharpened.clip(0, 1), np.float32)


def with_plank_joins(panel: Floats, rng: np.random.Generator) -> Floats:
    """Planks of slightly unequal density, with an open or a filled join between them."""
    across = np.arange(panel.shape[1]) + rng.normal(0, 0.005) * np.arange(len(panel))[:, None]
    count = int(rng.integers(2, 5))
    for place in (np.arange(1, count) + rng.uniform(-0.2, 0.2, count - 1)) / count:
        offset = across - place * panel.shape[1]
        join = rng.choice([-0.25, 0.3]) * np.exp(-np.square(offset / rng.uniform(1, 3)))
        panel = panel + join + rng.normal(0, 0.04) * np.sign(offset) / 2
    return panel.clip(0).astype(np.float32)


def with_architecture(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pale pilasters from the top to the bottom and a lintel, painted over the picture."""
    rgb = rgb.copy()
    height, width = rgb.shape[:2]
    stone = np.array([205, 195, 175]) + 12 * noise((height, width), 25, 60, rng)[..., None]
    stone = stone.clip(0, 255)
    count, half = int(rng.integers(1, 5)), int(rng.uniform(0.025, 0.05) * width)
    for centre in ((np.arange(count) + 0.5) / count * width).astype(int):
        rgb[:, centre - half : centre + half] = stone[:, centre - half : centre + half]
    rgb[height // 8 : height // 5] = stone[height // 8 : height // 5]
    return rgb
