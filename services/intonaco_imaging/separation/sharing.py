"""Sharing out what no photograph explains: brushwork, losses, the support, noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_imaging.separation.bands import TINY, bands_of, blurred, halved, joined
from intonaco_io.arrays import Flags, Floats

_MATCHED_BAND_COUNT = 2
_MOST_EDGE_DOUBT = 0.1  # a prediction's error, as a share of its own variance there
# Over an unseen layer, the surface's share of the detail is damped: least squares would leave a
# quarter of a concealed design on the surface, and the design is what the conservator is after.
_DESIGN_BAND_COUNT, _MOST_SURFACE_SHARE = 4, 0.2


@dataclass(frozen=True)
class Layer:
    """A side that a photograph shows."""

    density: Floats  # as its photograph predicts
    roughness: Floats  # the variance that it adds to that, against an unseen layer's of 1


def roughnesses_of(
    densities: Sequence[Floats],
    thickness_changes: Sequence[Floats],
    seen: Sequence[Flags],
    unexplained_variance: float,
) -> list[Floats]:
    """Dense paint has strong brushwork. In a photograph's gap, all of its side is unexplained."""
    squares = [blurred(density.clip(0), 2) ** 2 + TINY for density in densities]
    if len(squares) == 2:
        total = float(squares[0].mean() + squares[1].mean())
        roughnesses, in_gap = [it / total + 0.25 for it in squares], 5
    else:  # with no other side to compare, judged by how unevenly this one is painted
        own = squares[0] * (6 * float(thickness_changes[0].var()))
        roughnesses, in_gap = (
            [own / (float(own.mean()) / 2 + unexplained_variance + TINY) + 0.12],
            1,
        )
    gaps = [blurred((~it).astype(np.float32), 2) for it in seen]
    return [it + gap * (in_gap - it) for it, gap in zip(roughnesses, gaps, strict=True)]


def first_share(variances: Sequence[Floats]) -> Floats:
    """A Wiener filter. A single variance stands against 1."""
    return variances[0] / (variances[0] + (variances[1] if len(variances) > 1 else 1))


def first_part(xray: Floats, layers: Sequence[Layer], band_count: int) -> Floats:
    """The first layer's radiograph: its density, and band by band its share of the rest."""
    *bands, smooth = bands_of(xray, band_count)
    predictions = [bands_of(layer.density, band_count) for layer in layers]
    roughnesses = [layer.roughness for layer in layers]
    part = []
    for level, band in enumerate(bands):
        predicted = [it[level] for it in predictions]
        if level < _MATCHED_BAND_COUNT:
            predicted = _borne_out(band, predicted)
        rest = band - sum(predicted)
        share = first_share(_local_variances(rest, predicted, roughnesses))
        if len(layers) == 1 and level < _DESIGN_BAND_COUNT:
            share /= 1 + share * (1 / _MOST_SURFACE_SHARE - 1)
        part.append(predicted[0] + share * rest)
        roughnesses = [halved(it) for it in roughnesses]
    rest = smooth - sum(it[-1] for it in predictions)
    return joined([*part, predictions[0][-1] + first_share(roughnesses) * rest])


def _borne_out(band: Floats, predicted: list[Floats]) -> list[Floats]:
    """Keeps of a photograph's fine detail what the radiograph shows nearby.

    Otherwise its glints, grain and cracked varnish would be printed on one part, and in
    negative on the other.
    """
    matched = list(predicted)
    for side, detail in enumerate(predicted):
        rest = band - sum(matched)
        energy = blurred(detail * detail + 0.15 * rest * rest, 2) + TINY
        gain = 1 + blurred(detail * rest, 2) / energy
        matched[side] = detail * gain.clip(0, 3)
    return matched


def _local_variances(
    rest: Floats, predicted: list[Floats], roughnesses: list[Floats]
) -> list[Floats]:
    """Of each side's part in `rest`."""
    energy = blurred(rest * rest, 1.5) + TINY
    usual = np.exp(blurred(np.log(energy), 4))
    share = first_share(roughnesses)
    variances = []
    for detail, own in zip(predicted, (share, 1 - share), strict=False):
        # A prediction errs most at its own edges, unless it is seen to be right around here.
        edges = blurred(detail * detail, 1)
        doubt = usual * own / (2 * blurred(edges, 4) + TINY)
        variances.append(usual * own + doubt.clip(0, _MOST_EDGE_DOUBT) * edges)
    if len(variances) == 1:  # what stands out, where the photograph shows nothing, is hidden
        variances.append(np.maximum(usual * (1 - share), energy - variances[0]))
    return variances
