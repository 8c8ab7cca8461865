"""Element maps of a real scan beside PyMca's: agreement, noise, speed and memory."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from scipy.ndimage import gaussian_filter

from benchmarks import pymca_maps, xrf_elements
from benchmarks.report import at_least, at_most, figure, heading
from benchmarks.running import INTONACO, watched
from benchmarks.spectral_sets import SPECTRA
from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.mapping import map_elements
from intonaco_spectral.spectra import ArrayScan

HANDS = SPECTRA / "maxrf-hands" / "scan1.h5"
LINES = "Ca-K", "Ti-K", "Fe-K", "Cu-K", "Zn-K", "Hg-L", "Pb-L"
Detector = tuple[np.ndarray, float, float]  # counts, and the file's offset and gain in keV
Maps = dict[str, Floats]


def run() -> None:
    detectors = read_hands()
    agreement(detectors)
    xrf_elements.report(range(60))
    speed(*next(iter(detectors.values())))
    memory(*next(iter(detectors.values())))


def read_hands() -> dict[str, Detector]:
    detectors = {}
    with h5py.File(HANDS) as file:
        for name, group in file.items():
            channels, energies_kev = group["calibration_channel_keV"][:].T
            gain, offset = np.polyfit(channels, energies_kev, 1)
            detectors[name] = group["counts"][:], float(offset), float(gain)
    return detectors


def our_maps(cube: np.ndarray, offset: float, gain: float) -> Maps:
    scan = ArrayScan("hands", cube, offset + gain * np.arange(cube.shape[2]), "keV", "counts")
    with tempfile.TemporaryDirectory() as folder:
        return {it.name: it.values() for it in map_elements(scan, Path(folder))[1]}


def agreement(detectors: dict[str, Detector]) -> None:
    ours, theirs = [], []
    for name, (cube, offset, gain) in detectors.items():
        heading(f"Correlation with PyMca's maps, {name}")
        config = pymca_maps.configured(cube.sum((0, 1), float), offset, gain)
        ours.append(our_maps(cube, offset, gain))
        theirs.append(pymca_maps.fast_maps(config, cube))
        for lines in LINES:
            at_least(lines, _correlation(ours[-1][lines], theirs[-1][lines]), 0.98, ".4f")
    heading("Noise: 1 less the correlation of the two detectors' fine detail; ours, PyMca's")
    for lines in (*LINES, "Cr-K", "Mn-K", "Ni-K"):
        both = (1 - _correlation(*(_detail(it[lines]) for it in maps)) for maps in (ours, theirs))
        figure(lines, ", ".join(f"{it:.4f}" for it in both))


def speed(cube: np.ndarray, offset: float, gain: float) -> None:
    """Ours includes finding the elements and the calibration. PyMca is given both."""
    config = pymca_maps.configured(cube.sum((0, 1), float), offset, gain)
    for repeats in (1, 8):
        tiled = np.tile(cube, (repeats, repeats, 1))
        pixels = tiled.shape[0] * tiled.shape[1]
        heading(f"Speed on {pixels:,} pixels of 1,024 channels, in memory")
        ours = _seconds(our_maps, tiled, offset, gain)
        theirs = _seconds(pymca_maps.fast_maps, config, tiled)
        for who, (wall_s, processor_s) in {"ours": ours, "PyMca": theirs}.items():
            figure(who, f"{wall_s:.2f} s ({processor_s:.2f} s of processor)")
        if repeats > 1:
            at_least("times PyMca's speed", theirs[0] / ours[0], 5, ".1f")


def memory(cube: np.ndarray, offset: float, gain: float, size_bytes: float = 10e9) -> None:
    heading(f"`intonaco xrf maps` on an ENVI cube of {size_bytes / 1e9:.0f} GB")
    band = np.tile(cube, (1, 18, 1))
    repeats = int(np.ceil(size_bytes / band.nbytes))
    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder) / "large.hdr"
        header.write_text(
            f"ENVI\nsamples = {band.shape[1]}\nlines = {repeats * len(band)}\n"
            f"bands = {band.shape[2]}\ndata type = 12\ninterleave = bip\nbyte order = 0\n"
        )
        with header.with_suffix(".img").open("wb") as file:
            for _ in range(repeats):
                band.tofile(file)
        options = "--calibration", f"{offset},{gain}", "--out", Path(folder) / "out"
        seconds, peak = watched(INTONACO, "xrf", "maps", header, *options)
    figure(f"{repeats * len(band) * band.shape[1]:,} pixels", f"{seconds:.0f} s")
    at_most("peak memory, GB", peak / 1e9, 2, ".2f")


def _correlation(one: Floats, other: Floats) -> float:
    return float(np.corrcoef(one.ravel(), other.ravel())[0, 1])


def _detail(values: Floats) -> Floats:
    """Without the slow changes, in which detectors at different angles truly differ."""
    return np.asarray(values - gaussian_filter(values, 3))


def _seconds[**P](
    action: Callable[P, object], *args: P.args, **named: P.kwargs
) -> tuple[float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    action(*args, **named)
    return time.perf_counter() - wall, time.process_time() - processor
