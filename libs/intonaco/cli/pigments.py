"""`intonaco spectra identify`."""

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
from intonaco.cli.spectral_options import spectrum_options

if TYPE_CHECKING:
    from intonaco.client import Client
    from intonaco.v1.pigments_pb2 import PigmentFinding

_MOST_LINES = 30


@click.command()
@click.argument("file", type=PATH)
@out_option("FILE-pigments")
@click.option(
    "--library",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="Your own spectra, named after their materials: a file or a folder. May be repeated.",
)
@click.option(
    "--painted",
    type=click.IntRange(-50_000, 3000),
    metavar="YEAR",
    help="When it was painted. Later pigments then need stronger evidence.",
)
@click.option(
    "--candidates", type=click.IntRange(3, 50), metavar="N", help="For each spectrum.  [default: 5]"
)
@spectrum_options
@analysis
def identify(client: Client, file: Path, out: Path | None, **options: Any) -> None:
    """Name the pigment of each spectrum, or map a cube's pigments.

    FILE is whatever `spectra show` reads. Reflectance is compared with the built-in families and
    your libraries; Raman and infrared spectra with your libraries alone. Writes matches.csv and
    matches.png, or for a cube pigments.png, pigments.tif and confidence.tif.

    \b
    Examples:
      intonaco spectra identify fors.csv --painted 1480
      intonaco spectra identify scan.hdr
      intonaco spectra identify spot.spc --library raman-references/
    """
    out = out or out_beside(file, "pigments")
    with progress_line() as progress:
        response = client.spectra.identify(file, out, on_progress=progress, **options)
    if response.width_px:
        say(f"{response.width_px} x {response.height_px} pixels")
        for area in [it for it in response.areas if it.matched_fraction >= 5e-4][:_MOST_LINES]:
            say(f"  {area.matched_fraction:6.1%}  {area.pigment}")
        say(f"  {response.unknown_fraction:6.1%}  unknown")
    else:
        say(f"Matched: {response.match_count:,} of {response.spectrum_count:,}")
        shown = response.findings[:_MOST_LINES]
        width = min(32, max(len(it.spectrum) for it in shown))
        for finding in shown:
            say(f"  {finding.spectrum[:width]:<{width}}  {_in_words(finding)}")
        if response.spectrum_count > len(shown):
            say(f"  and {response.spectrum_count - len(shown):,} more")
    say_notes(response.notes)
    say(f"Map: {out / 'pigments.png'}" if response.width_px else f"Table: {out / 'matches.csv'}")
    if response.record.layer:
        say(f"Filed as {response.record.layer}")


def _in_words(finding: PigmentFinding) -> str:
    likely = [f"{it.pigment} {it.confidence:.2f}" for it in finding.candidates[:3]]
    also = f", with {finding.also}" if finding.also else ""
    if finding.is_match:
        return likely[0] + also
    likely = likely[: sum(it.confidence >= 0.1 for it in finding.candidates)]
    return f"unknown{also}: {finding.doubt}" + f" ({', '.join(likely)})" * bool(likely)


COMMANDS: list[click.Command] = [identify]
