"""The colours of a cube of any size: it is embedded in strips, seen whole, then coloured."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from skimage.color import lab2xyz
from skimage.color.colorconv import rgb_from_xyz

from intonaco_io.arrays import Flags, Floats
from intonaco_io.colorimetry import srgb_of
from intonaco_io.errors import InputError
from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.fluorescence.mapping import Progress, cube_sum
from intonaco_spectral.recolouring.bands import (
    EMBEDDING_SIZE,
    FEWEST_COUNTS,
    HALO_PX,
    OVERVIEW_PX,
    banded,
)
from intonaco_spectral.recolouring.model import Model
from intonaco_spectral.spectra import Scan

_NEEDED_KEV = 3.2, 14.9  # from calcium's lines to lead's
_PIXELS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Recoloured:
    rgba: np.ndarray  # uint8 sRGB; transparent where the cube has no spectrum
    doubt: Floats  # the error that the network expects, in CIE94; NaN likewise
    fit: ElementFit  # of the cube's sum
    notes: list[str]


def recolour(
    scan: Scan, model: Model, scratch: Path, progress: Progress = lambda *_: None
) -> Recoloured:
    total = cube_sum(scan, lambda done: progress(0.2 * done, "adding up the cube"))
    fit = total.fit()
    if fit.axis_kev[0] > _NEEDED_KEV[0] or fit.axis_kev[-1] < _NEEDED_KEV[1]:
        raise InputError(
            f"{scan.name}: has counts from {fit.axis_kev[0]:.1f} to {fit.axis_kev[-1]:.1f} keV, "
            f"and recolouring needs {_NEEDED_KEV[0]} to {_NEEDED_KEV[1]} keV"
        )
    if not fit.elements:
        raise InputError(f"{scan.name}: shows no element of any paint, so no colour can be guessed")
    mean = banded(fit.axis_kev, fit.counts)
    counts = float(mean.sum()) / total.pixel_count
    notes = list(fit.notes)
    if counts < FEWEST_COUNTS:
        notes.append(
            f"The mean pixel has {counts:.0f} counts. The network has learnt from "
            f"{FEWEST_COUNTS} or more, so these colours are poorer than it expects."
        )
    store = scratch / "embedded"
    overview, measured = _embed(
        scan,
        lambda pixels: (
            banded(fit.axis_kev, pixels[:, fit.channels]) * total.counts_per_unit / counts
        ),
        mean / mean.sum(),
        model,
        store,
        progress,
    )
    rgba, doubt = _colour(
        store, measured.shape, model, model.run("transformer", overview=overview), progress
    )
    rgba[~measured], doubt[~measured] = 0, np.nan
    return Recoloured(rgba, doubt, fit, notes)


def _embed(
    scan: Scan,
    shares: Callable[[Floats], Floats],
    mean: Floats,
    model: Model,
    store: Path,
    progress: Progress,
) -> tuple[Floats, Flags]:
    """Stores each pixel's embedding. Returns their overview, and which pixels have a spectrum."""
    down, across = _pooling(scan.height), _pooling(scan.width)
    overview = np.zeros((EMBEDDING_SIZE, OVERVIEW_PX, OVERVIEW_PX), np.float32)
    measured = np.zeros((scan.height, scan.width), bool)
    with store.open("wb") as file:
        for top, strip in scan.strips():
            progress(0.2 + 0.6 * top / scan.height, "embedding each pixel")
            rows = slice(top, top + len(strip))
            bands = shares(strip.reshape(-1, strip.shape[2]))
            known = bands.sum(axis=1) > 0
            bands[~known] = mean
            measured[rows] = known.reshape(strip.shape[:2])
            embedded = model.run("embedding", bands=bands, mean=mean[None])
            file.write(embedded.tobytes())
            planes = embedded.T.reshape(EMBEDDING_SIZE, *strip.shape[:2])
            overview += down[:, rows] @ (planes @ across.T)
    return overview, measured


def _pooling(size: int) -> Floats:
    """(cell, pixel): each pixel's share in each of the overview's cells, along one axis."""
    cells = np.linspace(0, size, OVERVIEW_PX + 1)[:, None]
    shares = np.diff(np.clip(cells - np.arange(size), 0, 1), axis=0) * OVERVIEW_PX / size
    return shares.astype(np.float32)


def _colour(
    store: Path, shape: tuple[int, ...], model: Model, context: Floats, progress: Progress
) -> tuple[np.ndarray, Floats]:
    height, width = shape
    rgba, doubt = np.full((height, width, 4), 255, np.uint8), np.zeros(shape, np.float32)
    xs, ys = ((2 * np.arange(size) + 1) / size - 1 for size in (width, height))
    step, row_size = max(8 * HALO_PX, _PIXELS_AT_ONCE // width), width * EMBEDDING_SIZE
    for top in range(0, height, step):
        progress(0.8 + 0.2 * top / height, "colouring")
        first, last = max(top - HALO_PX, 0), min(top + step + HALO_PX, height)
        stored = np.fromfile(
            store, np.float32, (last - first) * row_size, offset=4 * first * row_size
        )
        embedded = stored.reshape(-1, width, EMBEDDING_SIZE).transpose(2, 0, 1)
        places = np.dstack(np.meshgrid(xs, ys[first:last]))
        answer = model.run("colourist", embedded=embedded, context=context, places=places)
        answer = answer[top - first :][:step]
        rgba[top : top + step, :, :3] = (255 * _srgb(answer[..., :3])).round()
        doubt[top : top + step] = answer[..., 3]
    return rgba, doubt


def _srgb(lab: Floats) -> Floats:
    lightness = np.clip(lab[..., 0], 0, 100)
    yellow = np.minimum(lab[..., 2], 1.72 * (lightness + 15.9))  # beyond this, Z would be negative
    return srgb_of(lab2xyz(np.dstack([lightness, lab[..., 1], yellow])) @ rgb_from_xyz.T)
