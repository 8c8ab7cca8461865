"""The options that say how spectra are read. A command passes them on as `**options`."""

from collections.abc import Callable
from pathlib import Path

import click

from intonaco.cli.options import PATH, Decorator, together


def parsed_option(name: str, metavar: str, parse: Callable[[str], object], text: str) -> Decorator:
    def callback(_context: click.Context, _option: click.Parameter, value: str | None) -> object:
        try:
            return None if value is None else parse(value)
        except ValueError:
            raise click.BadParameter(f"{value!r} is not of the form {metavar}") from None

    return click.option(name, metavar=metavar, callback=callback, help=text)


def _wavelengths(text: str) -> Path | tuple[float, float, float]:
    if Path(text).exists() or not text[:1].isdigit() or ":" not in text:
        return Path(text)
    start, end, step = map(float, text.split(":"))
    return start, end, step


def _calibration(text: str) -> tuple[float, float] | dict[float, float]:
    if "=" in text:
        return {float(at): float(kev) for at, kev in (it.split("=") for it in text.split(","))}
    offset_kev, gain_kev = map(float, text.split(","))
    return offset_kev, gain_kev


def _point(text: str) -> tuple[int, int]:
    x, y = map(int, text.split(","))
    return x, y


light_options = together(
    parsed_option(
        "--wavelengths",
        "FILE|START:END:STEP",
        _wavelengths,
        "The bands, if the file does not give them.",
    ),
    click.option(
        "--full-scale",
        type=float,
        metavar="VALUE",
        help="What stands for a reflectance of 1, such as 1, 100 or 65535.",
    ),
    click.option("--white", type=PATH, metavar="FILE", help="The white reference, for raw counts."),
    click.option("--dark", type=PATH, metavar="FILE", help="The dark reference."),
    click.option(
        "--white-reflectance",
        type=float,
        metavar="SHARE",
        help="The white reference's own reflectance.  [default: 1]",
    ),
)
calibration_option = parsed_option(
    "--calibration",
    "OFFSET,GAIN|CHANNEL=KEV,...",
    _calibration,
    "X-ray energies in keV, such as -0.01,0.029 or 219=6.4,363=10.55.",
)
file_options = together(
    click.option(
        "--axis-unit",
        type=click.Choice(["nm", "um", "1/cm", "keV", "eV", "channel"], case_sensitive=False),
        help="The axis's unit, if the file does not give it.",
    ),
    click.option("--dataset", metavar="NAME", help="Which cube of an HDF5 file."),
)
part_options = together(
    parsed_option("--point", "X,Y", _point, "Of a cube, only this pixel; 0,0 is the top left."),
    click.option(
        "--region", type=PATH, metavar="PNG", help="Of a cube, one spectrum for the white pixels."
    ),
)
spectrum_options = together(light_options, file_options, part_options)  # reflectance, Raman, FTIR
xrf_options = together(calibration_option, file_options, part_options)
