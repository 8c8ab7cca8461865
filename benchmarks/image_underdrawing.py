"""Underdrawings: contrast on phantoms, findings where there is no drawing, a real cube, speed."""

import itertools
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.frescoes import IMAGES, read_mask
from benchmarks.phantoms import IGRE, WAVELENGTHS_NM, Phantom, phantom
from benchmarks.report import at_least, at_most, figure, heading
from benchmarks.running import INTONACO, watched
from intonaco import Client
from intonaco.v1.infrared_pb2 import HiddenLines
from intonaco_io.arrays import Flags, Floats

_SIDES, _PAINT_COUNTS, _DRAWN_SHARES = (256, 384, 512), (4, 8, 16), (0.02, 0.05, 0.1, 0.2)
_KINDS = "cube", "photograph and reflectogram"
# Rows and columns of the real cube: on a hidden feature, and plain paint around it.
_REAL_FEATURES = {
    "the pointed shape": ([(158, 164, 60, 140)], [(60, 95, 20, 170), (230, 290, 30, 140)]),
    "the contour beside the hair": ([(340, 385, 229, 237)], [(300, 390, 20, 200)]),
}
# After the authors' published scripts: 2,000 samples, squared error, one band. The layers' sizes
# are ours, and it runs all 100 epochs, where they may stop early.
_PLAIN_SCRIPT = """
import sys, cv2, numpy as np, torch
from torch import nn
visible = torch.tensor(cv2.imread(sys.argv[1]) / np.float32(255)).permute(2, 0, 1)
infrared = torch.tensor(cv2.imread(sys.argv[2], -1) / np.float32(65535))
network = nn.Sequential(
    nn.Conv2d(3, 25, 5), nn.ReLU(), nn.Conv2d(25, 25, 1), nn.ReLU(), nn.Conv2d(25, 1, 1),
    nn.Sigmoid(),
)
rows, columns = (torch.randint(side - 4, (2000,)) for side in infrared.shape)
patches = visible.unfold(1, 5, 1).unfold(2, 5, 1)[:, rows, columns].transpose(0, 1)
wanted, adam = infrared[rows + 2, columns + 2], torch.optim.Adam(network.parameters())
for epoch in range(100):
    for batch in torch.randperm(2000).split(32):
        adam.zero_grad()
        (network(patches[batch]).ravel() - wanted[batch]).square().mean().backward()
        adam.step()
with torch.no_grad():
    rest = infrared - network(nn.functional.pad(visible, [2] * 4, "replicate"))[0]
cv2.imwrite(sys.argv[3], (32768 + 32767 * rest.numpy()).astype(np.uint16))
"""


def run() -> None:
    contrasts()
    undrawn()
    real_cube()
    speed()


def contrast_to_noise(plane: Floats, drawn: Flags, bare: Flags) -> float:
    """The noise is all that varies where nothing is drawn, the paint included."""
    return float((plane[bare].mean() - plane[drawn].mean()) / plane[bare].std())


