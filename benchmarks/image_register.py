"""`image register` under known warps, beside OpenCV."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from benchmarks.registration_peers import ecc, sift
from benchmarks.report import at_least, at_most, figure, heading
from benchmarks.warped_pairs import INFRARED_BANDS, WarpedPair, cube_pairs, xray_pairs
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.registering import register
from intonaco_imaging.registration.warps import Warp, projected
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.rasters import Picture

_SUCCESS_PX = 2  # the mean error over the overlap, in the base's pixels
_BLANK_BAND = 29  # the scanner's noise, with no picture in it


def run() -> None:
    heading("Registration: the real cube's infrared bands on its visible ones")
    bands = np.resize(INFRARED_BANDS, 120)
    succeeded = _score(cube_pairs(len(bands), 1)) < _SUCCESS_PX
    at_least(
        f"succeed, without the blank band {_BLANK_BAND}",
        succeeded[bands != _BLANK_BAND].mean(),
        0.95,
        ".1%",
    )
    heading("Registration: simulated radiographs on real paintings")
    _score(xray_pairs(57, 1, "test"))
    heading("Registration: the same, with a local distortion of 2 px")
    _score(xray_pairs(20, 2, "test", bend_px=2))
    heading("Registration: radiographs of other paintings, in the same frame")
    wrong = [
        replace(ours, base=_framed(ours.base), picture=_framed(theirs.picture))
        for ours, theirs in pairwise(xray_pairs(31, 3, "test"))
    ]
    at_most(
        f"reported as aligned, of {len(wrong)}",
        sum(_ours(it)[0] < np.inf for it in wrong),
        0,
        "d",
    )


def _score(pairs: Iterable[WarpedPair]) -> Floats:
    rows = []
    for pair in pairs:
        truth = cv2.findHomography(pair.in_picture, pair.in_base)[0]
        found = sift(pair.base, pair.picture), ecc(pair.base, pair.picture)
        peers = *found, ecc(pair.base, pair.picture, truth)
        misses = (np.inf if it is None else _error(Warp(np.linalg.inv(it)), pair) for it in peers)
        rows.append([*_ours(pair), *misses])
    ours, claimed, *theirs = np.array(rows).T
    is_reported = np.isfinite(ours)
    at_most(f"median error of {len(ours)}, px", float(np.median(ours)), 0.5, ".3f")
    at_least(f"succeed, within {_SUCCESS_PX} px", (ours < _SUCCESS_PX).mean(), 0.95, ".1%")
    at_most("failures reported as success", int((ours[is_reported] >= _SUCCESS_PX).sum()), 0, "d")
    ratios = np.quantile(ours[is_reported] / claimed[is_reported], [0.5, 0.95, 1])
    figure("true over reported error: median, 95%, most", ", ".join(f"{it:.1f}" for it in ratios))
    for name, errors in zip(
        ("SIFT and RANSAC", "ECC", "ECC from the true warp"), theirs, strict=True
    ):
        is_good = errors < _SUCCESS_PX
        figure(
            f"{name}: succeed; median error", f"{is_good.mean():.0%}; {np.median(errors):.2f} px"
        )
        if is_good.any():
            ratio = float(np.median(ours[is_good]) / np.median(errors[is_good]))
            at_most(
                f"  ours over its {np.median(errors[is_good]):.2f} px, where it succeeds",
                ratio,
                0.5,
                ".2f",
            )
    return np.asarray(ours)


def _ours(pair: WarpedPair) -> tuple[float, float]:
    """The true error, and the reported one."""
    pyramids = (Pyramid(Picture.from_array(it, "picture")) for it in (pair.base, pair.picture))
    try:
        found = register(next(pyramids), next(pyramids), lambda _: None)
    except InputError:
        return np.inf, np.inf
    return _error(found.warp, pair), found.error_px or 0


def _error(warp: Warp, pair: WarpedPair) -> float:
    landed = projected(np.linalg.inv(warp.matrix), pair.in_picture)
    return float(np.hypot(*(landed - pair.in_base - warp.shifts(pair.in_base)).T).mean())


def _framed(pixels: np.ndarray) -> np.ndarray:
    framed = cv2.resize(pixels, (500, 600), interpolation=cv2.INTER_AREA)
    for width, level in ((25, 220), (30, 50)):
        framed = cv2.copyMakeBorder(framed, *[width] * 4, cv2.BORDER_CONSTANT, value=[level] * 3)  # type: ignore[call-overload]
    return framed
