"""The whole painting, read tile by tile into layers and a finding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from intonaco_imaging.infrared import levelling, strokes, study
from intonaco_imaging.infrared.patches import Patch, Patches
from intonaco_io.arrays import Flags, Floats
from intonaco_io.planes import Window, tiles
from intonaco_io.rasters import Picture

Finding = Literal["found", "uncertain", "none_seen"]
PAPER = 0.8  # the grey of nothing hidden
_TILE_PX = 1024
_MARGIN_PX = -(-(study.REACH_PX + strokes.REACH_PX + 4) // levelling.CELL_PX) * levelling.CELL_PX
_LEAST_BLACK = 12.0  # times the noise, so noise alone is never stretched to black
_LINE, _MARK = 2.5, 2  # times the noise: the strength of a line, and the darkness of its pixels
_OPAQUE = 0.2  # of the brightest paint's infrared reflectance
_FAINTEST = 0.3  # a drawing seldom takes more than this share of the light


@dataclass
class Layers:
    underdrawing: Picture
    unexplained: Picture
    lines: Picture
    unseen: Picture
    infrared: Picture
    predicted: Picture

    @classmethod
    def like(cls, picture: Picture) -> Layers:
        deep = [picture.blank_layer() for _ in range(2)]
        return cls(*deep, *(picture.blank_layer(1, np.uint8) for _ in range(4)))


@dataclass
class Tally:
    """In working pixels."""

    black_units: float
    explained_fraction: float
    whole: int = 0
    examined: int = 0
    dark: int = 0
    light: int = 0
    unseen: int = 0

    @property
    def finding(self) -> Finding:
        excess = self.dark / (self.light + 30 + 0.0005 * self.examined)
        return "found" if excess > 4 else "uncertain" if excess > 2 else "none_seen"


def reveal(
    patches: Patches, learnt: study.Study, layers: Layers, progress: Callable[[float], None]
) -> Tally:
    scores, unexplained, noise, infrared, predicted = (
        learnt.sampled(it) for it in ("scores", "unexplained", "noise", "infrared", "predicted")
    )
    explained = 1 - np.var(infrared - predicted) / (np.var(infrared) + 1e-12)
    tally = Tally(max(_LEAST_BLACK, -float(np.percentile(scores, 0.2))), max(0, float(explained)))
    broad_black = max(tally.black_units * np.median(noise), -np.percentile(unexplained, 0.2))
    parts = tiles(patches.width, patches.height, _TILE_PX)
    for done, tile in enumerate(parts):
        progress(done / len(parts))
        around = tile.grown(_MARGIN_PX).within(patches.width, patches.height)
        patch, own = patches.read(around), tile.slices_in(around)
        tally.whole += tile.width * tile.height
        if not patch.known[own].any():
            continue
        reading = learnt.read(patch)
        dark, light = _lines(reading.scores)
        unseen = _unseen(patch, reading) & ~dark
        tally.examined += int(patch.known[own].sum())
        tally.dark += int(dark[own].sum())
        tally.light += int(light[own].sum())
        tally.unseen += int(unseen[own].sum())
        for layer, plane in (
            (layers.underdrawing, PAPER * (1 + reading.scores / tally.black_units)),
            (layers.unexplained, PAPER * (1 + reading.unexplained / float(broad_black))),
            (layers.infrared, reading.infrared),
            (layers.predicted, reading.predicted),
            (layers.lines, dark),
            (layers.unseen, unseen),
        ):
            _write(layer, plane, patch.known, tile, around, patches.step)
    return tally


def _lines(scores: Floats) -> tuple[Flags, Flags]:
    """Dark ones and light ones, by one test."""
    dark, light = (cv2.dilate(it, np.ones((3, 3))) for it in strokes.line_strengths(scores))
    return (dark > _LINE) & (scores < -_MARK), (light > _LINE) & (scores > _MARK)


def _unseen(patch: Patch, reading: study.Reading) -> Flags:
    """Paint that absorbs the infrared, or is predicted so badly that a line would drown."""
    paint = cv2.morphologyEx(reading.infrared, cv2.MORPH_CLOSE, np.ones((5, 5)))
    is_opaque = paint < _OPAQUE**0.5
    is_noisy = _LINE * reading.noise > paint * (1 - (1 - _FAINTEST) ** 0.5)
    unseen = cv2.medianBlur((is_opaque | is_noisy).view(np.uint8), 5) > 0
    return unseen & patch.known


def _write(
    layer: Picture, plane: np.ndarray, known: Flags, tile: Window, around: Window, step: int
) -> None:
    """Zero is kept for where there is no data."""
    full = np.iinfo(layer.dtype).max
    if plane.dtype == bool:
        samples = plane * np.uint8(full)
    else:
        samples = np.rint(plane * full).clip(1, full).astype(layer.dtype)
    if step > 1:
        size = around.width * step, around.height * step
        how = cv2.INTER_NEAREST if plane.dtype == bool else cv2.INTER_LINEAR_EXACT
        samples = cv2.resize(samples, size, interpolation=how)
        known = known.repeat(step, axis=0).repeat(step, axis=1)
    tile = Window(*(step * it for it in tile)).within(layer.width, layer.height)
    own = tile.slices_in(Window(*(step * it for it in around)))
    layer.write_samples(tile.left, tile.top, samples[own] * known[own])