def contrasts(split: str = "test") -> None:
    cases = list(itertools.product(_PAINT_COUNTS, _DRAWN_SHARES))
    ratios: dict[tuple[str, str], list[float]] = defaultdict(list)
    areas: dict[tuple[str, str], list[float]] = defaultdict(list)
    findings: dict[str, Counter[str]] = defaultdict(Counter)
    counts: dict[str, Any] = defaultdict(int)
    for made in _phantoms(split, cases, 1000):
        drawn, bare = made.drawing >= 0.5, made.drawing == 0
        scored = drawn | bare
        for kind in _KINDS:
            ours, lines, unseen, finding = _revealed(made, kind, "cnn")
            findings[kind][finding] += 1
            is_opaque = made.showing < 0.03
            counts[kind] += np.array(
                [
                    [(lines & ~bare).sum(), lines.sum()],
                    [(lines & drawn).sum(), (drawn & ~unseen).sum()],
                    [(unseen & is_opaque).sum(), is_opaque.sum()],
                ]
            )
            rivals = _plain_planes(made, kind)
            rivals |= {"--method linear": [_revealed(made, kind, "linear")[0]], "cnn": [ours]}
            for name, planes in rivals.items():
                best = max(planes, key=lambda it: contrast_to_noise(it, drawn, bare))
                ratios[kind, name].append(contrast_to_noise(best, drawn, bare))
                areas[kind, name].append(roc_auc_score(bare[scored], best[scored]))

    for kind in _KINDS:
        heading(f"Underdrawing on {len(cases)} simulated phantoms, from a {kind}")
        ours_all = np.array(ratios[kind, "cnn"])
        for name in (name for own, name in ratios if own == kind):
            median, area = np.median(ratios[kind, name]), np.mean(areas[kind, name])
            figure(f"{name}: median contrast-to-noise; mean AUC", f"{median:.2f}; {area:.3f}")
        for name in (name for own, name in ratios if own == kind and name != "cnn"):
            times = ours_all / np.maximum(ratios[kind, name], 1e-3)
            if name in ("best band", "regression"):
                at_least(f"cnn over {name}, median", np.median(times), 1 + ("band" in name), ".2f")
            better = f"{(times > 1).sum()}; {(times > 2).sum()}"
            figure(f"cnn over {name}: above 1; above 2", f"{better}; median {np.median(times):.2f}")
        figure("findings", _listed(findings[kind]))
        shares = "marked pixels that are drawn", "drawing marked, where seen", "opaque paint marked"
        for what, (part, whole) in zip(shares, counts[kind], strict=True):
            figure(what, f"{part / whole:.0%}")


def undrawn(split: str = "test") -> None:
    cases = [(count, 0.0) for count in _PAINT_COUNTS * 4]
    heading(f"Findings on {len(cases)} simulated phantoms with no drawing")
    findings: dict[str, Counter[str]] = defaultdict(Counter)
    for made in _phantoms(split, cases, 2000):
        for kind in _KINDS:
            findings[kind][_revealed(made, kind, "cnn")[3]] += 1
    for kind in _KINDS:
        figure(kind, _listed(findings[kind]))


def real_cube() -> None:
    heading("The real IGRE cube: contrast-to-noise in model-labelled boxes")
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        Client("").image.underdrawing(IGRE / "cube.npz", out, visible_bands=12)
        layers = {it: _grey(out / f"{it}.png") for it in ("underdrawing", "unexplained")}
    bands = np.load(IGRE / "cube.npz")["cube"].transpose(2, 0, 1).astype(np.float32)
    for name, boxes in _REAL_FEATURES.items():
        masks = np.zeros((2, *bands.shape[1:]), bool)
        for mask, own in zip(masks, boxes, strict=True):
            for top, bottom, left, right in own:
                mask[top:bottom, left:right] = True
        figure(f"{name}: best band", f"{max(contrast_to_noise(it, *masks) for it in bands):.1f}")
        for layer, plane in layers.items():
            figure(f"{name}: {layer}", f"{contrast_to_noise(plane, *masks):.1f}")


def speed() -> None:
    heading("Underdrawing and false colour of 4 megapixels, from start to files")
    made = phantom(_pictures("test")[0], 1000, 8, 0.05, 0)
    made = Phantom(*(_four_times(it) for it in vars(made).values()))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind in _KINDS:
            painting, infrared = _saved(made, kind, folder)
            given: list[str | Path] = [painting, "--infrared", infrared] if infrared else [painting]
            given += ["--out", folder / "out", "--overwrite"]
            seconds, peak = watched(INTONACO, "image", "underdrawing", *given)
            at_most(f"{kind}: seconds", seconds, 120, ".1f")
            at_most(f"{kind}: GB", peak / 1e9, 2, ".2f")
            for command in ("underdrawing", "--method", "linear"), ("false-colour",):
                seconds, peak = watched(INTONACO, "image", *command, *given)
                figure(f"  {' '.join(command)}", f"{seconds:.1f} s, {peak / 1e9:.2f} GB")
        plain = folder / "plain.png"
        seconds, peak = watched(sys.executable, "-c", _PLAIN_SCRIPT, painting, str(infrared), plain)
        figure("  a plain CNN in torch", f"{seconds:.1f} s, {peak / 1e9:.2f} GB")
        drawn, bare = made.drawing >= 0.5, made.drawing == 0
        figure("  its contrast-to-noise", f"{contrast_to_noise(_grey(plain), drawn, bare):.2f}")
    ours = _revealed(made, kind, "cnn")[0]
    figure("  ours", f"{contrast_to_noise(ours, drawn, bare):.2f}")


