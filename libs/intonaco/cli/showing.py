"""To be written."""

import click

COMMANDS: list[click.Command] = []
