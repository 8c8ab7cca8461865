"""`image decradle`, on the one real radiograph and on simulated cradles over real paintings."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image

from benchmarks import cradle_measures as measures
from benchmarks import cradled_panels as simulator
from benchmarks.cradled_panels import Bar, Case
from benchmarks.frescoes import IMAGES, IMAGING
from benchmarks.radiographs import simulated_xray
from benchmarks.report import at_least, figure, heading
from benchmarks.running import INTONACO, watched
from intonaco import Client
from intonaco_imaging.cradle.finding import find_members
from intonaco_imaging.cradle.members import read_members
from intonaco_imaging.cradle.radiograph import Radiograph
from intonaco_io.arrays import Floats
from intonaco_io.rasters import Picture

REAL = IMAGING / "painting-xray-cradle"
_TRUTH = "cradle_members.csv"
_SPENT = 32  # the first test paintings, which served to find faults
_FAINT_CASES, _FAINT = 12, 0.3


def run() -> None:
    real()
    paintings = sorted(IMAGES.glob("paintings-*/test/*.jpg"))[_SPENT:]
    simulated(paintings)
    without_a_cradle(paintings)
    speed()


def decradled(levels: np.ndarray, members: Path | None = None) -> tuple[Floats, list[Bar]]:
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(levels).save(path := Path(folder, "x.png"), compress_level=0)
        out = Path(folder, "out")
        response = Client("").image.decradle(path, out, members=members)
        with Image.open(out / response.cleaned_file) as cleaned:
            greys = np.asarray(cleaned, float)
    return greys, [Bar(it.vertical, np.reshape(it.corners_px, (4, 2))) for it in response.members]


def real_truth(folder: Path) -> tuple[np.ndarray, list[Bar]]:
    with Image.open(folder / "cradle.jpg") as image:
        levels, size = np.asarray(image), image.size
    members = read_members(folder / _TRUTH, _TRUTH, *size)
    return levels, [Bar(it.vertical, it.corners(*size)) for it in members]


def real() -> None:
    levels, truth = real_truth(REAL)
    table, before = REAL / _TRUTH, levels.astype(float)
    edges, controls = measures.edges_of(truth), measures.control_lines(truth)
    bare = np.where(measures.under(truth, before.shape, 12), np.nan, before)
    inside = measures.interior(truth, before.shape)
    for title, members in (("found", None), ("given", table)):
        heading(f"The real radiograph, with its members {title}; in greys of 255")
        after, found = decradled(levels, members)
        count = measures.matched(found, truth, before.shape)
        figure(
            "members", f"{count} of 9, and {len(found) - count} more", "9", count == len(found) == 9
        )
        for what, measure in (
            ("step in segments", measures.step),
            ("step over whole edges", measures.lasting_step),
            ("seam", measures.seam),
        ):
            old, new, floor = measure(before, edges), measure(after, edges), measure(bare, controls)
            figure(f"{what}: before, after; with no cradle", f"{old:.1f}, {new:.1f}; {floor:.1f}")
            if measure is not measures.seam:
                at_least("  its fall", 1 - new / old, 0.9, ".1%")
        figure(
            "detail: correlation, gain",
            "{:.3f}, {:.2f}".format(*measures.detail(after, before, inside)),
        )
        old, new = measures.contrast(before, inside), measures.contrast(after, inside)
        floor = measures.contrast(before, np.isfinite(bare))
        figure("its contrast: before, after; with no cradle", f"{old:.1f}, {new:.1f}; {floor:.1f}")


def case_of(path: Path, seed: int, density: float = 1) -> Case:
    rng = np.random.default_rng(seed)
    kind, film = simulator.KINDS[seed % 4], simulator.FILMS[seed // 4 % 4]
    return simulator.cradled(simulator.painted_panel(path, rng), kind, film, rng, density)


def simulated(paintings: Sequence[Path]) -> None:
    """Every third is a positive. A member that is missed counts in the errors."""
    for title, density, paths in (("", 1, paintings), ("faint ", _FAINT, paintings[:_FAINT_CASES])):
        scores: dict[str, list[float]] = defaultdict(list)
        counts = np.zeros(4, int)
        for seed, path in enumerate(paths):
            case = case_of(path, seed, density)
            levels = np.rint(255 * case.cradled).astype(np.uint8)
            is_positive = seed % 3 == 0
            after, found = decradled(255 - levels if is_positive else levels)
            count = measures.matched(found, case.bars, levels.shape)
            counts += (
                len(case.bars),
                count,
                len(found) - count,
                count == len(found) == len(case.bars),
            )
            for what, value in _scores(case, levels, 255 - after if is_positive else after).items():
                scores[what].append(value)
        heading(f"Simulated {title}cradles on {len(paths)} test paintings; means, in greys of 255")
        figure("members found", f"{counts[1]} of {counts[0]}, and {counts[2]} false")
        figure("pictures with all found, and no more", str(counts[3]))
        for what, values in scores.items():
            figure(what, f"{np.nanmean(values):.2f} (median {np.nanmedian(values):.2f})")


def _scores(case: Case, levels: np.ndarray, after: Floats) -> dict[str, float]:
    before, truth, shape = levels.astype(float), 255 * case.truth.astype(float), levels.shape
    covered, inside = measures.under(case.bars, shape), measures.interior(case.bars, shape)
    edges = measures.edges_of(case.bars)
    scores = {}
    for name, greys in (("before", before), ("after", after)):
        scores[f"RMSE under the members, {name}"] = np.sqrt(
            np.square(greys - truth)[covered].mean()
        )
    for name, greys in (("before", before), ("after", after), ("with no cradle", truth)):
        scores[f"step in segments, {name}"] = measures.step(greys, edges)
    for name, greys in (("before", before), ("after", after)):
        correlation, gain = measures.detail(greys, truth, inside)
        scores[f"detail's correlation with the truth, {name}"] = correlation
        scores[f"detail's gain, {name}"] = gain
    # The grain as it would show at the truth's contrast, and how much of that is still there.
    grain = measures.band_passed(255 * case.bare_grain)[inside]
    left = measures.band_passed(after - truth)[inside]
    scores["share of the grain that is left"] = float(left @ grain / (grain @ grain))
    return scores


def without_a_cradle(paintings: Sequence[Path]) -> None:
    heading(f"Simulated radiographs of {len(paintings)} test paintings, with no cradle")
    changed: dict[str, int] = defaultdict(int)
    for seed, path in enumerate(paintings):
        rng = np.random.default_rng(seed)
        panel = simulator.painted_panel(path, rng)
        with Image.open(path) as image:
            built = simulator.with_architecture(np.asarray(image.convert("RGB")), rng)
        for what, bare in (
            ("as they are", panel),
            ("with plank joins", simulator.with_plank_joins(panel, rng)),
            ("with pilasters and a lintel", simulated_xray(built, rng)),
        ):
            greys = simulator.exposed(1.4 * bare, 1.4, simulator.FILMS[seed % 4], seed)
            radiograph = Radiograph(Picture.from_array(np.rint(255 * greys).astype(np.uint8), what))
            changed[what] += bool(find_members(radiograph).members)
    for what, count in changed.items():
        figure(f"wrongly changed, {what}", str(count), "0", count == 0)


def speed() -> None:
    heading("The whole command: time and peak memory")
    with tempfile.TemporaryDirectory() as folder:
        enlarged(large := Path(folder, "large.tif"), 6)
        for what, path in (
            ("the real radiograph, 3 megapixels", REAL / "cradle.jpg"),
            ("enlarged to 113 megapixels of 16 bits", large),
        ):
            seconds, peak = watched(
                INTONACO, "image", "decradle", path, "--out", Path(folder, path.stem)
            )
            figure(what, f"{seconds:.1f} s, {peak / 1e6:.0f} MB")


def enlarged(path: Path, zoom: int) -> None:
    image = pyvips.Image.new_from_file(str(REAL / "cradle.jpg")).cast("float").resize(zoom) * 257
    noise = pyvips.Image.gaussnoise(image.width, image.height, mean=0, sigma=200, seed=1)
    (image + noise).cast("ushort").copy(interpretation="grey16").tiffsave(str(path))
