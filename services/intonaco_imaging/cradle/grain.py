"""The cradle's wood grain, told from the panel's own by what the gaps between members show.

As in Platypus, the painting's texture is learnt beside the cradle. Here the split is a Wiener
filter on patches, for the directions that run along the member.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import gaussian_filter1d, uniform_filter

from intonaco_imaging.cradle.robust import TINY
from intonaco_io.arrays import Floats

_MOST_SLANT = np.tan(np.radians(4))
_ROWS = 128
_MARGIN = 1.2  # how far the power under a member must pass that beside it
_MOST_POWER = 5  # times the usual; a stronger line is a crack, a join or a brushstroke
LEAST_COLUMNS = 12


class Texture:
    """What painting and panel look like without a cradle, from strips that run between members."""

    def __init__(self, gaps: Sequence[Floats], columns: int, block_px: int) -> None:
        self._shape = min(_ROWS, len(gaps[0]) // 4 * 2), columns // 2 * 2
        along = np.abs(fft.fftfreq(self._shape[0]))[:, None]
        slanted = _MOST_SLANT * block_px * fft.rfftfreq(self._shape[1])
        self._is_grain = along <= np.minimum(slanted + 1.5 / self._shape[0], 0.25)
        self._is_grain[:, 0] = False
        powers = [np.abs(self._spectra(it)) ** 2 for it in gaps]
        self._usual = self._typical(np.concatenate([_flat(it) for it in powers]))

    def grain(self, strip: Floats) -> Floats:
        """Of the attenuations under a member, from which its shadow has been taken."""
        rows, columns = self._shape
        padded = np.pad(strip, ((rows // 2, rows), (columns // 2, columns)), mode="reflect")
        spectra = self._spectra(padded)
        powers = np.abs(spectra) ** 2
        # The other directions tell how busy the paint is in each patch, and how noisy the film.
        others = ~self._is_grain
        ratios = (np.sqrt(powers / self._usual) * others).sum(axis=2) / others.sum(axis=0)
        busy = gaussian_filter1d(ratios**2 * 4 / np.pi, 2, axis=-1)[:, :, None]
        paint = self._usual * busy
        usual_paint = self._usual * np.median(_flat(busy), axis=0)
        wood = (self._typical(_flat(powers)) - _MARGIN * usual_paint).clip(0) * self._is_grain
        gains = wood / np.maximum(wood + paint + TINY**2, powers / _MOST_POWER)
        patches = fft.irfft2(spectra * gains, self._shape) * self._window()
        total = np.zeros(padded.shape)
        for row, column in np.ndindex(patches.shape[:2]):
            top, left = row * rows // 2, column * columns // 2
            total[top : top + rows, left : left + columns] += patches[row, column]
        return total[rows // 2 : -rows, columns // 2 : -columns]

    def _window(self) -> Floats:
        down, across = (np.sin(np.pi * (np.arange(it) + 0.5) / it) for it in self._shape)
        return np.outer(down, across)

    def _spectra(self, strip: Floats) -> np.ndarray:
        """(patches down, patches across, rows, frequencies). A patch with a hole is all zeros."""
        rows, columns = self._shape
        patches = sliding_window_view(strip, self._shape)[:: rows // 2, :: columns // 2]
        # Each row's own level and slope are the painting's.
        ramp = np.linspace(-1, 1, columns)
        patches = patches - patches.mean(axis=3, keepdims=True)
        patches -= (patches @ ramp / (ramp @ ramp))[..., None] * ramp
        return np.asarray(fft.rfft2(np.nan_to_num(patches) * self._window()))

    def _typical(self, powers: Floats) -> Floats:
        """The mean power, from the median: a power is exponentially distributed."""
        shown = powers[powers.any(axis=(1, 2))]
        median = np.median(shown, axis=0) if len(shown) else powers[0]
        return np.asarray(uniform_filter(median, (1, 3)).clip(0) / np.log(2) + TINY**2)


def _flat(patches: Floats) -> Floats:
    return patches.reshape(-1, *patches.shape[2:])
