"""`intonaco spectra` and `intonaco xrf`."""

import click

from intonaco.cli import element_maps, pigments, recolouring, showing, unmixing, xrf_pigments


@click.group(commands=[*showing.COMMANDS, *pigments.COMMANDS, *unmixing.COMMANDS])
def spectra() -> None:
    """Which pigments, how much, and where, from spectra and cubes."""


@click.group(commands=[*xrf_pigments.COMMANDS, *element_maps.COMMANDS, *recolouring.COMMANDS])
def xrf() -> None:
    """Elements and pigments, from X-ray fluorescence."""
