"""The time of rectify, register and compare, whole process, beside a script on OpenCV."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import tifffile

from benchmarks.frescoes import IMAGING
from benchmarks.report import at_most, figure, heading
from benchmarks.running import INTONACO, finished, running_mesh, timed, watched
from benchmarks.warped_pairs import large_painting
from intonaco import Client


def write_large_pictures(folder: Path) -> None:
    base = large_painting()
    view = np.array([[1.02, 0.05, -200], [-0.04, 0.99, 150], [2e-6, -1e-6, 1]])
    later = cv2.warpPerspective(
        base, view, base.shape[1::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    )
    for name, rgb in (("base", base), ("later", later)):
        cv2.imwrite(str(folder / f"{name}.jpg"), rgb[..., ::-1])
        deep = rgb * np.uint16(256)
        deep += np.random.default_rng(1).integers(0, 256, deep.shape, np.uint8)
        tifffile.imwrite(folder / f"{name}.tif", deep)
    infrared = cv2.transform(deep, np.array([[0.9, 0.3, -0.3]]))
    tifffile.imwrite(folder / "infrared.tif", infrared)


def run() -> None:
    heading("Speed of registration: seconds, and the peak of memory")
    with tempfile.TemporaryDirectory() as name, running_mesh(Path(name, "mesh")) as mesh:
        folder, small = Path(name), IMAGING / "painting-vis-ir-unaligned"
        write_large_pictures(folder)
        out = "--out", folder / "out", "--overwrite"
        for title, picture, base, runs in (
            ("the real card, 0.7 MP", small / "card_ir.jpg", small / "card_vis.jpg", 5),
            ("50 MP, 16-bit grey on JPEG", folder / "infrared.tif", folder / "base.jpg", 1),
            ("50 MP, JPEG on JPEG", folder / "later.jpg", folder / "base.jpg", 1),
            ("50 MP, 16-bit colour on the same", folder / "later.tif", folder / "base.tif", 1),
        ):
            command = INTONACO, "image", "register", picture, "--to", base, *out
            seconds, peak = sorted(watched(*command) for _ in range(runs))[runs // 2]
            at_most(f"{title}: CLI, {peak / 1e9:.2f} GB", seconds, 20, ".1f")
            for way, client in (("Python", Client("")), ("gRPC", mesh.client())):
                call = partial(
                    client.image.register, picture, folder / way, to=base, overwrite=True
                )
                figure(f"  {way}", f"{timed(call, runs):.1f}")
            written = folder / f"theirs{picture.suffix.replace('.jpg', '.png')}"
            script = sys.executable, "-m", "benchmarks.registration_peers", picture, base, written
            figure(
                "  a script: SIFT on small copies, and one warp",
                f"{timed(partial(finished, *script), runs):.1f}",
            )
        corners = (
            "--corners",
            "200,150 8400,300 8300,5600 100,5500",
            "--width-mm",
            "820",
            "--height-mm",
            "540",
        )
        for words in (
            ("rectify", folder / "later.jpg", *corners),
            ("compare", folder / "base.jpg", folder / "later.jpg"),
        ):
            seconds, peak = watched(INTONACO, "image", *words, *out)
            figure(f"50 MP, JPEG: {words[0]}, {peak / 1e9:.2f} GB", f"{seconds:.1f}")
