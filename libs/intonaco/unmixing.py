"""The client's calls that unmix paint and fit palettes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Unpack, get_args

from intonaco.analyses import Runner
from intonaco.inputs import Inputs, StrPath
from intonaco.spectral_inputs import SERVICE, SpectralOptions, spectral_input, split
from intonaco.v1 import unmixing_pb2 as pb
from intonaco_io.errors import InputError

Method = Literal["kubelka-munk", "linear", "autoencoder"]
Specular = Literal["included", "excluded"]
PALETTE_FILE = "palette.safetensors"


class Unmixing:
    _runner: Runner

    def unmix(
        self,
        spectra: StrPath,
        out: StrPath,
        *,
        palette: StrPath | None = None,
        method: Method | None = None,
        paints: Sequence[str] = (),
        most_paints: int | None = None,
        learn_paints: int | None = None,
        ground: str | float | None = None,
        thickness: float | None = None,
        specular: Specular | None = None,
        seed: int = 0,
        **options: Unpack[SpectralOptions],
    ) -> pb.UnmixSpectraResponse:
        """Say how much of each paint there is, and write fractions.csv and more to `out`.

        `palette` is a built-in name, a palette's file, or the folder that `fit_palette` wrote.
        The other parameters are those of `intonaco spectra unmix`.
        """
        reading, run_options = split(options)
        if palette is not None and learn_paints is not None:
            raise InputError("give --palette or --learn-paints, not both")

        def request(inputs: Inputs) -> pb.UnmixSpectraRequest:
            file = None if palette is None else _palette_file(palette)
            return pb.UnmixSpectraRequest(
                input=spectral_input(spectra, inputs, reading),
                palette=None if palette is None or file else str(palette),
                palette_file=inputs.add_optional(file),
                learnt_paint_count=learn_paints,
                method=f"UNMIXING_METHOD_{_chosen(method, Method)}",
                paints=paints,
                most_paints=most_paints,
                ground=None if ground is None else str(ground),
                thickness=thickness,
                specular=f"SPECULAR_{_chosen(specular, Specular)}",
                seed=seed,
            )

        response: pb.UnmixSpectraResponse = self._runner.run(
            f"{SERVICE}.UnmixSpectra", request, out, **run_options
        )
        return response

    def fit_palette(
        self,
        spectra: StrPath,
        out: StrPath,
        *,
        recipes: StrPath,
        ground: Literal["white", "black", "opaque"] | None = None,
        specular: Specular | None = None,
        **options: Unpack[SpectralOptions],
    ) -> pb.FitPaletteResponse:
        """Fit a palette to paint-outs, and write palette.safetensors and more to `out`."""
        reading, run_options = split(options)

        def request(inputs: Inputs) -> pb.FitPaletteRequest:
            return pb.FitPaletteRequest(
                input=spectral_input(spectra, inputs, reading),
                recipes=inputs.add(recipes),
                ground=ground,
                specular=f"SPECULAR_{_chosen(specular, Specular)}",
            )

        response: pb.FitPaletteResponse = self._runner.run(
            f"{SERVICE}.FitPalette", request, out, **run_options
        )
        return response


def _palette_file(palette: StrPath) -> Path | None:
    """None for a bare word that names no palette here, which is then a built-in one."""
    path = Path(palette)
    if (path / PALETTE_FILE).is_file():
        return path / PALETTE_FILE
    return None if isinstance(palette, str) and palette.isalnum() else path


def _chosen(word: str | None, words: object) -> str:
    if word not in (None, *get_args(words)):
        raise InputError(f"there is no {word!r}; choose from {', '.join(get_args(words))}")
    return (word or "unspecified").upper().replace("-", "_")
