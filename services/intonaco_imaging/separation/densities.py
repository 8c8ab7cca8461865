"""The default method: each side's density, learnt from its colours on this painting alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_imaging.separation.levels import lift
from intonaco_imaging.separation.sharing import Layer, first_part, first_share, roughnesses_of
from intonaco_imaging.separation.sides import Side
from intonaco_imaging.separation.thickness import thickness_changes, thickness_levels
from intonaco_imaging.separation.views import Overview, View, block_means, enlarged
from intonaco_io.arrays import Floats
from intonaco_io.planes import Window

_BAND_COUNT, _MOST_TILE_BANDS = 6, 3
_REACH_PX = 16 << _MOST_TILE_BANDS


@dataclass(frozen=True)
class _Fitted:
    side: Side
    gain: Floats  # a colour's density is multiplied by this,
    offset: Floats  # and this is added
    layer: Layer


class DensityModel:
    """Tones come from the overview, where all is seen at once, and finer detail from tiles."""

    def __init__(self, view: View, xray: Overview, sides: Sequence[Side]) -> None:
        self._view, self._xray = view, xray
        photographs, known = [side.overview for side in sides], xray.known
        seen = [it.known for it in photographs]
        mean = float(xray.values[known].mean())

        densities = [side.density for side in sides]
        first = densities[0] + (xray.values - sum(densities)) * (0.5 if sides[1:] else 0.1)
        first_mean = float(first[known].mean()) + lift(xray, first, photographs)
        bases = [
            level - float(density[known].mean())
            for level, density in zip((first_mean, mean - first_mean), densities, strict=False)
        ]
        densities = [density + base for density, base in zip(densities, bases, strict=True)]

        changes = thickness_changes(xray, densities, seen)
        densities = [it * (1 + change) for it, change in zip(densities, changes, strict=True)]
        levels = thickness_levels(xray.values - sum(densities), changes, known, mean / 4).tolist()
        carried = [level * change for level, change in zip(levels, changes, strict=True)]
        densities = [it + more for it, more in zip(densities, carried, strict=True)]

        rest = xray.values - sum(densities)
        roughnesses = roughnesses_of(densities, changes, seen, float(rest[known].var()))
        self._fitted = [
            _Fitted(side, 1 + change, base * (1 + change) + more, Layer(density, roughness))
            for side, change, base, more, density, roughness in zip(
                sides, changes, bases, carried, densities, roughnesses, strict=True
            )
        ]
        layers, surplus = [it.layer for it in self._fitted], float(rest[known].mean())
        first = first_part(xray.values - surplus, layers, _BAND_COUNT)
        # The level is set on the likeliest split: `first_part` leans towards an unseen layer.
        likeliest = densities[0] + (rest - surplus) * first_share(roughnesses)
        level = float(likeliest[known].mean()) + lift(xray, likeliest, photographs)
        self._first = first + (level - float(first[known].mean()))

    def first_part(self, tile: Window) -> Floats:
        """The first side's radiograph in a window, from 0 to 1 but not clipped."""
        factor = self._view.factor
        if factor == 1:
            return _cut(self._first, tile)
        # On a grid that the bands and the overview share, so that all windows agree.
        step, grown = factor << _MOST_TILE_BANDS, tile.grown(max(_REACH_PX, 2 * factor))
        left, top = grown.left // step * step, grown.top // step * step
        width, height = grown.left + grown.width - left, grown.top + grown.height - top
        window = Window(left, top, width + -width % step, height + -height % step)
        cells = Window(*(it // factor for it in window))

        def spread(values: Floats) -> Floats:
            return enlarged(_cut(values, cells), factor)

        xray, known = self._view.read(window)
        xray = np.where(known, xray, spread(self._xray.values))
        layers = []
        for fitted in self._fitted:
            rgb, is_seen = fitted.side.view.read(window)
            density = fitted.side.density_of(rgb) * spread(fitted.gain) + spread(fitted.offset)
            density = np.where(is_seen & known, density, spread(fitted.layer.density))
            layers.append(Layer(density, spread(fitted.layer.roughness)))
        part = first_part(xray, layers, min((factor - 1).bit_length(), _MOST_TILE_BANDS))
        part += enlarged(_cut(self._first, cells) - block_means(part, factor), factor)
        return part[tile.slices_in(window)]


def _cut(values: Floats, window: Window) -> Floats:
    rows = np.arange(window.top, window.top + window.height).clip(0, values.shape[0] - 1)
    columns = np.arange(window.left, window.left + window.width).clip(0, values.shape[1] - 1)
    return np.asarray(values.take(rows, axis=0).take(columns, axis=1))
