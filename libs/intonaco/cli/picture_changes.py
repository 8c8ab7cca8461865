"""`intonaco image compare`."""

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
)
from intonaco.cli.registration import aligned_within, points_option

if TYPE_CHECKING:
    from intonaco.client import Client

_MOST_SAID = 5


@click.command()
@click.argument("before", type=PATH)
@click.argument("after", type=PATH)
@points_option
@scale_options("BEFORE")
@out_option("AFTER-changes")
@analysis
def compare(client: Client, before: Path, after: Path, out: Path | None, **options: Any) -> None:
    """Find what changed between two photographs, despite another light and viewpoint.

    AFTER is registered on BEFORE, which is the base. Writes changed.png, uncertain.png,
    compared.png, changes.csv, aligned.png or .tif, before-after.png and result.json.

    \b
    Example:
      intonaco image compare 2024-base/base.tif 2027.jpg
    """
    out = out or out_beside(after, "changes")
    with progress_line() as progress:
        response = client.image.compare(before, after, out, on_progress=progress, **options)

    def area(count_px: int) -> str:
        pixel_mm = response.frame.pixel_mm
        return f"{count_px * pixel_mm**2:,.1f} mm²" if pixel_mm else f"{count_px:,} px"

    say(aligned_within(response.quality, response.frame))
    say(f"Compared {area(response.compared_px)}")
    say(f"Changed: {area(response.changed_px)}, in {response.change_count:,} places")
    for it in response.changes[:_MOST_SAID]:
        tone = "lighter" if it.lightness_change > 0 else "darker"
        place = f"{it.centre.x_px:.0f}, {it.centre.y_px:.0f} px"
        say(f"  {it.id:<3}{area(it.area_px)} at {place}, {tone}")
    say(f"Uncertain, since it may be light: {area(response.uncertain_px)}")
    conclude(response, f"Before and after: {out / 'before-after.png'}")


COMMANDS = [compare]
