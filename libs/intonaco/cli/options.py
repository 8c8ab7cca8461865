"""The options and the progress line that commands share."""

import functools
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from intonaco_io.printing import printable

if TYPE_CHECKING:
    from intonaco.workspace import Progress

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
PATH = click.Path(path_type=Path)


def together(*options: Decorator) -> Decorator:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def out_option(default: str) -> Decorator:
    text = f"The result's folder.  [default: {default}]"
    return click.option("--out", type=PATH, metavar="DIR", help=text)


def out_beside(source: Path, ending: str) -> Path:
    return Path(f"{source.resolve().name if source.is_dir() else source.stem}-{ending}")


def scale_options(view: str) -> Decorator:
    return together(
        click.option("--pixel-mm", type=float, metavar="MM", help="A pixel's side on the surface."),
        click.option(
            "--width-mm", type=float, metavar="MM", help=f"Or the width that {view} shows."
        ),
    )


def with_client(command: Command) -> Command:
    """Add --server, and pass the command a `client`."""

    @click.option(
        "--server",
        metavar="HOST:PORT",
        help="The gateway to use.  [default: $INTONACO_SERVER; its token is $INTONACO_TOKEN]",
    )
    @functools.wraps(command)
    def connected(server: str | None, **parameters: Any) -> None:
        from intonaco.client import Client

        with Client(server) as client:
            command(client=client, **parameters)

    return connected


def with_filing(command: Command) -> Command:
    """Add the options that say where a result belongs on a server."""
    for name, default in (
        ("campaign", "today's date"),
        ("surface", "named after the input"),
        ("artwork", "unfiled"),
    ):
        text = f"With a server: the {name} to file under, created if new.  [default: {default}]"
        command = click.option(f"--{name}", metavar="ID", help=text)(command)
    return command


def analysis(command: Command) -> Command:
    """Add all that a long analysis takes but --out. The command passes them on as `**options`."""
    overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier result in DIR.")
    return with_client(with_filing(overwrite(command)))


@contextmanager
def progress_line() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return

    def show(done_fraction: float, stage: str) -> None:
        click.echo(f"\r\033[K{done_fraction:4.0%} {stage}", nl=False, err=True)

    try:
        yield show
    finally:
        click.echo("\r\033[K", nl=False, err=True)


def say(text: str = "") -> None:
    """Print a line that may hold users' text, without letting it steer the terminal."""
    click.echo(printable(text))


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        first, *hints = note.splitlines()
        lines = textwrap.wrap(first, 94, break_on_hyphens=False) + hints
        say("Note: " + "\n      ".join(lines))


def conclude(response: Any, *lines: str) -> None:
    """The end of a summary: the notes, where to look, and where it was filed."""
    say_notes(response.notes)
    for line in lines:
        say(line)
    if response.record.layer:
        say(f"Filed as {response.record.layer}")
