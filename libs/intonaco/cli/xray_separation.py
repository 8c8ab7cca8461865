"""`intonaco image separate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from intonaco.cli.options import (
    PATH,
    Decorator,
    analysis,
    conclude,
    out_beside,
    out_option,
    progress_line,
    say,
    scale_options,
)

if TYPE_CHECKING:
    from intonaco.client import Client


def _flip_option(side: str) -> Decorator:
    return click.option(
        f"--{side}-flip",
        type=click.Choice(["none", "left-right", "top-bottom", "both"]),
        help=f"What lays the {side}'s photograph over XRAY.  [default: found]",
    )


@click.command()
@click.argument("xray", type=PATH)
@click.option(
    "--front", type=PATH, metavar="PHOTO", required=True, help="A photograph, aligned with XRAY."
)
@click.option("--back", type=PATH, metavar="PHOTO", help="One of the other side, mirrored or not.")
@out_option("XRAY-separated")
@_flip_option("front")
@_flip_option("back")
@click.option(
    "--method",
    type=click.Choice(["density", "paper"]),
    help="Density from colour and thickness, or Pu et al.'s network, which needs torch.  "
    "[default: density]",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Seeds the learning.")
@scale_options("XRAY")
@analysis
def separate(client: Client, xray: Path, out: Path | None, **options: Any) -> None:
    """Split a mixed radiograph into two that add up to it.

    For a panel that is painted on both sides, or a painting over a concealed design. It learns
    from this painting alone. Writes front.png or .tif; back, or without --back, hidden;
    separation.png and result.json.

    \b
    Examples:
      intonaco image separate wing.tif --front inside.tif --back outside.tif
      intonaco image separate portrait-xray.tif --front portrait.jpg
    """
    out = out or out_beside(xray, "separated")
    with progress_line() as progress:
        response = client.image.separate(xray, out, on_progress=progress, **options)
    for part in response.parts:
        if part.photograph.used:
            explained = part.photograph.explained_fraction
            basis = f"its photograph explains {explained:.0%} of the detail, held out"
        else:
            basis = "what the photograph of the other side does not explain"
        say(f"{part.name.capitalize()}: {out / part.file} ({basis})")
    conclude(response)


COMMANDS: list[click.Command] = [separate]
