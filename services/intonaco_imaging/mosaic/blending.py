"""Tiles at an even exposure, melted together along the middle of each overlap."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from intonaco_imaging.mosaic.layout import Layout
from intonaco_imaging.mosaic.seams import Seam
from intonaco_imaging.registration.patches import Overlap
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.warps import Warp, corners, projected
from intonaco_imaging.resampling import Resampler, each_tile
from intonaco_io.planes import Window
from intonaco_io.rasters import Picture
from intonaco_io.tones import COLOUR_BANDS

_FIELD_TERMS, _MOST_FIELD = 6, 0.4
# In natural logarithms. A slope over each tile looks like a steady change of exposure, so in a
# few tiles it is doubted.
_NOISE, _GAIN_SPREAD, _FIELD_SPREADS = 0.1, 0.3, (0.05, 0.05, 0.1, 0.1, 0.1, 0.1)


def _field(unit_points: np.ndarray) -> np.ndarray:
    """The terms of the light over a tile, which is the same for all. Its side runs from -1 to 1."""
    x, y = unit_points[..., 0], unit_points[..., 1]
    return np.stack([x, y, x * x, y * y, x * y, (x * x + y * y) ** 2 / 4], axis=-1)


def even_gains(tiles: Sequence[Pyramid], seams: Sequence[Seam], layout: Layout) -> list[np.ndarray]:
    """For each tile, a coarse picture of the factors that make it agree with its neighbours."""
    count = len(tiles)
    white = max(tile.picture.tones.white for tile in tiles)
    smalls = [_small(tile) for tile in tiles]
    dim = 0.02 * max(float(small.max()) for small in smalls)
    normal = np.diag(np.array([*[_GAIN_SPREAD] * count, *_FIELD_SPREADS]) ** -2)
    pull = np.zeros((len(normal), smalls[0].shape[2]))
    for seam in seams:
        across = np.linalg.inv(layout.matrices[seam.second]) @ layout.matrices[seam.first]
        if not (overlap := Overlap.of(tiles[seam.first], tiles[seam.second], across)):
            continue
        here = overlap.grid(overlap.side / 20, tiles[seam.first].side / 30)
        units = here / tiles[seam.first].size, projected(across, here) / tiles[seam.second].size
        ours, theirs = _at(smalls[seam.first], units[0]), _at(smalls[seam.second], units[1])
        is_lit = (np.minimum(ours, theirs) > dim) & (np.maximum(ours, theirs) < 0.98 * white)
        usable = is_lit.all(axis=1)
        if not usable.any():
            continue
        ratios = np.log(theirs.clip(dim) / ours.clip(dim))
        # A plate's rim or a label lies in one tile alone.
        usable &= (np.abs(ratios - np.median(ratios[usable], axis=0)) < _MOST_FIELD).all(axis=1)
        ratios = ratios[usable]
        field = _field(2 * units[0][usable] - 1) - _field(2 * units[1][usable] - 1)
        design = np.column_stack([np.ones(len(field)), -np.ones(len(field)), field]) / _NOISE
        own = np.r_[seam.first, seam.second, count : count + _FIELD_TERMS]
        normal[np.ix_(own, own)] += design.T @ design
        pull[own] += design.T @ ratios / _NOISE
    logs = np.linalg.solve(normal, pull)
    gains = [
        np.exp(own + _field(_unit_grid(small)) @ logs[count:])
        for own, small in zip(logs, smalls, strict=False)
    ]
    # No brighter than the tiles were, so that highlights still fit the file.
    most = max(float((gain * small).max()) for gain, small in zip(gains, smalls, strict=True))
    level = min(1, max(float(small.max()) for small in smalls) / most)
    return [(gain * level).astype(np.float32) for gain in gains]


def blend(
    tiles: Sequence[Picture],
    layout: Layout,
    gains: Sequence[np.ndarray] | None,
    mosaic: Picture,
    progress: Callable[[float], None],
) -> None:
    sizes = [np.array([tile.width, tile.height]) for tile in tiles]
    outlines = [
        projected(m, corners(*size)) for m, size in zip(layout.matrices, sizes, strict=True)
    ]
    warps = [Warp(np.linalg.inv(matrix)) for matrix in layout.matrices]
    resamplers = [
        Resampler(tile, warp, outline.mean(axis=0))
        for tile, warp, outline in zip(tiles, warps, outlines, strict=True)
    ]
    boxes = [cv2.boundingRect(outline.astype(np.float32)) for outline in outlines]

    def blended(window: Window) -> np.ndarray:
        total = np.zeros((window.height, window.width, mosaic.bands), np.float32)
        weights = np.full((window.height, window.width, 1), 1e-30, np.float32)
        for at, (left, top, width, height) in enumerate(boxes):
            own = Window(left - window.left, top - window.top, width, height).within(*window[2:])
            if own.width <= 0 or own.height <= 0:
                continue
            part = Window(window.left + own.left, window.top + own.top, own.width, own.height)
            samples, reached = resamplers[at].window(part)
            unit = resamplers[at].points(part) / sizes[at].astype(np.float32)
            inward = (unit * (1 - unit)).clip(1e-3)
            weight = (np.square(np.square(inward[..., 0] * inward[..., 1])) * reached)[..., None]
            values = cv2.patchNaNs(samples.astype(np.float32), 0).reshape(samples.shape)
            if gains:
                values[..., : gains[at].shape[2]] *= _at(gains[at], unit)
            where = part.slices_in(window)
            total[where] += values * weight
            weights[where] += weight
        total /= weights
        if mosaic.dtype.kind != "f":
            limits = np.iinfo(mosaic.dtype.name)
            total = total.round().clip(limits.min, limits.max)
        return total.astype(mosaic.dtype)

    for window, samples in each_tile(mosaic.width, mosaic.height, blended, progress):
        mosaic.write_samples(window.left, window.top, samples)


def _small(tile: Pyramid) -> np.ndarray:
    """About 64 pixels across, in its own samples."""
    picture = tile.picture.shrunk(max(1, int(tile.side / 64)))
    samples = picture.samples(0, 0, picture.width, picture.height)
    colours = samples[..., : COLOUR_BANDS[picture.tones.space]]
    return np.asarray(np.nan_to_num(colours), np.float32)


def _unit_grid(small: np.ndarray) -> np.ndarray:
    down, across = ((2 * np.arange(side) + 1) / side - 1 for side in small.shape[:2])
    return np.stack(np.meshgrid(across, down), axis=-1)


def _at(coarse: np.ndarray, unit_points: np.ndarray) -> np.ndarray:
    """(..., bands) at shares of its width and height."""
    places = unit_points * np.array(coarse.shape[1::-1], np.float32) - 0.5
    grid = places.astype(np.float32).reshape(len(places), -1, 2)
    found = cv2.remap(coarse, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(found.reshape(*unit_points.shape[:-1], -1))
