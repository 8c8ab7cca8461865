"""`intonaco spectra unmix` and `intonaco spectra palette`."""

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
from intonaco.cli.spectral_options import file_options, light_options, spectrum_options

if TYPE_CHECKING:
    from intonaco.client import Client
    from intonaco.v1.unmixing_pb2 import PaintRecipe, UnmixedCube, UnmixSpectraResponse

_MOST_SAID = 20
_specular = click.option(
    "--specular",
    type=click.Choice(["included", "excluded"]),
    help="Whether the instrument saw the gloss.  [default: judged from the spectra]",
)


@click.command()
@click.argument("file", type=PATH)
@click.option("--palette", metavar="NAME|FILE", help="revigo, or what `spectra palette` wrote.")
@out_option("FILE-unmixed")
@click.option(
    "--method",
    type=click.Choice(["kubelka-munk", "linear", "autoencoder"]),
    help="The autoencoder is for cubes, and needs torch.  [default: kubelka-munk]",
)
@click.option(
    "--paint", "paints", multiple=True, metavar="NAME", help="Only this paint; give it for each."
)
@click.option("--most-paints", type=click.IntRange(1, 4), help="In one recipe.  [default: 4]")
@click.option(
    "--learn-paints",
    type=click.IntRange(2, 12),
    help="With the autoencoder and no palette: how many paints the cube has.",
)
@click.option(
    "--ground",
    metavar="GROUND",
    help="Under the paint: white, black, opaque, a reflectance, or a spectrum's name.  "
    "[default: inferred]",
)
@click.option(
    "--thickness",
    type=float,
    metavar="TIMES",
    help="Beside the palette's paint-outs; 1 is 100 µm for revigo.  [default: inferred]",
)
@_specular
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For a cube's sample.")
@spectrum_options
@analysis
def unmix(client: Client, file: Path, out: Path | None, **options: Any) -> None:
    """Say how much of each of a palette's paints there is.

    FILE holds reflectance spectra, or a cube. Spectra named X_ow and X_ob are one drawdown over
    white and over black, and are unmixed together. Writes fractions.csv and result.json, with
    recipes.csv, residuals.csv and fits.png for spectra, or a map of each paint for a cube.

    \b
    Examples:
      intonaco spectra unmix spots.csv --palette revigo
      intonaco spectra unmix scan.hdr --palette studio-palette --ground white
      intonaco spectra unmix scan.hdr --method autoencoder --learn-paints 5
    """
    out = out or out_beside(file, "unmixed")
    with progress_line() as progress:
        response = client.spectra.unmix(file, out, on_progress=progress, **options)
    if response.HasField("cube"):
        _say_cube(response.cube)
    else:
        _say_spectra(response)
    say_notes(response.notes)
    say(f"Fractions: {out / ('fractions.png' if response.HasField('cube') else 'fractions.csv')}")
    if response.record.layer:
        say(f"Filed as {response.record.layer}")


@click.command()
@click.argument("file", type=PATH)
@click.option(
    "--recipes", type=PATH, required=True, metavar="TABLE", help="What each was mixed from."
)
@out_option("FILE-palette")
@click.option(
    "--ground",
    type=click.Choice(["opaque", "white", "black"]),
    help="Under paint-outs whose names do not say.  [default: opaque]",
)
@_specular
@light_options
@file_options
@analysis
def palette(client: Client, file: Path, out: Path | None, **options: Any) -> None:
    """Fit a palette to your own paint-outs, for `spectra unmix`.

    FILE holds their reflectance spectra, named as in the recipes; X_ow and X_ob are X over white
    and over black. The recipes have a `name` column and one for each paint, in any one unit.
    Writes palette.safetensors, palette.png, constants.csv, held-out.csv and result.json.

    \b
    Example:
      intonaco spectra palette paint-outs.csv --recipes recipes.csv --out studio-palette
    """
    out = out or out_beside(file, "palette")
    with progress_line() as progress:
        response = client.spectra.fit_palette(file, out, on_progress=progress, **options)
    say(f"Fitted {len(response.paints)} paints to {response.paint_out_count} paint-outs")
    if response.held_out_count:
        say(
            f"On {response.held_out_count} mixtures left out: fractions are off by "
            f"{response.held_out_fraction_error:.3f}, reflectance by {response.held_out_rms:.3f}"
        )
    say_notes(response.notes)
    say(f"Palette: {out / 'palette.safetensors'}")
    if response.record.layer:
        say(f"Filed as {response.record.layer}")


def _say_spectra(response: UnmixSpectraResponse) -> None:
    from intonaco.v1.unmixing_pb2 import RECIPE_VERDICT_UNEXPLAINED

    said: set[str] = set()
    unexplained = [it.name for it in response.spectra if it.verdict == RECIPE_VERDICT_UNEXPLAINED]
    for it in response.spectra[:_MOST_SAID]:
        if it.paired_with in said:
            continue
        said.add(it.name)
        name = " and ".join(filter(None, [it.name, it.paired_with]))
        lead = "the palette cannot explain it. Nearest: " if it.name in unexplained else ""
        say(f"{name}: {lead}{_in_words(it.recipe)}")
        for other in it.alternatives:
            say(f"  or {_in_words(other)}")
    if len(response.spectra) > _MOST_SAID:
        ambiguous = sum(bool(it.alternatives) for it in response.spectra)
        say(
            f"... see recipes.csv. Of {len(response.spectra)} spectra, {len(unexplained)} are "
            f"unexplained, and another recipe fits {ambiguous}"
        )


def _in_words(recipe: PaintRecipe) -> str:
    words = ", ".join(f"{it.paint} {it.fraction:.1%}" for it in recipe.shares)
    return words + (f" (p = {recipe.probability:.2f})" if recipe.HasField("probability") else "")


def _say_cube(cube: UnmixedCube) -> None:
    say(
        f"{cube.width_px} x {cube.height_px} pixels: {cube.unexplained_fraction:.0%} are "
        f"unexplained, and another recipe fits {cube.ambiguous_fraction:.0%}"
    )
    for it in cube.maps:
        say(f"{it.mean_fraction:7.1%}  {it.paint}")


COMMANDS: list[click.Command] = [unmix, palette]
