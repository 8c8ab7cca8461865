"""`intonaco image`."""

import click

from intonaco.cli import cradles, infrared, picture_changes, registration, xray_separation

_PARTS = cradles, infrared, picture_changes, registration, xray_separation


@click.group(commands=[command for part in _PARTS for command in part.COMMANDS])
def image() -> None:
    """Put pictures in one frame, and see under the paint."""
