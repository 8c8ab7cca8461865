"""The `intonaco` command. Commands import what they need when they run, so that help is quick."""

import gc
import os
from typing import Any

import click

from intonaco.cli import damage, imaging, mesh, probe, record, restore, spectra, taps
from intonaco.version import __version__
from intonaco_io.errors import IntonacoError


class _Explained(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except IntonacoError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error


@click.group(
    cls=_Explained,
    commands=[
        taps.taps,
        probe.probe,
        damage.damage,
        imaging.image,
        restore.restore,
        spectra.spectra,
        spectra.xrf,
        *mesh.COMMANDS,
        *record.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="intonaco %(version)s")
def main() -> None:
    """A measured, traceable condition record for paintings and wall paintings.

    \b
    Try it on a simulated wall:
      intonaco taps simulate --out wall
      intonaco taps map wall --out wall-map
    """
    # The matrices here are small: a second thread mostly spins, and takes longer to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    gc.set_threshold(50_000)  # imports and big folders make many objects, and little garbage
