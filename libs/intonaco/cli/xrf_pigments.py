"""`intonaco xrf identify` and `intonaco xrf train`."""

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
from intonaco.cli.spectral_options import calibration_option, light_options, xrf_options

if TYPE_CHECKING:
    from intonaco.client import Client
    from intonaco.v1.xrf_pb2 import XrfPigment, XrfSpot

_MOST_SHOWN = 10
_anode_option = click.option(
    "--anode",
    metavar="ELEMENT",
    help="The tube's anode, such as Rh.  [default: from the file or the spectrum]",
)


@click.command()
@click.argument("spectra", type=PATH, metavar="FILE")
@out_option("FILE-pigments")
@click.option("--model", type=PATH, metavar="FILE", help="A model from `intonaco xrf train`.")
@click.option(
    "--method",
    type=click.Choice(["cnn", "rules"]),
    help="A network, or a table of key elements.  [default: cnn]",
)
@_anode_option
@xrf_options
@click.option(
    "--reflectance",
    type=PATH,
    metavar="FILE",
    help="Reflectance of the same spots, under the same names. The next five options are its.",
)
@light_options
@analysis
def identify(client: Client, spectra: Path, out: Path | None, **options: Any) -> None:
    """Find the elements in XRF spectra, and the pigments that they allow.

    FILE is a spectrum, a table or a folder of them, or a cube with --point or --region. Writes
    elements.csv, matches.csv, a plot of each fit and result.json.

    \b
    Examples:
      intonaco xrf identify robe.mca
      intonaco xrf identify scan.h5 --region hands.png
      intonaco xrf identify spots/ --reflectance fors.csv
    """
    out = out or out_beside(spectra, "pigments")
    with progress_line() as progress:
        response = client.xrf.identify(spectra, out, on_progress=progress, **options)
    for spot in response.spots[:_MOST_SHOWN]:
        _say_spot(spot)
    if len(response.spots) > _MOST_SHOWN:
        say(f"… and {len(response.spots) - _MOST_SHOWN} more")
    say_notes(response.notes)
    say(f"Pigments, with cautions: {out / 'matches.csv'}")
    if response.record.layer:
        say(f"Filed as {response.record.layer}")


def _say_spot(spot: XrfSpot) -> None:
    from intonaco.v1.xrf_pb2 import XRF_VERDICT_MATCH, XRF_VERDICT_POSSIBLE

    elements = sorted(spot.elements, key=lambda it: -it.net_counts)
    say(f"{spot.spectrum}: {' '.join(it.element for it in elements) or 'no elements found'}")
    groups: dict[tuple[str, int], list[XrfPigment]] = {}
    for it in spot.pigments:
        groups.setdefault((it.group, it.verdict), []).append(it)
    lines = []
    for (_, verdict), members in groups.items():
        first, names = members[0], [it.pigment for it in members]
        text = f"{', '.join(names[:-1])} or {names[-1]}" if len(names) > 1 else names[0]
        if verdict == XRF_VERDICT_POSSIBLE:
            text = f"possibly {text}"
        elif verdict != XRF_VERDICT_MATCH and len(names) > 1:
            text += " (XRF cannot tell which)"
        settled = sum(it.group == first.group for it in spot.pigments) > len(members)
        score = first.score if settled else first.group_score
        keys = min((it.elements for it in members), key=len)
        lines.append((score, f"{' '.join(keys) or '-':<6} {text}"))
    for score, text in sorted(lines, key=lambda line: -line[0]):
        say(f"  {score:.2f}  {text}")
    if not lines:
        say("  unknown: no pigment that XRF can name")
    if spot.unexplained_elements:
        say(f"  Strong, but not accounted for: {', '.join(spot.unexplained_elements)}")
    if spot.HasField("surface"):
        say(f"  Likeliest at the surface: {spot.surface.pigment} ({spot.surface.score:.2f})")
    if spot.surface.disagreement:
        say(f"  They disagree: {spot.surface.disagreement}")


@click.command()
@click.argument("spectra", type=PATH, metavar="FILE")
@click.option(
    "--labels",
    type=PATH,
    metavar="TABLE",
    required=True,
    help="The columns spectrum and pigment, and sample if spectra share one.",
)
@out_option("FILE-model")
@click.option("--model", type=PATH, metavar="FILE", help="An earlier model to go on from.")
@click.option(
    "--steps", type=click.IntRange(1, 20_000), metavar="N", help="Of training.  [default: 150]"
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="Seeds the training."
)
@_anode_option
@calibration_option
@analysis
def train(client: Client, spectra: Path, out: Path | None, **options: Any) -> None:
    """Tune the network that names pigments on your own spectra. Needs torch.

    FILE is a table or a folder of XRF spectra. A label lists a spectrum's pigments, such as
    "azurite + lead white", and may bring new names. Writes model.safetensors, for
    `intonaco xrf identify --model`.

    \b
    Example:
      intonaco xrf train mock-ups/ --labels recipes.xlsx --out lab
    """
    out = out or out_beside(spectra, "model")
    with progress_line() as progress:
        response = client.xrf.train(spectra, out, on_progress=progress, **options)
    say(f"Learnt {len(response.pigments)} pigments from {response.spectrum_count} spectra")
    if response.held_out_count:
        before, after = response.before, response.after
        say(
            f"On {response.held_out_count} held out: right first {after.right_first_fraction:.0%} "
            f"(before, {before.right_first_fraction:.0%}); F1 {after.f1:.2f} ({before.f1:.2f})"
        )
    say_notes(response.notes)
    say(f"Model: {out / 'model.safetensors'}")
    if response.record.layer:
        say(f"Filed as {response.record.layer}")


COMMANDS: list[click.Command] = [identify, train]
