"""The whole painting, read tile by tile into layers and a finding."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_imaging.infrared import levelling, strokes, study
from intonaco_imaging.infrared.patches import Patch, Patches
from intonaco_io.arrays import Flags
from intonaco_io.planes import Window, tiles
from intonaco_io.rasters import Picture

PAPER = 0.8  # the grey of nothing hidden
_BRIGHTEST = 0.88  # the grey of the brightest paint, on the sheet
TILE_PX = 1024
_MARGIN_PX = -(-(study.REACH_PX + strokes.REACH_PX) // levelling.CELL_PX) * levelling.CELL_PX
_LEAST_BLACK = 12.0  # times the noise, so noise alone is never stretched to black
_LINE = 2.5  # times the noise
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
    """Counts are of working pixels."""

    evidence: strokes.Evidence
    black_units: float
    explained_fraction: float
    examined: int = 0
    in_lines: int = 0
    unseen: int = 0


def reveal(
    patches: Patches, learnt: study.Study, layers: Layers, progress: Callable[[float], None]
) -> Tally:
    missed = learnt.sampled(lambda it: it.infrared - it.predicted).var()
    explained = 1 - missed / (learnt.sampled(lambda it: it.infrared).var() + 1e-12)
    black = max(_LEAST_BLACK, -float(np.percentile(learnt.sampled(lambda it: it.scores), 0.2)))
    broad_black = max(
        black * float(np.median(learnt.sampled(lambda it: it.noise))),
        -float(np.percentile(learnt.sampled(lambda it: it.unexplained), 0.2)),
    )
    tally = Tally(learnt.found or strokes.Evidence(), black, max(0, float(explained)))
    parts = tiles(patches.width, patches.height, TILE_PX)
    for done, tile in enumerate(parts):
        progress(done / len(parts))
        around = tile.grown(_MARGIN_PX).within(patches.width, patches.height)
        patch, own = patches.read(around), tile.slices_in(around)
        if not patch.known[own].any():
            continue
        reading = learnt.read(patch)
        scores = reading.scores
        dark, light = strokes.line_strengths(scores)
        if not learnt.found:  # a small drawing may lie outside all that was learnt from
            tally.evidence.add(dark[own], light[own], patch.known[own])
        lines = strokes.line_pixels(scores, dark) & patch.known
        unseen = _unseen(patch, reading) & ~lines
        tally.examined += int(patch.known[own].sum())
        tally.in_lines += int(lines[own].sum())
        tally.unseen += int(unseen[own].sum())
        for layer, plane in (
            (layers.underdrawing, PAPER * (1 + scores / black)),
            (layers.unexplained, PAPER * (1 + reading.unexplained / broad_black)),
            (layers.infrared, _BRIGHTEST * reading.infrared),
            (layers.predicted, _BRIGHTEST * reading.predicted),
            (layers.lines, lines),
            (layers.unseen, unseen),
        ):
            _write(layer, plane, patch.known, tile, around, patches.step)
    if tally.evidence.finding == "none_seen":
        layers.lines, tally.in_lines = layers.lines.blank_layer(1, np.uint8), 0
    return tally


def _unseen(patch: Patch, reading: study.Reading) -> Flags:
    """Paint that absorbs the infrared, or is predicted so badly that a line would drown."""
    paint = cv2.morphologyEx(reading.infrared, cv2.MORPH_CLOSE, np.ones((5, 5)))
    is_opaque = paint < _OPAQUE**0.5
    is_noisy = _LINE * reading.noise > paint * (1 - (1 - _FAINTEST) ** 0.5)
    unseen: Flags = cv2.medianBlur((is_opaque | is_noisy).view(np.uint8), 5) > 0
    return unseen & patch.known


def _write(
    layer: Picture, plane: np.ndarray, known: Flags, tile: Window, around: Window, step: int
) -> None:
    """Zero is kept for where there is no data."""
    full = 2**layer.bit_depth - 1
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
