"""`intonaco xrf recolour`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from intonaco.cli.options import (
    PATH,
    analysis,
    out_beside,
    out_option,
    progress_line,
    say,
    say_notes,
)
from intonaco.cli.spectral_options import calibration_option, file_options

if TYPE_CHECKING:
    from intonaco.client import Client


@click.command()
@click.argument("cube", type=PATH)
@out_option("CUBE-recoloured")
@calibration_option
@file_options
@analysis
def recolour(client: Client, cube: Path, out: Path | None, **options: Any) -> None:
    """Guess a painting's colours from its MA-XRF cube: a hypothesis.

    CUBE is HDF5, ENVI or a TIFF stack. Writes recoloured.png, the error to expect in doubt.tif
    and doubt.png, and result.json.

    \b
    Example:
      intonaco xrf recolour scan.h5
    """
    out = out or out_beside(cube, "recoloured")
    with progress_line() as progress:
        response = client.xrf.recolour(cube, out, on_progress=progress, **options)
    say(f"{response.width_px} x {response.height_px} pixels, with {' '.join(response.elements)}")
    say(f"Expected error: {response.expected_error_cie94:.0f} CIE94 units or more")
    say_notes(response.notes)
    say(f"Hypothesis: {out / 'recoloured.png'}")
    if response.record.layer:
        say(f"Filed as {response.record.layer}")


COMMANDS: list[click.Command] = [recolour]
