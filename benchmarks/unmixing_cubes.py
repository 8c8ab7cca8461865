"""Fraction maps of simulated cubes: each method's error, the speed, and the memory."""

import tempfile
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import tifffile
from scipy.optimize import least_squares, linear_sum_assignment
from threadpoolctl import threadpool_limits

from benchmarks.mixed_paintings import Painting, painted
from benchmarks.report import at_least, at_most, figure, heading
from benchmarks.running import INTONACO, watched
from intonaco import Client
from intonaco.v1.unmixing_pb2 import UnmixSpectraResponse
from intonaco_io.arrays import Floats
from intonaco_spectral.mixing import layers
from intonaco_spectral.mixing.palette import Palette, built_in

PAINTS = ["ZincWhite", "CobaltBlue", "ChromeYellow", "Vermillion", "ViridianGreen", "Cochineal"]
_SIDE, _PEER_PIXELS = 512, 400


def run() -> None:
    palette = built_in("revigo")
    own = replace(
        palette,
        constants=palette.constants[[palette.paints.index(it) for it in PAINTS]],
        paints=PAINTS,
    )
    # The painter's tubes are not quite the palette's: K is off by 10% and has another slope.
    rng = np.random.default_rng(5)
    tubes = own.coefficients
    tubes[:, 0] *= np.exp(rng.normal(0, 0.1, (6, 2)) @ [np.ones(31), np.linspace(-1, 1, 31)])
    painting = painted(tubes, palette.white, _SIDE, seed=5)
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        header = Path(name) / "painting.hdr"
        write_header(header, _SIDE, _SIDE, palette.nm)
        painting.cube.tofile(header.with_suffix(".img"))
        _compare(header, painting, own)
        _memory(Path(name), painting, palette.nm)


def write_header(path: Path, width: int, height: int, nm: Floats) -> None:
    path.write_text(
        f"ENVI\nsamples = {width}\nlines = {height}\nbands = {len(nm)}\ndata type = 4\n"
        "interleave = bip\nbyte order = 0\nreflectance scale factor = 1\nwavelength units = nm\n"
        f"wavelength = {{{', '.join(f'{it:g}' for it in nm)}}}\n"
    )


def _compare(header: Path, painting: Painting, own: Palette) -> None:
    heading("Fraction maps (simulated), on one core: fraction error, and CPU seconds")
    out, unmix = header.with_name("maps"), Client("").spectra.unmix
    truth = painting.fractions.reshape(-1, len(PAINTS))

    def read(response: UnmixSpectraResponse) -> dict[str, Floats]:
        return {it.paint: tifffile.imread(out / it.file).ravel() for it in response.cube.maps}

    def scored(title: str, **options: object) -> tuple[Floats, float]:
        started = time.process_time()
        response = unmix(header, out, palette="revigo", overwrite=True, **options)  # type: ignore[arg-type]
        seconds, maps = time.process_time() - started, read(response)
        errors = 1 - sum(np.minimum(maps.get(it, 0), truth[:, at]) for at, it in enumerate(PAINTS))
        figure(title, f"{np.mean(errors):.3f} in {seconds:.1f} s")
        return np.asarray(errors), seconds

    scored("kubelka-munk, 20 paints, nothing told")
    errors, seconds = scored(
        "kubelka-munk, told the 6 paints and the ground", paints=PAINTS, ground="white"
    )
    scored("linear, told the 6 paints", paints=PAINTS, method="linear")
    if find_spec("torch"):
        scored("autoencoder, 20 paints, on white", method="autoencoder")
        maps = read(unmix(header, out, method="autoencoder", learn_paints=6, overwrite=True))
        likeness = np.corrcoef(list(maps.values()), truth.T)[:6, 6:]
        matched = likeness[linear_sum_assignment(-likeness)]
        figure(
            "autoencoder, no palette: correlation with the true maps",
            f"{matched.mean():.2f}; least {matched.min():.2f}",
        )

    chosen = np.random.default_rng(0).choice(len(truth), _PEER_PIXELS, replace=False)
    pixels = painting.cube.reshape(len(truth), -1)[chosen].astype(float)
    started = time.process_time()
    found = np.array([scipy_fractions(it, own) for it in pixels])
    each = (time.process_time() - started) / _PEER_PIXELS
    peer = float(np.abs(found - truth[chosen]).sum(axis=1).mean() / 2)
    ours = float(errors[chosen].mean())
    figure("scipy, told the 6 paints and the ground", f"{peer:.3f} at {each * 1e3:.1f} ms a pixel")
    at_most("ours on the same pixels, against scipy's error", ours, peer, ".3f")
    at_least(
        "times scipy's speed, with reading and writing", each * len(truth) / seconds, 20, ".0f"
    )


def scipy_fractions(pixel: Floats, palette: Palette) -> Floats:
    """Bounded least squares on each paint's amount, with exact slopes, and no search."""
    absorption, scattering = palette.coefficients.swapaxes(0, 1)
    last: dict[str, layers.Reflected] = {}

    def residuals(amounts: Floats) -> Floats:
        last["light"] = layers.reflect(amounts @ absorption, amounts @ scattering, palette.white)
        too_thick = np.log(amounts.sum()) * 0.005  # the noise, over the thickness's spread
        return np.append(last["light"].body + layers.SURFACE - pixel, too_thick)

    def slopes(amounts: Floats) -> Floats:
        light = last["light"]
        by_paint = absorption * light.by_absorption + scattering * light.by_scattering
        return np.vstack([by_paint.T, np.full(len(amounts), 0.005 / amounts.sum())])

    start = np.array([0.75] + [0.05] * (len(absorption) - 1))
    amounts = least_squares(residuals, start, slopes, (0, np.inf), ftol=1e-3, xtol=1e-3).x
    return np.asarray(amounts / amounts.sum())


def _memory(folder: Path, painting: Painting, nm: Floats) -> None:
    """Most rows are padding, which is read and written like the rest, but not fitted."""
    fine = np.linspace(400, 1000, 200)
    spread = np.array([np.interp(fine, nm, it) for it in np.eye(len(nm))], np.float32)
    width, height, header = 8 * _SIDE, 3072, folder / "large.hdr"
    write_header(header, width, height, fine)
    with header.with_suffix(".img").open("wb") as file:
        file.truncate(width * height * len(fine) * 4)
        for row in painting.cube[:100]:
            file.write((np.tile(row, (8, 1)) @ spread).data)
    words = "spectra", "unmix", header, "--palette", "revigo", "--out", folder / "large"
    seconds, peak = watched(INTONACO, *words)
    at_most(f"a 10 GB cube, 3% of it paint, in {seconds:.0f} s: GB", peak / 1e9, 2, ".2f")
