"""`intonaco image rectify`, `register` and `mosaic`."""

import re
from functools import partial
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from intonaco.cli.folders import report_each
from intonaco.cli.options import (
    PATH,
    analysis,
    conclude,
    out_beside,
    out_option,
    progress_line,
    say,
    scale_options,
)
from intonaco_io.errors import InputError

if TYPE_CHECKING:
    from intonaco.client import Client
    from intonaco.v1.registration_pb2 import AlignmentQuality
    from intonaco.v1.result_pb2 import PictureFrame

points_option = click.option(
    "--points",
    type=PATH,
    metavar="CSV",
    help="Places in both pictures, in pixels: image_x,image_y,base_x,base_y.",
)


def _numbers(text: str, option: str, count: int) -> list[float]:
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,;()]+", text)]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise InputError(f"{option} takes {count} numbers, with points for decimals, not {text!r}")
    return numbers


@click.command()
@click.argument("photograph", type=PATH)
@click.option(
    "--points", type=PATH, metavar="CSV", help="Four or more measured points: x_px,y_px,x_mm,y_mm."
)
@click.option(
    "--corners",
    metavar='"X,Y X,Y X,Y X,Y"',
    help="Or a rectangle's corners in pixels, the top left one first.",
)
@click.option("--width-mm", type=float, metavar="MM", help="The rectangle's width.")
@click.option("--height-mm", type=float, metavar="MM", help="Its height.")
@click.option(
    "--bar",
    multiple=True,
    metavar='"X,Y X,Y MM"',
    help="A scale bar's ends in pixels, and its length. Repeatable.",
)
@click.option(
    "--pixel-mm",
    type=float,
    metavar="MM",
    help="A pixel's side in the result.  [default: the photograph's own]",
)
@click.option(
    "--margin-mm", type=float, default=0, metavar="MM", help="Keep this much around the points."
)
@out_option("PHOTOGRAPH-base")
@analysis
def rectify(
    client: Client,
    photograph: Path,
    out: Path | None,
    corners: str | None,
    bar: tuple[str, ...],
    **options: Any,
) -> None:
    """Make a true-to-scale base picture from a photograph taken at an angle.

    Writes base.png or base.tif, covered.png and result.json. The picture carries its scale, so
    what is registered on it or found in it is measured in millimetres.

    \b
    Examples:
      intonaco image rectify wall.jpg --points targets.csv
      intonaco image rectify panel.tif --corners "212,140 3890,305 3770,2810 260,2950" \\
          --width-mm 820 --height-mm 600
      intonaco image rectify detail.jpg --bar "310,2840 1495,2846 100"
    """
    out = out or out_beside(photograph, "base")
    places = list(batched(_numbers(corners, "--corners", 8), 2, strict=True)) if corners else []
    bars = [_numbers(text, "--bar", 5) for text in bar]
    with progress_line() as progress:
        response = client.image.rectify(
            photograph, out, corners=places, bars=bars, on_progress=progress, **options
        )
    say(_size(response.frame))
    if response.HasField("error_mm"):
        say(f"The measures agree within {response.error_mm:.2f} mm")
    conclude(response, f"Base: {out / response.base_file}")


@click.command()
@click.argument("image", type=PATH)
@click.option("--to", type=PATH, required=True, metavar="BASE", help="The picture to lay it on.")
@points_option
@click.option("--points-only", is_flag=True, help="Do not refine the points by the pictures.")
@click.option("--flat", is_flag=True, help="Allow perspective alone, with no local shift.")
@click.option(
    "--also",
    type=PATH,
    multiple=True,
    metavar="PICTURE",
    help="Move this picture of the same view, or a folder of them, with IMAGE. Repeatable.",
)
@click.option("--nearest", is_flag=True, help="Do not interpolate, as masks and class maps need.")
@scale_options("the base")
@out_option("IMAGE-aligned")
@analysis
def register(client: Client, image: Path, out: Path | None, **options: Any) -> None:
    """Lay an infrared, UV, X-ray or thermal picture, a map or a later photograph on a base.

    Writes aligned.png or aligned.tif at the base's size, covered.png, chequerboard.png,
    matches.png and result.json. If it cannot confirm the alignment, it fails and writes nothing.
    IMAGE may be a folder.

    \b
    Examples:
      intonaco image register infrared.tif --to base.tif
      intonaco image register thermal.png --to base.tif --points pairs.csv
      intonaco image register Pb.tif --to base.tif --also Hg.tif --also Cu.tif
    """
    out = out or out_beside(image, "aligned")
    if image.is_dir():
        if any([options.pop(name) for name in ("points", "points_only", "also")]):  # noqa: C419
            raise InputError(f"{image}: --points and --also belong to one picture, not a folder")
        run = partial(client.image.register_folder, **options)
        report_each(image, out, run, lambda it: aligned_within(it.quality, it.frame))
        return
    with progress_line() as progress:
        response = client.image.register(image, out, on_progress=progress, **options)
    quality = response.quality
    say(aligned_within(quality, response.frame))
    bend = f"; shifted locally by up to {quality.local_shift_px:.1f} px" * (
        quality.local_shift_px > 0
    )
    say(f"It covers {quality.covered_fraction:.0%} of the base{bend}")
    conclude(
        response, f"Aligned: {out / response.aligned_file}", f"Check it: {out / 'chequerboard.png'}"
    )


@click.command()
@click.argument("tiles", type=PATH, nargs=-1, required=True)
@click.option("--keep-tones", is_flag=True, help="Do not even out exposure and vignetting.")
@scale_options("the mosaic")
@out_option("mosaic, or FOLDER-mosaic")
@analysis
def mosaic(client: Client, tiles: tuple[Path, ...], out: Path | None, **options: Any) -> None:
    """Join the overlapping tiles of a reflectogram or a radiograph.

    TILES are pictures or a folder, in any order. Writes mosaic.png or mosaic.tif, layout.png and
    result.json. Register the mosaic to put it in the surface's frame.

    \b
    Example:
      intonaco image mosaic infrared-tiles
    """
    out = out or (out_beside(tiles[0], "mosaic") if tiles[0].is_dir() else Path("mosaic"))
    with progress_line() as progress:
        response = client.image.mosaic(tiles, out, on_progress=progress, **options)
    say(f"Joined {len(response.tiles)} tiles; they meet within {response.seam_error_px:.2f} px")
    say(_size(response.frame))
    conclude(response, f"Mosaic: {out / response.mosaic_file}")


def aligned_within(quality: AlignmentQuality, frame: PictureFrame) -> str:
    if not quality.HasField("error_px"):
        return "Aligned by the points, with an unknown error"
    in_mm = f" ({quality.error_px * frame.pixel_mm:.2g} mm)" * frame.HasField("pixel_mm")
    how = (
        "Aligned within about" if quality.detail_px else "Aligned by the points, which agree within"
    )
    return f"{how} {quality.error_px:.2f} px{in_mm}"


def _size(frame: PictureFrame) -> str:
    size = f"{frame.width_px} x {frame.height_px} pixels"
    if not frame.HasField("pixel_mm"):
        return f"{size}, with no scale"
    across, down = frame.width_px * frame.pixel_mm, frame.height_px * frame.pixel_mm
    return f"{size} of {frame.pixel_mm:.4g} mm: {across:.1f} x {down:.1f} mm"


COMMANDS = [rectify, register, mosaic]
