"""`intonaco image underdrawing` and `intonaco image false-colour`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from intonaco.cli.options import (
    PATH,
    analysis,
    conclude,
    out_beside,
    out_option,
    progress_line,
    say,
    scale_options,
    together,
)

if TYPE_CHECKING:
    from intonaco.client import Client

_COUNT = click.IntRange(1, 10_000)
_light_options = together(
    click.argument("painting", type=PATH),
    click.option(
        "--infrared",
        type=PATH,
        metavar="FILE",
        help="A reflectogram or an infrared cube, aligned with PAINTING.",
    ),
    click.option(
        "--visible-bands",
        type=_COUNT,
        metavar="N",
        help="For a cube with no wavelengths: its first N bands lie below 700 nm.",
    ),
)


@click.command()
@_light_options
@out_option("PAINTING-underdrawing")
@click.option(
    "--method",
    type=click.Choice(["cnn", "linear"]),
    help="A network trained on this painting, or linear regression.  [default: cnn]",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Seeds the network's training."
)
@scale_options("PAINTING")
@analysis
def underdrawing(client: Client, painting: Path, out: Path | None, **options: Any) -> None:
    """Show what the infrared sees and the visible paint does not explain.

    PAINTING is a photograph, with its reflectogram as --infrared, or a cube: ENVI, a TIFF of
    bands, a folder with a picture for each band, .npy or .npz. Writes underdrawing and
    unexplained (.png or .tif), lines.png, unseen.png, overview.png and result.json.

    \b
    Examples:
      intonaco image underdrawing photograph.tif --infrared aligned.tif
      intonaco image underdrawing scan.hdr
      intonaco image underdrawing cube.npz --visible-bands 12
    """
    from intonaco.v1 import infrared_pb2 as pb

    out = out or out_beside(painting, "underdrawing")
    with progress_line() as progress:
        response = client.image.underdrawing(painting, out, on_progress=progress, **options)
    finding = {
        pb.HIDDEN_LINES_FOUND: "Hidden lines found",
        pb.HIDDEN_LINES_UNCERTAIN: "Uncertain whether there are hidden lines",
        pb.HIDDEN_LINES_NONE_SEEN: "No hidden lines stand out",
    }[response.lines]
    say(
        f"{finding}: {response.times_chance:.1f} times what chance gives; "
        f"{response.line_fraction:.1%} of the surface is marked"
    )
    say(f"The visible paint explains {response.explained_fraction:.0%} of the infrared")
    say(f"A drawing could not show under {response.unseen_fraction:.0%} of the paint")
    conclude(
        response,
        f"Overview: {out / 'overview.png'}",
        f"Underdrawing: {out / response.underdrawing_file}",
    )


@click.command()
@_light_options
@click.option(
    "--infrared-nm",
    type=float,
    metavar="NM",
    help="Of a cube, the band to show as red.  [default: the mean from 760 to 1000 nm]",
)
@click.option("--infrared-band", type=_COUNT, metavar="N", help="Or that band's number, from 1.")
@out_option("PAINTING-false-colour")
@scale_options("PAINTING")
@analysis
def false_colour(client: Client, painting: Path, out: Path | None, **options: Any) -> None:
    """Show infrared, red and green as red, green and blue.

    Paints that look alike often differ here: ultramarine turns red, and azurite stays dark blue.
    PAINTING is as for `intonaco image underdrawing`. Writes false-colour.png or .tif, of 16 bits,
    and result.json.

    \b
    Examples:
      intonaco image false-colour photograph.tif --infrared aligned.tif
      intonaco image false-colour scan.hdr --infrared-nm 950
    """
    out = out or out_beside(painting, "false-colour")
    with progress_line() as progress:
        response = client.image.false_colour(painting, out, on_progress=progress, **options)
    conclude(response, f"False colour: {out / response.false_colour_file}")


COMMANDS: list[click.Command] = [underdrawing, false_colour]
