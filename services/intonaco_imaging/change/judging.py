"""Each pixel of two aligned photographs as unchanged, changed or uncertain."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from intonaco_imaging.change.differences import (
    BLURS_PX,
    MARGIN_PX,
    Differences,
    Noise,
    detail_mismatch,
    differences,
)
from intonaco_imaging.change.glare import Glare, allowing_for_burning, burnt_out, keeps_its_detail
from intonaco_imaging.change.light import Light, fit_light
from intonaco_io.arrays import Flags
from intonaco_io.coverage import Coverage
from intonaco_io.errors import InputError
from intonaco_io.planes import Plane, Window, tiles
from intonaco_io.rasters import Picture

_OVERVIEW_PX, _SAMPLE_PX, _SAMPLE_COUNT = 400, 128, 24
_SURE, _LIKELY = 6, 3.5  # in spreads of the usual difference
_LEAST_PX, _RIM_PX = 6, 13
_CALM = 0.5
_LEAST_SHADE = 0.08
_LEAST_SHEEN = 0.15


class Verdicts(NamedTuple):
    compared: Flags
    changed: Flags
    uncertain: Flags
    expected: np.ndarray  # the earlier photograph in the later light
    after: np.ndarray


@dataclass
class Pair:
    before: Picture
    after: Picture  # aligned
    covered: Plane

    def __post_init__(self) -> None:
        self._coverage = Coverage(self.before)
        # A colour photograph is compared with a grey one by its grey.
        self._is_grey = self.before.is_grey or self.after.is_grey

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray, Flags]:
        known = (self.covered.read(*window) > 0) & self._coverage.known(*window)
        return self._colours(self.before, window), self._colours(self.after, window), known

    def overview(self) -> tuple[np.ndarray, np.ndarray, Flags, tuple[float, float]]:
        factor = -(-max(self.before.width, self.before.height) // _OVERVIEW_PX)
        before, after = self.before.shrunk(factor), self.after.shrunk(factor)
        whole = Window(0, 0, before.width, before.height)
        known = (self.covered.shrunk(factor) == 255) & Coverage(before).known(*whole)
        size = factor * before.width, factor * before.height
        return self._colours(before, whole), self._colours(after, whole), _inner(known, 1), size

    def _colours(self, picture: Picture, window: Window) -> np.ndarray:
        rgb = picture.rgb_floats(*window)
        if self._is_grey and not picture.is_grey:
            return cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return rgb


@dataclass(frozen=True)
class Judge:
    """All that holds for the whole pair, so that its tiles agree."""

    pair: Pair
    light: Light
    glare: Glare
    blur_px: float
    noise: Noise

    @classmethod
    def of(cls, pair: Pair) -> Judge:
        before, after, known, size = pair.overview()
        burnt = burnt_out(before), burnt_out(after)
        usable = known & ~(burnt[0] | burnt[1]).any(axis=2)
        if usable.sum() < 200:
            raise InputError(
                f"{pair.after.name}: shares too little with {pair.before.name} to compare"
            )
        light = fit_light(before, after, usable, size)
        factor = int(size[0]) // usable.shape[1]
        expected, _ = replace(light, size=usable.shape[::-1]).relit(
            before, Window(0, 0, *usable.shape[::-1])
        )
        glare = Glare.of(expected, after, burnt[0].all(axis=2) | burnt[1].all(axis=2), factor)
        windows = [
            it
            for it in tiles(pair.before.width, pair.before.height, _SAMPLE_PX)
            if usable[
                int((it.top + it.height / 2) / factor), int((it.left + it.width / 2) / factor)
            ]
        ] or tiles(pair.before.width, pair.before.height, _SAMPLE_PX)
        samples = []
        for at in np.random.default_rng(0).permutation(len(windows))[:_SAMPLE_COUNT]:
            before, after, known = pair.read(windows[at])
            samples.append((*light.relit(before, windows[at]), after, known))
        greens = [(ours[..., 1].copy(), theirs[..., 1].copy()) for ours, _, theirs, _ in samples]
        blurs = [*BLURS_PX, *(-it for it in BLURS_PX[1:])]
        mismatches = [[detail_mismatch(*it, blur) for it in greens] for blur in blurs]
        blur_px = blurs[int(np.median(mismatches, axis=1).argmin())]
        noise = Noise.of([(differences(*it, blur_px), it[-1]) for it in samples])
        return cls(pair, light, glare, blur_px, noise)

    def verdicts(self, window: Window) -> Verdicts:
        around = window.grown(MARGIN_PX).within(self.pair.before.width, self.pair.before.height)
        before, after, known = self.pair.read(around)
        known = _inner(known, 2)
        expected, light = self.light.relit(before, around)
        expected = allowing_for_burning(expected, before, after)
        found = differences(expected, light, after, known, self.blur_px)
        fine, coarse, plain = self.noise.surprise(found)
        # Paint that was lost or covered has another texture, even where its colour is the same.
        texture = np.sqrt(cv2.blur(np.square(fine.clip(0, _SURE)), (7, 7)).clip(0))
        # Where all is a little off, as in a lens's corner, it takes more to stand out.
        unrest = cv2.blur(fine.clip(0, 2), (41, 41)) / _CALM
        sure = (np.maximum(fine / unrest.clip(1, 1.8), coarse) > _SURE) & (plain > _LIKELY)
        likely = (np.maximum(fine, 1.5 * texture) > _LIKELY) & (plain > _LIKELY)
        glare = self.glare.within(around)
        if (is_lighter := found.shade > _LEAST_SHEEN).any():
            glare = glare | is_lighter & keeps_its_detail(expected, after)
        sure = _without_specks(sure & ~glare)
        # Where a shadow runs out of the picture, its end looks narrow.
        changed = _grown(sure & _inner(known, _RIM_PX), likely & ~glare)
        if changed.any():
            changed = _without_specks(_without_halo(changed, found))

        shaded = (glare | (np.abs(found.shade) > _LEAST_SHADE)) & (plain > _LIKELY)
        changed &= known
        uncertain = (sure & ~_inner(known, _RIM_PX) | shaded) & known & ~changed
        inner = window.slices_in(around)
        return Verdicts(
            known[inner], changed[inner], uncertain[inner], expected[inner], after[inner]
        )


def _inner(flags: Flags, depth: int) -> Flags:
    return np.asarray(cv2.erode(flags.view(np.uint8), np.ones((2 * depth + 1,) * 2, np.uint8)) > 0)


def _without_specks(flags: Flags) -> Flags:
    counts = cv2.boxFilter(flags.view(np.uint8), -1, (7, 7), normalize=False)
    return np.asarray(flags & (counts >= _LEAST_PX))


def _without_halo(changed: Flags, found: Differences) -> Flags:
    """Blur widens a strong change. Its true edge is where it has fallen by half."""
    size = cv2.magnitude(found.plain, cv2.magnitude(*found.unshaded[1:]))
    is_high = size > 0.45 * cv2.dilate(size, np.ones((7, 7), np.uint8))
    return changed & _closed(changed & is_high | _inner(changed, 4), 9)


def _closed(flags: Flags, side: int) -> Flags:
    square = np.ones((side, side), np.uint8)
    return np.asarray(cv2.morphologyEx(flags.view(np.uint8), cv2.MORPH_CLOSE, square) > 0)


def _grown(seeds: Flags, within: Flags) -> Flags:
    """A bounded number of steps, so that the tiles agree."""
    grown: np.ndarray = seeds.view(np.uint8)
    allowed = (within | seeds).view(np.uint8)
    for _ in range(12 if seeds.any() else 0):
        grown = cv2.dilate(grown, np.ones((3, 3), np.uint8)) & allowed
    return _closed(grown > 0, 3)
