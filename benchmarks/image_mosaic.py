"""`image mosaic` on tiles cut from real paintings, and on real reflectogram frames."""

import tempfile
import time
from contextlib import suppress
from functools import partial
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np

from benchmarks.frescoes import IMAGING
from benchmarks.report import figure, heading
from benchmarks.running import INTONACO, timed, watched
from benchmarks.warped_pairs import large_painting, paintings
from intonaco import Client
from intonaco.v1.registration_pb2 import JoinMosaicResponse
from intonaco_imaging.registration.warps import corners, moved, projected
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError


def write_tiles(
    grey: Floats, folder: Path, count: int, rng: np.random.Generator, depth: type = np.uint8
) -> list[Floats]:
    """`count`² tiles that overlap by a fifth, turned by up to 2 degrees, each with its own
    exposure and all with one vignetting. Returns the matrices from them to `grey`."""
    size = (np.array(grey.shape[::-1]) * 0.94 / (0.8 * count + 0.2)).astype(int)
    x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in size))
    matrices = []
    for row, column in product(range(count), repeat=2):
        centre = size * (0.8 * np.array([column, row]) + 0.5 + rng.uniform(-0.02, 0.02, 2))
        turn = np.vstack([cv2.getRotationMatrix2D((0, 0), rng.uniform(-2, 2), 1), [0, 0, 1]])
        matrices.append(
            moved(*(centre + 0.03 * np.array(grey.shape[::-1]))) @ turn @ moved(*-size / 2)
        )
        by_index = (moved(-0.5, -0.5) @ matrices[-1] @ moved(0.5, 0.5))[:2]
        how = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
        tile = cv2.warpAffine(grey, by_index, size.tolist(), None, how, cv2.BORDER_REFLECT)
        lit = tile * rng.uniform(0.75, 1) * (1 - 0.12 * (x * x + y * y))
        levels = (lit + rng.normal(0, 0.003, lit.shape)).clip(0.004, 1) * np.iinfo(depth).max
        cv2.imwrite(str(folder / f"{row * count + column}.png"), levels.round().astype(depth))
    return matrices


def placing_error_px(response: JoinMosaicResponse, truths: list[Floats], folder: Path) -> float:
    """The mean over all tiles' corners, after the best turn, shift and scale of the whole."""
    size = np.asarray(cv2.imread(str(folder / "0.png"))).shape[1::-1]
    ours, theirs = (
        np.vstack([projected(np.reshape(matrix, (3, 3)), corners(*size)) for matrix in matrices])
        @ [1, 1j]
        for matrices in ([list(it.homography.matrix) for it in response.tiles], truths)
    )
    return float(np.abs(np.polyval(np.polyfit(ours, theirs, 1), ours) - theirs).mean())


def run(split: str = "test", count: int = 20) -> None:
    heading(f"Mosaics: 3 x 3 simulated tiles of {count} real paintings")
    rng, errors = np.random.default_rng(1), []
    for rgb in islice(paintings(split, rng), count):
        with tempfile.TemporaryDirectory() as name, suppress(InputError):
            (folder := Path(name, "tiles")).mkdir()
            truths = write_tiles((rgb[..., 0] / np.float32(255)) ** 0.6, folder, 3, rng)
            errors.append(
                placing_error_px(Client("").image.mosaic(folder, Path(name, "out")), truths, folder)
            )
    figure("joined", f"{len(errors)} of {count}")
    figure(
        "error of the tiles' corners: median, worst",
        f"{np.median(errors):.2f}, {max(errors):.2f} px",
    )
    with tempfile.TemporaryDirectory() as name:
        frames = IMAGING / "painting-irr-tiles"
        join = partial(Client("").image.mosaic, frames, Path(name, "out"), overwrite=True)
        real = join()
        worst = max(tile.seam_error_px for tile in real.tiles)
        figure("8 real frames: median and worst seam", f"{real.seam_error_px:.2f}, {worst:.2f} px")
        figure("  seconds, in Python", f"{timed(join):.2f}")
        started, used = time.perf_counter(), _stitched_count(sorted(frames.glob("*.jpg")))
        figure(
            "  OpenCV's Stitcher: frames used, seconds",
            f"{used}, {time.perf_counter() - started:.2f}",
        )

        (folder := Path(name, "tiles")).mkdir()
        grey = (large_painting()[..., 0] / np.float32(255)) ** 0.6
        write_tiles(grey, folder, 8, rng, np.uint16)
        seconds, peak = watched(INTONACO, "image", "mosaic", folder, "--out", Path(name, "large"))
        figure("64 tiles of 1 MP and 16 bits, by the CLI", f"{seconds:.0f} s, {peak / 1e9:.2f} GB")


def _stitched_count(paths: list[Path]) -> int:
    stitcher = cv2.Stitcher.create(cv2.Stitcher_SCANS)
    stitcher.setPanoConfidenceThresh(0.5)
    status, _ = stitcher.stitch([np.asarray(cv2.imread(str(path))) for path in paths])
    return len(stitcher.component()) if status == cv2.Stitcher_OK else 0
