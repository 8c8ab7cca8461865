"""Sharing out what no photograph explains: brushwork, losses, the support, noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_imaging.separation.bands import TINY, bands_of, blurred, halved, joined
from intonaco_io.arrays import Floats

P = dict(edge=0.1, win=2.5, gp=0.3, n=6, eps=0.15, wide=4, fine=2, hid=1)


@dataclass(frozen=True)
class Layer:
    """A side that a photograph shows."""

    density: Floats  # as its photograph predicts
    roughness: Floats  # the variance that it is expected to add to that, against the other's


def first_part(xray: Floats, layers: Sequence[Layer], band_count: int) -> Floats:
    """The first layer's radiograph. A single layer shares with an unseen one of roughness 1.

    In each band, the rest goes to each side in proportion to its local variance, as a Wiener
    filter would have it.
    """
    bands = bands_of(xray, band_count)
    predictions = [bands_of(layer.density, band_count) for layer in layers]
    roughnesses = [layer.roughness for layer in layers]
    part = []
    for level, band in enumerate(bands):
        predicted = [it[level] for it in predictions]
        if level < min(band_count, P["fine"]):
            predicted = _sharpness_matched(band, predicted)
        rest = band - sum(predicted)
        if level < band_count:
            share = _share(rest, predicted, roughnesses)
        else:
            share = roughnesses[0] / (roughnesses[0] + (roughnesses[1:] or [1])[0])
        part.append(predicted[0] + share * rest)
        roughnesses = [halved(it) for it in roughnesses]
    return joined(part)


def _sharpness_matched(band: Floats, predicted: list[Floats]) -> list[Floats]:
    """Keeps of a photograph's fine detail what the radiograph bears out nearby.

    Otherwise its glints, grain and cracked varnish would be printed on one part, and in
    negative on the other.
    """
    matched = list(predicted)
    for side, detail in enumerate(predicted):
        rest = band - sum(matched)
        energy, agreement = blurred(detail * detail, P["win"]), blurred(detail * rest, P["win"])
        doubt = blurred(rest * rest, P["win"]) * P["gp"] + TINY
        matched[side] = detail * (1 + agreement / (energy + doubt)).clip(0, 3)
    return matched


def _share(rest: Floats, predicted: list[Floats], roughnesses: list[Floats]) -> Floats:
    energy = blurred(rest * rest, 1.5) + TINY
    usual = np.exp(blurred(np.log(energy), P["wide"]))
    total = roughnesses[0] + (roughnesses[1:] or [1])[0]
    # A prediction errs most at its own edges.
    variances = [
        usual * roughness / total + P["edge"] * blurred(detail * detail, 1)
        for detail, roughness in zip(predicted, roughnesses, strict=True)
    ]
    if len(variances) == 1:  # what stands out, where the photograph shows nothing, is hidden
        variances.append(np.maximum(usual / total, P["hid"] * (energy - variances[0])))
    return variances[0] / (variances[0] + variances[1])
