"""Recolouring of cubes simulated from unseen paintings, beside linear maps from element maps."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.color import deltaE_ciede2000

from benchmarks.frescoes import IMAGES
from benchmarks.report import at_most, figure, heading
from intonaco_io.arrays import Floats
from intonaco_io.colorimetry import lab_of, linear_of
from intonaco_spectral.fluorescence.mapping import map_elements
from intonaco_spectral.recolouring.colouring import recolour
from intonaco_spectral.recolouring.model import shipped
from intonaco_spectral.recolouring.training.synthesis import photographs, repainted
from intonaco_spectral.spectra import ArrayScan
from intonaco_spectral.xrf_pigments.training.paintings import between

_AXIS_KEV = np.arange(0.9, 29, 0.04)
_SIDE_PX, _SPOT_COUNT = 64, 384
_RICHEST = "linear in the maps, their roots and their z-scores"
_LINES = (
    *(f"{it}-K" for it in "S K Ca Ti Cr Mn Fe Co Ni Cu Zn As Se Sr Cd Sn Sb".split()),  # noqa: SIM905
    *("Cd-L", "Sn-L", "Sb-L", "Ba-L", "Hg-L", "Pb-L", "Pb-M"),
)


@dataclass(frozen=True)
class Case:
    scan: ArrayScan
    lab: Floats  # (pixel, 3)
    maps: Floats  # (pixel, lines), as shares of the mean pixel's counts in all of them


def run() -> None:
    report(photographs(IMAGES, "train"), photographs(IMAGES, "test"))


def cases(pictures: Sequence[Image.Image], seed: int) -> Iterator[Case]:
    """Each has its own palette, layers, instrument, exposure and error of calibration."""
    for place, picture in enumerate(pictures):
        rng = np.random.default_rng([seed, place])
        small = picture.copy()
        small.thumbnail((_SIDE_PX, _SIDE_PX))
        srgb = np.asarray(small) / 255
        painted = repainted(srgb, _AXIS_KEV, _SPOT_COUNT, rng)
        cube = rng.poisson((painted.spectra * between(rng, 1e3, 5e4))[painted.spots])
        stated = _AXIS_KEV * rng.normal(1, 0.005) + rng.normal(0, 0.02)
        scan = ArrayScan("simulated", cube.astype(np.float32), stated, "keV", "counts")
        with tempfile.TemporaryDirectory() as folder:
            found = {it.name: it.values().ravel() for it in map_elements(scan, Path(folder))[1]}
        maps = np.column_stack([found.get(it, np.zeros(painted.spots.size)) for it in _LINES])
        yield Case(scan, lab_of(linear_of(srgb)).reshape(-1, 3), maps / maps.sum(axis=1).mean())


def report(training: Sequence[Image.Image], unseen: Sequence[Image.Image]) -> None:
    heading(f"Recolouring {len(unseen)} simulated cubes of unseen paintings: mean CIEDE2000")
    linear, tests = _fitted(list(cases(training, 1))), list(cases(unseen, 2))
    errors: dict[str, list[float]] = {name: [] for name in (*linear, "ours")}
    expected, told = [], []
    with_answers = _fitted(tests)[_RICHEST]
    for case in tests:
        with tempfile.TemporaryDirectory() as folder:
            found = recolour(case.scan, shipped(), Path(folder))
        inputs = _inputs(case.maps)
        for name, weights in linear.items():
            errors[name].append(_error(inputs[name] @ weights, case))
        errors["ours"].append(_error(lab_of(linear_of(found.rgba[..., :3] / 255)), case))
        told.append(_error(inputs[_RICHEST] @ with_answers, case))
        expected.append(float(found.doubt.mean()))
    for name in linear:
        figure(name, f"{np.mean(errors[name]):.2f}")
    figure("  the same, fitted to the test's own answers", f"{np.mean(told):.2f}")
    best = min(linear, key=lambda name: float(np.mean(errors[name])))
    at_most("ours", float(np.mean(errors["ours"])), float(np.mean(errors[best])), ".2f")
    wins = np.less(errors["ours"], errors[best])
    figure("paintings on which ours beats the best of those", f"{wins.sum()} of {len(wins)}")
    figure("the error that it expects, in CIE94", f"{np.mean(expected):.2f}")


def _fitted(taught: list[Case]) -> dict[str, Floats]:
    """Least squares in CIELAB, with a slight ridge."""
    inputs, labs = [_inputs(it.maps) for it in taught], np.concatenate([it.lab for it in taught])
    weights = {}
    for name in inputs[0]:
        design = np.concatenate([it[name] for it in inputs])
        firmness = 1e-3 * np.diag(np.sum(design**2, axis=0) + 1e-9)
        weights[name] = np.linalg.solve(design.T @ design + firmness, design.T @ labs)
    return weights


def _error(lab: Floats, case: Case) -> float:
    return float(deltaE_ciede2000(lab.reshape(-1, 3), case.lab).mean())  # type: ignore[no-untyped-call]


def _inputs(maps: Floats) -> dict[str, Floats]:
    ones, roots = np.ones((len(maps), 1)), np.sqrt(np.maximum(maps, 0))
    scaled = (maps - maps.mean(axis=0)) / (maps.std(axis=0) + 1e-9)
    return {
        "one colour for all": ones,
        "linear in the maps": np.hstack([ones, maps]),
        _RICHEST: np.hstack([ones, maps, roots, scaled]),
    }
