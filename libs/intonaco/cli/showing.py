"""`intonaco spectra show` and `intonaco spectra explore`."""

from collections import Counter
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
from intonaco.cli.spectral_options import (
    calibration_option,
    file_options,
    light_options,
    parsed_option,
    part_options,
)

if TYPE_CHECKING:
    from intonaco.client import Client
    from intonaco.v1.spectra_pb2 import SpectralRange

_MOST_LINES = 6


@click.command()
@click.argument("file", type=PATH)
@out_option("FILE-spectra")
@light_options
@calibration_option
@file_options
@part_options
@analysis
def show(client: Client, file: Path, out: Path | None, **options: Any) -> None:
    """Turn an instrument's files into one table and a plot.

    FILE is a table, an Ocean, Avantes or ASD export, JCAMP-DX, SPC, OPUS, RRUFF, MCA, SPX or PDZ,
    or a folder of these. A cube (ENVI, TIFF, HDF5, or a folder with a picture for each band) gives
    its mean spectrum. Writes spectra.csv, spectra.png and result.json.

    \b
    Examples:
      intonaco spectra show fors/
      intonaco spectra show spot.mca --calibration 219=6.40,363=10.55
      intonaco spectra show scan.hdr --white white.hdr --dark dark.hdr --point 120,80
    """
    out = out or out_beside(file, "spectra")
    with progress_line() as progress:
        response = client.spectra.show(file, out, on_progress=progress, **options)
    count = response.spectrum_count
    if response.width_px:
        say(f"The mean spectrum of {response.width_px} x {response.height_px} pixels")
    else:
        say(f"1 spectrum: {response.spectra[0].name}" if count == 1 else f"{count:,} spectra")
    ranges = Counter(_in_words(spectrum.range) for spectrum in response.spectra)
    for words, alike in ranges.most_common(_MOST_LINES):
        say(f"  {alike} of {words}" if len(ranges) > 1 else f"  {words}")
    if len(ranges) > _MOST_LINES:
        say(f"  and {len(ranges) - _MOST_LINES} other axes")
    say_notes(response.notes)
    say(f"Table: {out / 'spectra.csv'}")
    if response.record.layer:
        say(f"Filed as {response.record.layer}")


def _three_bands(text: str) -> tuple[float, float, float]:
    red, green, blue = map(float, text.split(","))
    return red, green, blue


@click.command()
@click.argument("cube", type=PATH)
@out_option("CUBE-explored")
@parsed_option(
    "--bands",
    "RED,GREEN,BLUE",
    _three_bands,
    "False colour from these wavelengths or energies.  [default: infrared, red, green]",
)
@click.option(
    "--components",
    type=click.IntRange(1, 24),
    metavar="N",
    help="How many principal components to map.  [default: 6]",
)
@click.option(
    "--endmembers",
    type=click.IntRange(1, 24),
    metavar="N",
    help="The most endmembers to find.  [default: 8]",
)
@light_options
@calibration_option
@file_options
@analysis
def explore(client: Client, cube: Path, out: Path | None, **options: Any) -> None:
    """Look at a cube: colour, false colour, principal components and endmembers.

    CUBE is either file of an ENVI cube, a TIFF stack, an HDF5 file, or a folder with a picture for
    each band. Writes true-colour.png, false-colour.png, components.png, a TIFF of each component,
    loadings.csv, endmembers.csv, endmembers.png and result.json.

    \b
    Examples:
      intonaco spectra explore scan.hdr
      intonaco spectra explore bands/ --wavelengths 400:1000:50 --full-scale 65535
      intonaco spectra explore xrf.h5 --bands 9.99,6.40,8.05
    """
    out = out or out_beside(cube, "explored")
    with progress_line() as progress:
        response = client.spectra.explore(cube, out, on_progress=progress, **options)
    say(f"{response.width_px} x {response.height_px} pixels of {_in_words(response.range)}")
    say(f"False colour: {response.false_colour}")
    say(f"Variance by component: {', '.join(f'{it:.1%}' for it in response.variance_fractions)}")
    places = "  ".join(f"{it.point.x_px},{it.point.y_px}" for it in response.endmembers)
    say(f"Endmembers at: {places}")
    say_notes(response.notes)
    say(f"Pictures and tables: {out}")
    if response.record.layer:
        say(f"Filed as {response.record.layer}")


def _in_words(it: SpectralRange) -> str:
    unit = "with no calibration" if it.axis_unit == "channel" else it.axis_unit
    return f"{it.quantity}, {it.points:,} points from {it.first:.6g} to {it.last:.6g} {unit}"


COMMANDS: list[click.Command] = [show, explore]
