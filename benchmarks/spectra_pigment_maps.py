"""Pigment maps of simulated cubes, beside Spectral Python's angles."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import spectral
import tifffile

from benchmarks.painted_cubes import WAVELENGTHS_NM, side_px, write_painted_cube
from benchmarks.pigment_sets import scoring_sets
from benchmarks.report import at_least, at_most, figure, heading
from benchmarks.running import INTONACO, finished, running_mesh, timed, watched
from benchmarks.spectral_sets import SPECTRA
from intonaco import Client
from intonaco_io.arrays import Floats, Indices
from intonaco_spectral.files.opening import open_measured
from intonaco_spectral.files.saved import File, Given
from intonaco_spectral.pigments.bands import NM, levelled
from intonaco_spectral.pigments.identifying import Identifier
from intonaco_spectral.pigments.mapping import map_pigments
from intonaco_spectral.pigments.training.sources import open_samples
from intonaco_spectral.spectra import Scan, Spectrum

_PEER_REFERENCES = 40


def run() -> None:
    heading("Pigment maps of simulated cubes: 186 bands, patches of CHSOS's paints")
    labelled = [pair for pair in scoring_sets()["chsos-fors-oil"] if pair[0]]
    paints = np.array([np.interp(WAVELENGTHS_NM, it.axis, it.values) for _, it in labelled])
    samples = {it.family: it.reflectance for it in open_samples(SPECTRA) if it.lab == "NTNU"}
    references = np.array(
        [np.interp(WAVELENGTHS_NM, NM, it) for it in levelled(np.array([*samples.values()]))]
    )[:_PEER_REFERENCES]
    with tempfile.TemporaryDirectory() as name, running_mesh(Path(name) / "mesh") as mesh:
        cube, out = Path(name) / "cube.hdr", Path(name) / "out"
        command = INTONACO, "spectra", "identify", cube, "--out", out, "--overwrite"
        for side in 256, 700, 1500:
            truth = write_painted_cube(cube, paints, side, side)
            scan = _scan(cube)
            peer = timed(partial(_angles, cube, references), 3)
            ours = timed(partial(map_pigments, scan, Identifier(), lambda _: None), 3)
            figure(f"{side} x {side}: Spectral Python, from the file to labels", f"{peer:.2f} s")
            at_least(f"    the same by us, {ours:.2f} s: times as fast", peer / ours, 2, ".1f")
            ways: dict[str, Callable[[], object]] = {
                "Python": partial(Client("").spectra.identify, cube, out, overwrite=True),
                "command": partial(finished, *command),
                "gRPC": partial(mesh.client().spectra.identify, cube, out, overwrite=True),
            }
            for way, call in ways.items():
                figure(f"    with checksums, maps and plot: {way}", f"{timed(call, 3):.2f} s")
        _compare(scan, paints, truth, out)

        size_gb = float(os.environ.get("INTONACO_BENCH_CUBE_GB", 10))
        side = side_px(size_gb * 1e9)
        write_painted_cube(cube, paints, side, side)
        seconds, peak = watched(*command)
        at_most(f"{size_gb:g} GB in {seconds:.0f} s: peak memory in GB", peak / 1e9, 2, ".2f")


def _scan(header: Path) -> Scan:
    file = File(header.with_suffix(".img"), "cube", File(header, header.name))
    scan = open_measured(file, Given(), header.parent).scan
    assert scan is not None
    return scan


def _angles(header: Path, references: Floats) -> None:
    """In strips and in float32, which is how it runs fastest."""
    cube = spectral.open_image(str(header)).open_memmap()
    for top in range(0, len(cube), 16):
        strip = np.ascontiguousarray(cube[top : top + 16])
        spectral.spectral_angles(strip, references.astype(np.float32)).argmin(axis=2)


def _compare(scan: Scan, paints: Floats, truth: Indices, out: Path) -> None:
    """The map judges typical spectra, not pixels. Does that change the answers?"""
    identifier = Identifier()

    def codes(spectra: Floats) -> Indices:
        named = [Spectrum("", scan.axis, it, "nm", "reflectance") for it in spectra]
        firsts = [it.candidates[0].pigment for it in identifier.identify(named, 3)]
        return np.array([identifier.names.index(it) + 1 for it in firsts])

    expected = codes(paints)[truth[100]]
    mapped = tifffile.imread(out / "likeliest.tif")[100] == expected
    alone = codes(scan.window(0, 100, scan.width, 1)[0]) == expected
    shares = f"{mapped.mean():.3f}; each judged alone {alone.mean():.3f}"
    figure("pixels named as their paint is without noise", shares)
