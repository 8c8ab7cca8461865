"""The PICUS index: the peak of a tap's cross-correlation with a tap on sound plaster.

Caliano, Mariani and Calicchia (2021), doi:10.3390/app11083382. They use one reference; the
median over several keeps one odd reference from spoiling the map.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from intonaco_acoustic.neighbours import Neighbours
from intonaco_acoustic.odds import logistic
from intonaco_acoustic.strikes import Strikes
from intonaco_io.arrays import Flags, Floats, Indices

_MOST_REFERENCES = 24


def picus_index(strikes: Strikes, taps: Indices, references: Indices) -> Floats:
    """For each of `taps`, 1 if it is just like the references. No tap is compared with itself."""
    references = references[:: -(-len(references) // _MOST_REFERENCES)]
    reach = 8 * strikes.scale  # the strikes are already aligned to within this
    padded = np.pad(_waveforms(strikes, references), ((0, 0), (reach, reach)))
    shifted = sliding_window_view(padded, strikes.slope.shape[1], axis=1)[:, :: strikes.scale]
    templates = shifted.reshape(-1, shifted.shape[2]).T
    peaks = np.vstack(
        [
            np.abs(_waveforms(strikes, part) @ templates)
            .reshape(len(part), len(references), -1)
            .max(axis=2)
            for part in np.array_split(taps, len(taps) // 1000 + 1)
        ]
    )
    if len(references) > 1:
        peaks[taps[:, None] == references] = np.nan
    return np.asarray(np.nanmedian(peaks, axis=1))


def p_detached_by_index(index: Floats, references: Flags, neighbours: Neighbours) -> Floats:
    """Detached where the index falls well below what the references give each other."""
    likeness = np.arctanh(np.minimum(index, 0.9999))  # Fisher's z: about normal
    among_references = likeness[references]
    spread = max(float(neighbours.scatter(likeness)), float(among_references.std()), 0.05)
    return logistic(1.5 * ((np.median(among_references) - likeness) / spread - 2))


def _waveforms(strikes: Strikes, taps: Indices) -> Floats:
    waves = np.cumsum(strikes.slope[taps], axis=1)
    waves -= waves.mean(axis=1, keepdims=True)
    return np.asarray(waves / (np.linalg.norm(waves, axis=1, keepdims=True) + 1e-20))
