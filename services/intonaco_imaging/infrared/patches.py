"""Parts of the painting as the study takes them, and which parts it learns from."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from intonaco_imaging.infrared.light import Bands, Light, known_in
from intonaco_io.arrays import Flags, Floats
from intonaco_io.errors import InputError
from intonaco_io.planes import Window, tiles

FEWEST_PIXELS = 64 * 64
_MOST_VISIBLE, _MOST_INFRARED = 16, 20  # channels
_BLOCK_PX, _MOST_BLOCKS = 64, 128
_RIM_PX = 2  # resampling mixes the black beyond a picture into its rim
_STEPS = 2, 4, 8
_SMOOTH = 2.3  # of bending over two pixels to that over one: 1 for noise, and 4 at most


@dataclass(frozen=True)
class Patch:
    """Square roots of light, in which noise is about even. Gaps hold their nearest known pixel."""

    visible: Floats  # (row, column, channel)
    infrared: Floats
    known: Flags


class Patches:
    """Windows count working pixels, each of which is `step` of the picture's across and down."""

    def __init__(self, light: Light) -> None:
        self.light, visible, infrared = light, light.visible, light.infrared
        self._visible = self._infrared = None
        if isinstance(visible, Bands):
            self._visible = visible.means(visible.visible, _MOST_VISIBLE)
        if isinstance(infrared, Bands):
            self._infrared = infrared.means(infrared.infrared, _MOST_INFRARED)
        self.step = self._coarsest_step()
        self.width, self.height = -(-light.width // self.step), -(-light.height // self.step)

    def read(self, window: Window) -> Patch:
        visible = self._shrunk(self._visible_roots, window)
        infrared = self._shrunk(self._infrared_roots, window)
        known = known_in(visible, infrared)
        if not known.all():
            known = cv2.erode(known.view(np.uint8), np.ones((2 * _RIM_PX + 1,) * 2)) > 0
            if not known.any():
                return Patch(np.zeros_like(visible), np.zeros_like(infrared), known)
            rows, columns = distance_transform_edt(
                ~known, return_distances=False, return_indices=True
            )
            visible, infrared = visible[rows, columns], infrared[rows, columns]
        return Patch(visible, infrared, known)

    def lessons(self, progress: Callable[[float], None]) -> list[Patch]:
        """All of a small picture. Of a large one, blocks spread evenly, and its rarest colours."""
        if self.width * self.height <= _MOST_BLOCKS * _BLOCK_PX**2:
            windows = [Window(0, 0, self.width, self.height)]
        else:
            windows = self._varied_blocks(progress)
        patches = [patch for it in windows if (patch := self.read(it)).known.any()]
        if sum(int(it.known.sum()) for it in patches) < FEWEST_PIXELS:
            raise InputError(
                f"{self.light.name}: fewer than {FEWEST_PIXELS:,} pixels have both visible and "
                "infrared data, which is too few to learn from"
            )
        return patches

    def _varied_blocks(self, progress: Callable[[float], None]) -> list[Window]:
        blocks, colours = [], []
        parts = tiles(self.width, self.height, 8 * _BLOCK_PX)
        for done, part in enumerate(parts):
            progress(done / len(parts))
            patch = self.read(part)
            for block in tiles(part.width, part.height, _BLOCK_PX):
                at = block.slices_in(Window(0, 0, 0, 0))
                if (known := patch.known[at][::2, ::2]).mean() > 0.25:
                    seen = patch.visible[at][::2, ::2][known]
                    colours.append(np.r_[seen.min(axis=0), seen.mean(axis=0), seen.max(axis=0)])
                    blocks.append(
                        block._replace(left=part.left + block.left, top=part.top + block.top)
                    )
        if len(blocks) <= _MOST_BLOCKS:
            return blocks
        golden = np.arange(_MOST_BLOCKS // 2) * 0.618034 % 1  # a stride would keep to one column
        chosen = set((golden * len(blocks)).astype(int).tolist())
        table = np.array(colours)
        distances = np.min([np.square(table - table[it]).sum(axis=1) for it in chosen], axis=0)
        for _ in range(_MOST_BLOCKS - len(chosen)):
            chosen.add(rarest := int(distances.argmax()))
            distances = np.minimum(distances, np.square(table - table[rarest]).sum(axis=1))
        return [blocks[it] for it in sorted(chosen)]

    def _coarsest_step(self) -> int:
        """A reflectogram enlarged onto a photograph has no detail to lose at a coarser step."""
        width, height, side = self.light.width, self.light.height, 256
        steps = [it for it in _STEPS if min(width, height) >= 128 * it]
        bending = np.zeros((len(steps), 2))
        for across, down in np.ndindex(4, 4) if steps else ():
            corner = across * (width - side) // 3, down * (height - side) // 3
            roots = self._infrared_roots(Window(*corner, side, side)).mean(axis=2)
            for at, step in enumerate(steps):
                small = cv2.resize(roots, (side // step,) * 2, interpolation=cv2.INTER_AREA)
                for lag in 1, 2:
                    for it in small, small.T:
                        bend = it[2 * lag :] - 2 * it[lag:-lag] + it[: -2 * lag]
                        bending[at, lag - 1] += np.nansum(bend**2) / bend.size
        is_smooth = bending[:, 1] > _SMOOTH**2 * bending[:, 0]
        return max((it for it, ok in zip(steps, is_smooth, strict=True) if ok), default=1)

    def _shrunk(self, read: Callable[[Window], Floats], window: Window) -> Floats:
        if (step := self.step) == 1:
            return read(window)
        strips = []
        for top in range(window.top, window.top + window.height, 32):
            rows = min(32, window.top + window.height - top)
            strip = Window(*(step * it for it in (window.left, top, window.width, rows)))
            inside = strip.within(self.light.width, self.light.height)
            short = (0, strip.height - inside.height), (0, strip.width - inside.width), (0, 0)
            values = np.pad(read(inside), short, "edge")
            values = values.reshape(rows, step, -1).mean(axis=1)
            strips.append(values.reshape(rows, window.width, step, -1).mean(axis=2))
        return np.concatenate(strips)

    def _visible_roots(self, window: Window) -> Floats:
        """sRGB's values are near enough to roots."""
        return _roots(self._visible.read(window)) if self._visible else self.light.srgb(window)

    def _infrared_roots(self, window: Window) -> Floats:
        if self._infrared:
            return _roots(self._infrared.read(window))
        greys, picture = self.light.greys(window), self.light.pictures[-1]
        is_linear = picture.bit_depth > 8 and not picture.tones.profile
        return _roots(greys) if is_linear else greys


def _roots(light: Floats) -> Floats:
    roots: Floats = np.sqrt(light.clip(0, 4, out=light), out=light)
    return roots
