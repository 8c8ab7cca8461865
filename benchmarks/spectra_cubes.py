"""Reading and exploring simulated cubes, beside Spectral Python."""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np
import spectral
from threadpoolctl import threadpool_limits

from benchmarks.painted_cubes import side_px, write_painted_cube
from benchmarks.report import at_most, figure, heading
from benchmarks.running import INTONACO, watched
from benchmarks.spectral_sets import SPECTRA
from intonaco import Client
from intonaco_io.arrays import Floats
from intonaco_spectral.files.opening import open_measured
from intonaco_spectral.files.saved import File, Given

LARGE_GB = float(os.environ.get("INTONACO_BENCH_CUBE_GB", 10))
INTERLEAVES = "bil", "bip", "bsq"
SIDE_PX, PAINTS = 600, 8


def run() -> None:
    library = spectral.envi.open(SPECTRA / "ntnu-kremer/__speclib_averages.hdr").spectra[::4]
    paints = library[np.random.default_rng(0).choice(len(library), PAINTS, replace=False)]
    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder) / "cube.hdr"
        with threadpool_limits(1):
            _reading(header, paints)
            _exploring(header, paints)
        _large(header, paints)


def _reading(header: Path, paints: Floats) -> None:
    heading(f"Reading {SIDE_PX} x {SIDE_PX} x 186 as float32: million pixels a CPU second")
    for dtype in "f4", "u2":
        for interleave in INTERLEAVES:
            write_painted_cube(header, paints, SIDE_PX, SIDE_PX, interleave=interleave, dtype=dtype)
            ours = SIDE_PX**2 / 1e6 / _least_cpu_s(partial(_read, header))
            theirs = SIDE_PX**2 / 1e6 / _least_cpu_s(partial(_read_by_peer, header))
            figure(
                f"{interleave}, {np.dtype(dtype).name}", f"{ours:.1f}; Spectral Python {theirs:.1f}"
            )


def _read(header: Path) -> None:
    file = File(header.with_suffix(".img"), "cube", File(header, "header"))
    scan = open_measured(file, Given("reflectance"), header.parent).scan
    for _ in scan.strips() if scan else ():
        pass


def _read_by_peer(header: Path) -> None:
    """Through its memory map, which is quicker than its `load`."""
    cube = spectral.open_image(header)
    mapped = cube.open_memmap()
    for top in range(0, SIDE_PX, 36):
        strip = np.array(mapped[top : top + 36], np.float32)
        if cube.scale_factor != 1:
            strip /= cube.scale_factor


def _exploring(header: Path, paints: Floats) -> None:
    heading(f"Colour, six components and {PAINTS} endmembers of that cube, with a hot column")
    write_painted_cube(header, paints, SIDE_PX, SIDE_PX)
    stored = np.memmap(header.with_suffix(".img"), "<f4", "r+", shape=(SIDE_PX, 186, SIDE_PX))
    stored[:, 90, 300] = stored[200, :, 200] = 1.5
    stored.flush()
    out, found = header.with_name("out"), []
    ours_s = _least_cpu_s(lambda: Client("").spectra.explore(header, out, overwrite=True))
    theirs_s = _least_cpu_s(lambda: found.append(_explore_by_peer(header)), runs=1)
    figure("CPU seconds", f"{ours_s:.1f}; Spectral Python {theirs_s:.1f}")
    ours = np.loadtxt(out / "endmembers.csv", delimiter=",", skiprows=1).T[1:]
    angles = [_mean_angle(paints, it) for it in (ours, found[0])]
    measured = f"{angles[0]:.2f}; Spectral Python {angles[1]:.2f}"
    figure("from a paint to its nearest endmember, mean degrees", measured)


def _explore_by_peer(header: Path) -> Floats:
    """Its SMACC gets every fourth row and column, since all of them take minutes."""
    cube = np.asarray(spectral.open_image(header).load())
    for name, bands in ("true", (70, 45, 15)), ("false", (140, 75, 45)):
        spectral.save_rgb(str(header.with_name(f"{name}.png")), cube, bands)
    scores = spectral.principal_components(cube).reduce(num=6).transform(cube).real
    spectral.envi.save_image(str(header.with_name("scores.hdr")), scores, dtype="f4", force=True)
    with redirect_stdout(StringIO()):
        return np.asarray(spectral.smacc(cube[::4, ::4].copy(), PAINTS)[0])


def _mean_angle(paints: Floats, endmembers: Floats) -> float:
    angles = spectral.spectral_angles(paints[np.newaxis].astype(float), endmembers.astype(float))
    return float(np.degrees(angles[0]).min(axis=1).mean())


def _large(header: Path, paints: Floats) -> None:
    side = side_px(LARGE_GB * 1e9)
    heading(f"A cube of {LARGE_GB:g} GB, {side} x {side} x 186, through the command line")
    for interleave in INTERLEAVES:
        write_painted_cube(header, paints, side, side, interleave=interleave)
        out = header.with_name(interleave)
        seconds, peak = watched(INTONACO, "spectra", "explore", header, "--out", out)
        at_most(f"explore, {interleave}, in {seconds:.0f} s: peak memory, GB", peak / 1e9, 2, ".2f")


def _least_cpu_s(action: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        started = time.process_time()
        action()
        times.append(time.process_time() - started)
    return min(times)