def _four_times(array: np.ndarray) -> np.ndarray:
    doubling = [(0, len(array)), (0, array.shape[1]), (0, 0)]
    return np.pad(array, doubling[: array.ndim], "symmetric")


def _pictures(split: str) -> list[Path]:
    return sorted(
        it for name in ("aic", "nga") for it in IMAGES.glob(f"paintings-{name}/{split}/*.jpg")
    )


def _phantoms(split: str, cases: list[tuple[int, float]], seed: int) -> Iterator[Phantom]:
    pictures = _pictures(split)
    chosen = np.random.default_rng(seed).permutation(len(pictures))
    for at, (count, share) in enumerate(cases):
        side = _SIDES[(at + at // 3) % 3]
        yield phantom(pictures[chosen[at]], side, count, share, seed + at + 500 * (split != "test"))


def _saved(made: Phantom, kind: str, folder: Path) -> tuple[Path, Path | None]:
    if kind == "cube":
        np.savez(folder / "cube.npz", cube=_deep(made.cube), wavelengths=WAVELENGTHS_NM)
        return folder / "cube.npz", None
    cv2.imwrite(folder / "photograph.png", made.photograph[..., ::-1])
    cv2.imwrite(folder / "reflectogram.png", _deep(made.reflectogram))
    return folder / "photograph.png", folder / "reflectogram.png"


def _revealed(made: Phantom, kind: str, method: Any) -> tuple[Floats, Flags, Flags, str]:
    with tempfile.TemporaryDirectory() as folder:
        painting, infrared = _saved(made, kind, Path(folder))
        out = Path(folder, "out")
        response = Client("").image.underdrawing(painting, out, infrared=infrared, method=method)
        finding = HiddenLines.Name(response.lines).removeprefix("HIDDEN_LINES_").lower()
        masks = read_mask(out / "lines.png"), read_mask(out / "unseen.png")
        return _grey(out / "underdrawing.png"), *masks, finding


def _plain_planes(made: Phantom, kind: str) -> dict[str, list[Floats]]:
    """Each rival is given the band that suits it best, which takes knowing the drawing."""
    if kind == "cube":
        visible, bands = made.cube[..., WAVELENGTHS_NM <= 700], made.cube
    else:
        visible = made.photograph / np.float32(255)
        bands = np.dstack([visible, made.reflectogram])
    terms = np.c_[visible.reshape(-1, visible.shape[2]), np.ones(made.drawing.size)]
    infrared = bands[..., visible.shape[2] :]
    fitted = terms @ np.linalg.lstsq(terms, infrared.reshape(len(terms), -1))[0]
    rests = infrared - fitted.reshape(infrared.shape)
    return {
        "best band": list(bands.transpose(2, 0, 1)),
        "filtered band": _filtered(bands.transpose(2, 0, 1)),
        "regression": list(rests.transpose(2, 0, 1)),
    }


def _filtered(planes: Iterable[Floats]) -> list[np.ndarray]:
    """Smoothed and levelled, as anyone might in a picture editor."""
    return [cv2.GaussianBlur(it, (0, 0), 0.8) - cv2.GaussianBlur(it, (0, 0), 8) for it in planes]


def _deep(shares: Floats) -> np.ndarray:
    return np.rint(shares * 65535).astype(np.uint16)


def _grey(path: Path) -> Floats:
    return np.asarray(cv2.imread(path, cv2.IMREAD_UNCHANGED), np.float32)


def _listed(findings: Counter[str]) -> str:
    return ", ".join(f"{findings[it]} {it}" for it in ("found", "uncertain", "none_seen"))
