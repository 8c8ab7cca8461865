"""The part of UnmixSpectra that maps a cube."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from intonaco.v1 import unmixing_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_io.arrays import Floats
from intonaco_io.extras import needing
from intonaco_spectral.handlers import unmixing_choices as choices
from intonaco_spectral.mixing import layers
from intonaco_spectral.mixing.drawdowns import Drawdown, grounds_of
from intonaco_spectral.mixing.judging import lacks_gloss
from intonaco_spectral.mixing.linear import LinearMixer
from intonaco_spectral.mixing.maps import Sampled, write_maps
from intonaco_spectral.mixing.palette import Palette, bands_for
from intonaco_spectral.mixing.pixels import PixelMixer, Unmixed
from intonaco_spectral.mixing.recipes import Known, prepared, settings_for
from intonaco_spectral.mixing.trials import Mixer
from intonaco_spectral.spectra import Scan

_DARK_SHARES = 0.01, 0.03, 0.06, 0.12, 0.25, 0.5  # where the pixels that tell the geometry rank

Method = tuple[list[str], Callable[[Floats], Unmixed]]


def unmix_cube(
    request: pb.UnmixSpectraRequest,
    scan: Scan,
    palette: Palette | None,
    response: pb.UnmixSpectraResponse,
    workspace: Workspace,
) -> None:
    nm = palette.nm if palette else bands_for(scan.axis, request.learnt_paint_count)
    ground, bare, _ = choices.ground_of(request.ground, [], nm)
    if request.method == pb.UNMIXING_METHOD_AUTOENCODER and ground == "unknown":
        ground = "white"  # its decoder has one ground, and thick paint hides that
    workspace.report(0.02, "sampling the cube")
    sampled = Sampled(scan, nm, request.seed)
    choices.check_bands(sampled.bands, nm, f"{scan.name}:")
    by_darkness = np.argsort(sampled.sample.min(axis=1))
    dark = np.full((len(_DARK_SHARES), len(nm)), np.nan)
    ranks = [int(share * len(by_darkness)) for share in _DARK_SHARES]
    dark[:, sampled.bands] = sampled.sample[by_darkness[ranks]]
    witnesses = [Drawdown.alone("", pixel).on(ground, bare) for pixel in dark]
    if palette is None:
        paints, unmix = _learning_paints(request, sampled, nm, witnesses, response, workspace)
    else:
        known = choices.known_of(request, witnesses, palette, response)
        mixer, palette, _ = prepared(witnesses[0], palette, known)
        paints, unmix = _method(
            request, sampled, replace(mixer, noise=sampled.noise), palette, known, workspace
        )

    mapped = write_maps(
        sampled, paints, unmix, workspace.write, workspace.stage(0.3, 0.97, "unmixing")
    )
    if request.method != pb.UNMIXING_METHOD_LINEAR and palette and not request.paints:
        response.notes.append(
            "The maps use the fewest paints that explain the cube, so one stands for all that "
            "look like it. With --point or --region, the other recipes that fit are listed."
        )
    cube = response.cube
    cube.width_px, cube.height_px = scan.width, scan.height
    cube.unexplained_fraction = round(mapped.unexplained, 4)
    cube.ambiguous_fraction = round(mapped.ambiguous, 4)
    cube.residual_rms = round(mapped.misfit, 5)
    for at in np.argsort(-mapped.mean_fractions, kind="stable"):
        mean = round(mapped.mean_fractions[at], 5)
        cube.maps.add(paint=paints[at], file=mapped.files[at], mean_fraction=mean)
    shares = [(scan.name, it.paint, it.mean_fraction) for it in cube.maps]
    choices.write_fractions(workspace.write("fractions.csv"), shares)


def _method(
    request: pb.UnmixSpectraRequest,
    sampled: Sampled,
    mixer: Mixer,
    palette: Palette,
    known: Known,
    workspace: Workspace,
) -> Method:
    if request.method == pb.UNMIXING_METHOD_LINEAR:
        return palette.paints, LinearMixer(palette, known.gloss)
    progress = workspace.stage(0.05, 0.3, "learning the cube's recipes")
    if request.method != pb.UNMIXING_METHOD_AUTOENCODER:
        pixels = PixelMixer(
            sampled.sample, mixer, palette, known.most_paints, request.seed, progress
        )
        return pixels.paints, pixels
    with needing("torch", "--method autoencoder"):
        from intonaco_spectral.mixing.autoencoder import trained
    # Left to choose among a whole palette, the network spreads each colour over several paints.
    found = PixelMixer(sampled.sample, mixer, palette, known.most_paints, request.seed).paints
    mixer = replace(mixer, coefficients=palette.only(found).coefficients)
    network = trained(
        sampled.sample, mixer, found, learns=False, seed=request.seed, progress=progress
    )
    return found, network.unmix


def _learning_paints(
    request: pb.UnmixSpectraRequest,
    sampled: Sampled,
    nm: Floats,
    witnesses: list[Drawdown],
    response: pb.UnmixSpectraResponse,
    workspace: Workspace,
) -> Method:
    with needing("torch", "--method autoencoder"):
        from intonaco_spectral.mixing.autoencoder import first_paints, trained
    judged = layers.STRAY if lacks_gloss(witnesses) else layers.SURFACE
    known = Known(choices.GLOSSES.get(request.specular, judged), request.thickness or None)
    response.specular = choices.specular_of(known.gloss)
    nm, count = nm[sampled.bands], request.learnt_paint_count
    settings = settings_for(witnesses[0].where_read(), grounds_of([], nm, known.gloss), known)
    mixer = Mixer(
        nm, first_paints(sampled.sample, count, known.gloss), settings, known.gloss, sampled.noise
    )
    paints = [f"paint {at + 1}" for at in range(count)]
    progress = workspace.stage(0.05, 0.3, "learning the cube's paints")
    network = trained(
        sampled.sample, mixer, paints, learns=True, seed=request.seed, progress=progress
    )
    masstones = layers.masstones(network.coefficients().detach().numpy(), known.gloss)
    choices.write_spectra(workspace.write("paints.csv"), nm, paints, masstones)
    return paints, network.unmix
