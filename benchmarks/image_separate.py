"""Separating artificial mixtures of radiographs, against a split by the photographs' greys."""

import tempfile
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import Image

from benchmarks import mixed_xrays as mixed
from benchmarks.mixed_xrays import SURFACE_WEIGHTS, Mixture, panels, toned_xray
from benchmarks.radiographs import simulated_xray
from benchmarks.report import at_most, figure, heading
from benchmarks.running import INTONACO, watched
from intonaco_imaging.separation.separating import Method, separated
from intonaco_imaging.separation.study import Study, study_of
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.rasters import Picture

NETWORK_CASES = 4  # of each kind, since it trains on each


def run() -> None:
    accuracy("test")
    wrong_photographs("test")
    network("test")
    speed()


def accuracy(split: str) -> None:
    for name, simulator in (("paints", simulated_xray), ("tone curve", toned_xray)):
        score(f"Simulated by {name}: both photographs", panels(split, simulator), 2)
        score(f"Simulated by {name}: one photograph", panels(split, simulator), 1)
        concealed = panels(split, simulator, SURFACE_WEIGHTS)
        score(f"Simulated by {name}: concealed design", concealed, 1)
    score("Simulated by paints: concealed figure", mixed.over_a_figure(split), 1)
    score("A simulated surface over a real radiograph", mixed.over_real_xray(split), 1)
    score("Halves of a real infrared scan: both photographs", mixed.infrared_halves(), 2)
    score("Halves of a real infrared scan: one photograph", mixed.infrared_halves(), 1)


def network(split: str) -> None:
    methods: tuple[Method, ...] = "paper", "density"
    for count, photographs in ((2, "both photographs"), (1, "one photograph")):
        for method in methods:
            mixtures = islice(panels(split, simulated_xray), NETWORK_CASES)
            score(f"--method {method}, simulated by paints: {photographs}", mixtures, count, method)


def score(
    title: str, mixtures: Iterable[Mixture], photograph_count: int, method: Method = "density"
) -> None:
    """The parts add up, so both have the same error. A refusal is scored as half and half."""
    errors, kept, faults = [], [], 0
    for mixture in mixtures:
        front = halves = (mixture.front + mixture.other) / 2
        flips = []
        if study := _study(mixture.xray, mixture.photographs[:photograph_count]):
            part = separated(study, method, 0, _quiet)["front"]
            front = part.samples(0, 0, part.width, part.height)[..., 0] / np.float32(65535)
            flips = [side.view.flip for side in study.sides.values()]
        faults += flips != ["none", "left-right"][:photograph_count]
        fronts = front, halves, *mixed.splits_by_greys(mixture, photograph_count)
        misses = [it - mixture.front for it in fronts]
        errors.append([(np.mean(it * it), it.var()) for it in misses])
        design, lost = _detail(mixture.other), _detail(misses[0])
        kept.append(1 - np.vdot(lost, design) / np.vdot(design, design))

    ours, half, *by_greys = (1e4 * np.mean(errors, axis=0)).tolist()
    baseline = min(by_greys)
    heading(f"{title} ({len(errors)} mixtures): MSE x 10,000, and without its offset")
    for what, (plain, spread) in (("half and half", half), ("by greys", baseline), ("ours", ours)):
        figure(what, f"{plain:.1f}, {spread:.1f}")
    at_most("as a share of the split by greys", ours[0] / baseline[0], 0.5, ".2f")
    figure("  without offsets", f"{ours[1] / baseline[1]:.2f}")
    figure("the second part's detail that stays in it", f"{np.mean(kept):.0%}")
    figure("a right photograph left out, or wrongly flipped", str(faults))


def wrong_photographs(split: str) -> None:
    mixtures = list(panels(split, simulated_xray))
    others = [*mixtures[1:], mixtures[0]]
    heading(f"Photographs that should not be used ({len(mixtures)} simulated mixtures)")
    cases = {
        "another painting's, used all the same": [it.photographs[0] for it in others],
        "one shifted by 6 pixels, used all the same": [
            np.roll(it.photographs[0], 6, axis=1) for it in mixtures
        ],
    }
    for what, photographs in cases.items():
        pairs = zip(mixtures, photographs, strict=True)
        used = [study for it, rgb in pairs if (study := _study(it.xray, [rgb]))]
        figure(what, f"{len(used)}, of which {sum(not it.notes for it in used)} with no note")


def speed() -> None:
    heading("Separating 4 megapixels of 16 bits, with both photographs")
    rng = np.random.default_rng(0)
    front, back = (mixed.photograph(path, 2000) for path in mixed.paintings("test")[:2])
    mixture = Mixture(simulated_xray(front, rng) / 2, simulated_xray(back, rng) / 2, ())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tifffile.imwrite(xray := folder / "xray.tif", mixture.xray)
        command: list[str | Path] = [INTONACO, "image", "separate", xray]
        for side, rgb in (("front", front), ("back", back[:, ::-1])):
            Image.fromarray(rgb).save(path := folder / f"{side}.jpg", quality=92)
            command += [f"--{side}", path]
        for method in ("density", "paper"):
            seconds, peak = watched(*command, "--method", method, "--out", folder / method)
            at_most(f"--method {method}, seconds", seconds, 120, ".1f")
            at_most(f"--method {method}, GB", peak / 1e9, 2, ".2f")


def _study(xray: np.ndarray, photographs: Iterable[np.ndarray]) -> Study | None:
    """As a user would give them: the back is mirrored, and no flip is told."""
    sides = zip(("front", "back"), (1, -1), photographs, strict=False)
    pictures = {name: Picture.from_array(rgb[:, ::step].copy(), name) for name, step, rgb in sides}
    try:
        return study_of(
            Picture.from_array(xray, "xray"), {k: (v, None) for k, v in pictures.items()}, 0, _quiet
        )
    except InputError:
        return None


def _detail(values: Floats) -> Floats:
    return np.asarray(values - cv2.GaussianBlur(values, (0, 0), 16))


def _quiet(done_fraction: float) -> None:
    pass
