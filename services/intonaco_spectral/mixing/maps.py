"""A cube's fraction maps, made and written a strip at a time."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from intonaco_io.arrays import Flags, Floats
from intonaco_io.errors import InputError
from intonaco_spectral.mixing.drawdowns import band_weights, on_bands, roughness
from intonaco_spectral.mixing.judging import allowed_misfit
from intonaco_spectral.mixing.pixels import Unmixed
from intonaco_spectral.spectra import Scan
from intonaco_spectral.views.maps import map_by_rows, write_sheet

_SAMPLE = 16_000
_BATCH = 16_384  # pixels
_SHOWN_SIDE_PX = 600
_OTHER_MAPS = "thickness", "residual", "verdict"
_BRIGHTEST = 1.5  # a glint, or a dead pixel


class Sampled:
    """A scan on those of a palette's bands that it has, with a sample of its pixels."""

    def __init__(self, scan: Scan, nm: Floats, seed: int) -> None:
        self.scan = scan
        weights = band_weights(scan.axis, nm).astype(np.float32)
        sample = on_bands(scan.sample(_SAMPLE, seed), weights)
        counts = np.isfinite(sample).sum(axis=0)
        self.bands = counts > 0.9 * counts.max()
        used = np.flatnonzero(weights[:, self.bands].any(axis=1))
        self._span = slice(used[0], used[-1] + 1) if used.size else slice(0)
        self._weights = weights[self._span, self.bands]
        sample = sample[:, self.bands]
        self.sample = sample[_usable(sample)].astype(np.float32)
        self.noise = roughness(self.sample)
        if not counts.any():
            return  # its caller says that the bands do not meet
        if len(self.sample) < 2:
            raise InputError(f"{scan.name}: too few of its pixels have a reflectance")

    def pixels(self, strip: Floats) -> Floats:
        on_palette = on_bands(strip[..., self._span], self._weights)
        return on_palette.reshape(-1, on_palette.shape[-1]).astype(np.float32, copy=False)


@dataclass(frozen=True)
class Mapped:
    files: list[str]  # by paint
    mean_fractions: Floats  # over the pixels that are explained
    unexplained: float
    ambiguous: float
    misfit: float


def write_maps(
    sampled: Sampled,
    paints: list[str],
    unmix: Callable[[Floats], Unmixed],
    path: Callable[[str], Path],
    progress: Callable[[float], None],
) -> Mapped:
    scan, count = sampled.scan, len(paints)
    files = _file_names(paints)
    step = -(-max(scan.width, scan.height) // _SHOWN_SIDE_PX)
    shown, fractions, verdicts, misfit = [], np.zeros(count), np.zeros(3), 0.0
    with ExitStack() as stack:
        writers = [
            stack.enter_context(map_by_rows(path(name), scan.width, scan.height))
            for name in [*files, *(f"{it}.tif" for it in _OTHER_MAPS)]
        ]
        for top, strip in scan.strips():
            progress(top / scan.height)
            maps = _maps_of(sampled.pixels(strip), count, unmix, sampled.noise)
            for write, values in zip(writers, maps, strict=True):
                write(values)
            verdicts += [np.count_nonzero(maps[-1] == it) for it in range(3)]
            fractions += maps[:count].sum(axis=1, where=maps[-1] < 2, dtype=float)
            misfit += float(np.nansum(maps[-2]))
            shown.append(
                maps.reshape(len(maps), -1, scan.width)[:, -top % step :: step, ::step].copy()
            )
    means = fractions / max(verdicts[:2].sum(), 1)
    scale = f" (1 pixel in {step})" if step > 1 else ""
    _draw(np.concatenate(shown, axis=1), paints, means, scan.name + scale, path)
    total = verdicts.sum()
    return Mapped(files, means, verdicts[2] / total, verdicts[1] / total, misfit / total)


def _usable(pixels: Floats) -> Flags:
    """Not missing, not glinting, and not the zeros that pad a mosaic."""
    peak = np.abs(pixels).max(axis=1, initial=0)
    return np.asarray((peak > 0) & (peak < _BRIGHTEST))


def _maps_of(
    pixels: Floats, count: int, unmix: Callable[[Floats], Unmixed], noise: float
) -> Floats:
    maps = np.full((count + len(_OTHER_MAPS), len(pixels)), np.nan, np.float32)
    usable = np.flatnonzero(_usable(pixels))
    for first in range(0, len(usable), _BATCH):
        own = usable[first : first + _BATCH]
        batch = pixels[own]
        found = unmix(batch)
        fits = found.misfits <= allowed_misfit(batch.mean(axis=1), noise)
        verdicts = np.where(fits, found.ambiguous, 2)
        maps[:, own] = np.vstack([found.fractions, found.thickness, found.misfits, verdicts])
    return maps


def _file_names(paints: list[str]) -> list[str]:
    stems = [re.sub(r"[^a-z0-9]+", "-", it.lower()).strip("-")[:60] for it in paints]
    if "" in stems or len(set(stems)) < len(stems):
        stems = [f"{at}-{stem}".rstrip("-") for at, stem in enumerate(stems, 1)]
    return [f"fraction-{stem}.tif" for stem in stems]


def _draw(
    maps: Floats, paints: list[str], means: Floats, name: str, path: Callable[[str], Path]
) -> None:
    thickness, residual, verdict = maps[-3:]
    trusted = np.where(verdict < 2, maps[:-2], np.nan)
    by_use = {paints[at]: trusted[at] for at in np.argsort(-means, kind="stable")}
    write_sheet(
        path("fractions.png"), f"{name}: grey is unexplained", by_use, "fraction", limits=(0, 1)
    )
    others = {
        "residual (reflectance)": residual,
        "0 explained, 1 ambiguous, 2 unexplained": verdict,
    }
    if np.isfinite(thickness).any():
        others["thickness (paint-outs); grey if unknown"] = trusted[-1]
    write_sheet(path("fit.png"), name, others, "", colours="magma")
