"""`intonaco xrf maps`."""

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
@out_option("CUBE-elements")
@click.option(
    "--elements",
    metavar="SYMBOLS",
    multiple=True,
    help="Map these, such as Fe,Cu,Hg.  [default: all that the cube shows]",
)
@click.option(
    "--anode",
    metavar="ELEMENT",
    help="The tube's anode, such as Rh.  [default: from the file or the spectrum]",
)
@calibration_option
@file_options
@analysis
def maps(client: Client, cube: Path, out: Path | None, **options: Any) -> None:
    """Map the elements of an MA-XRF cube.

    CUBE is HDF5, ENVI or a TIFF stack. Writes a float TIFF of net counts for each element's
    lines, such as Pb-L.tif; maps.png; the fit of the sum in fit.png and fit.csv; and result.json.

    \b
    Examples:
      intonaco xrf maps scan.h5
      intonaco xrf maps scan.hdr --calibration -0.96,0.01 --elements S,Hg,Pb
    """
    out = out or out_beside(cube, "elements")
    with progress_line() as progress:
        response = client.xrf.maps(cube, out, on_progress=progress, **options)
    say(
        f"{response.width_px} x {response.height_px} pixels; resolution "
        f"{1000 * response.resolution_kev:.0f} eV; anode {response.anode or 'not known'}"
    )
    say(f"  {'lines':<6}{'mean counts':>12}{'noise':>9}")
    for it in response.maps:
        remark = "  in a few spots" if it.local else "" if it.significance else "  not found"
        say(f"  {f'{it.element}-{it.lines}':<6}{it.mean_counts:>12g}{it.noise_counts:>9g}{remark}")
    say_notes(response.notes)
    say(f"Maps: {out / 'maps.png'}")
    if response.record.layer:
        say(f"Filed as {response.record.layer}")


COMMANDS: list[click.Command] = [maps]
