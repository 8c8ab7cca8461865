"""`intonaco image decradle`."""

from functools import partial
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
    from intonaco.v1.cradle_pb2 import RemoveCradleResponse


@click.command()
@click.argument("radiograph", type=PATH)
@out_option("RADIOGRAPH-decradled")
@click.option(
    "--members", type=PATH, metavar="TABLE", help="Corrected outlines: an edited members.csv."
)
@click.option(
    "--polarity",
    type=click.Choice(["negative", "positive"]),
    help="Wood shows light in a negative, and dark in a positive.  [default: judged]",
)
@click.option("--keep-grain", is_flag=True, help="Leave the members' wood grain in.")
@scale_options("the radiograph")
@analysis
def decradle(
    client: Client, radiograph: Path, out: Path | None, members: Path | None, **options: Any
) -> None:
    """Take a cradle or stretcher bars out of a radiograph.

    RADIOGRAPH is a picture, or a folder of them. Writes cleaned.png or .tif, cradle.tif (what was
    taken out), members.csv, overlay.png, before-after.png and result.json. To correct the
    outlines, edit members.csv and give it back.

    \b
    Examples:
      intonaco image decradle panel.tif
      intonaco image decradle panel.tif --members members.csv --out corrected
    """
    out = out or out_beside(radiograph, "decradled")
    if radiograph.is_dir():
        if members:
            raise InputError(f"{radiograph}: --members belongs to one radiograph, not a folder")
        report_each(radiograph, out, partial(client.image.decradle_folder, **options), _summary)
        return
    with progress_line() as progress:
        response = client.image.decradle(
            radiograph, out, members=members, on_progress=progress, **options
        )
    say(_summary(response))
    if response.members:
        check = f"Check the outlines: {out / 'overlay.png'}"
        conclude(response, check, f"Reconstruction: {out / response.cleaned_file}")
    else:
        conclude(response, f"Copy: {out / response.cleaned_file}")


def _summary(response: RemoveCradleResponse) -> str:
    if not response.members:
        return "No members; the radiograph is unchanged"
    vertical = sum(it.vertical for it in response.members)
    return (
        f"Members taken out: {len(response.members) - vertical} horizontal and {vertical} "
        f"vertical; {response.changed_fraction:.0%} of the pixels changed"
    )


COMMANDS: list[click.Command] = [decradle]
