"""A lab's mock-ups, simulated by fisx and PyMca. They share only formulas with our simulator."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import fisx
import numpy as np
from PyMca5.PyMcaMath.fitting import SpecfitFuns
from PyMca5.PyMcaPhysics.xrf import XRayTubeEbel

from intonaco_io.arrays import Floats
from intonaco_io.tables import write_table
from intonaco_spectral.spectra import Spectrum
from intonaco_spectral.xrf_pigments.compositions import PIGMENTS, Pigment

AXIS_KEV = 0.03 * np.arange(1024)
# Strontium yellow is a name that the shipped model lacks.
STOCK = {**PIGMENTS, "strontium yellow": Pigment("SrCrO4", 3.9, (240, 230, 90))}
PALETTE = (
    *("red lead", "vermilion", "red ochre", "umber", "orpiment", "lead-tin yellow", "azurite"),
    *("Naples yellow", "cadmium yellow", "chrome yellow", "strontium yellow", "verdigris"),
    *("smalt", "cobalt blue", "Prussian blue", "bone black"),
)
Coat = tuple[Mapping[str, float], float]  # g/cm³ of each formula, and the thickness in cm


@cache
def library() -> Any:
    elements = fisx.Elements()
    elements.initializeAsPyMca()
    return elements


def fluorescence(
    coats: Sequence[Coat], beam: Sequence[Floats], angles_deg: tuple[float, float], secondary: int
) -> list[tuple[str, float, float]]:
    """Each line's name, energy and photons out of the surface, for one photon in."""
    setup, sample, elements = fisx.XRF(), [], set[str]()
    for place, (grams, thickness_cm) in enumerate(coats):
        material = fisx.Material(f"coat{place}", 1, 1)
        material.setComposition(dict(grams))
        library().addMaterial(material, errorOnReplace=0)
        sample.append([f"coat{place}", sum(grams.values()), thickness_cm])
        elements.update(library().getComposition(f"coat{place}"))
    setup.setBeam(*(it.tolist() for it in beam))
    setup.setSample(sample)
    setup.setGeometry(*angles_deg)
    heavy = sorted(elements - {"H", "C", "N", "O"})
    for element in elements:
        library().setCacheEnabled(element, 1)
        library().updateCache(element, [*beam[0], *_line_energies(heavy)])
    found = setup.getMultilayerFluorescence(
        [f"{element} {family}" for element in heavy for family in _families(element)],
        library(),
        secondary=secondary,
        useGeometricEfficiency=0,
        useMassFractions=1,
    )
    return [
        (f"{family.split()[0]} {name}", line["energy"], line["rate"])
        for family, layers in found.items()
        for lines in layers.values()
        for name, line in lines.items()
    ]


def _line_energies(elements: Sequence[str]) -> list[float]:
    return [it for element in elements for it in library().getEmittedXRayLines(element).values()]


def _families(element: str) -> str:
    number = library().getAtomicNumber(element)
    return "K" if number < 45 else "KL" if number < 75 else "LM"


def coat(volumes: Mapping[str, float], thickness_um: float) -> Coat:
    """Oil fills what the pigments leave."""
    grams = {"C57H98O9": 1.05 * (1 - sum(volumes.values()))}
    for name, volume in volumes.items():
        pigment = STOCK[name]
        for formula, share in {**pigment.compounds, **pigment.impurities}.items():
            grams[formula] = grams.get(formula, 0) + volume * pigment.density * share
    return grams, thickness_um * 1e-4


def mock_up(name: str, pigment: str, rng: np.random.Generator) -> tuple[Spectrum, set[str]]:
    """Paint on chalk, half the time with lead white, under a rhodium tube at 45 kV."""
    volume, white = rng.uniform(0.2, 0.5), rng.uniform(0.2, 0.8) * (rng.random() < 0.5)
    volumes = {pigment: volume * (1 - white)} | ({"lead white": volume * white} if white else {})
    coats = [coat(volumes, rng.uniform(10, 80)), coat({"chalk": 0.5}, 300)]
    lines = [
        it[1:] for it in fluorescence(coats, _coarse_tube(), (90, 50), 1) if it[1] > 1 and it[2]
    ]
    energies, photons = np.array(lines).T
    photons *= _passed("N156O42Ar", 2.4e-3, energies) * (1 - _passed("Si", 0.105, energies))
    sent_kev, sent = _tube()
    scatter = np.interp(AXIS_KEV, sent_kev, np.minimum(sent, np.median(sent) * 3), 0, 0)
    counts = _peaks(energies, photons / photons.sum()) + 0.12 * scatter / scatter.sum()
    counts += _peaks(np.array([2.96, 20.2, 22.7]), np.array([0.01, 0.006, 0.001]))
    counts += _peaks(np.array([19.0, 21.2]), np.array([0.015, 0.003]), 0.7)
    values = rng.poisson(counts * 10 ** rng.uniform(4.3, 5.7)).astype(float)
    return Spectrum(name, AXIS_KEV, values, "keV", "counts"), set(volumes)


def write_spectra(path: Path, spectra: Sequence[Spectrum]) -> Path:
    table = np.column_stack([spectra[0].axis, *(it.values for it in spectra)])
    header = ["Energy (keV)", *(it.name for it in spectra)]
    write_table(path, header, ([f"{cell:.6g}" for cell in row] for row in table))
    return path


@cache
def _tube() -> tuple[Floats, Floats]:
    energies, weights, _ = XRayTubeEbel.generateLists(
        ["Rh", 12.4, 1], 45, window=["Be", 1.85, 0.0125], alphae=90, alphax=30,
        filterlist=[["Al", 2.7, 0.0025]],
    )  # fmt: skip
    order = np.argsort(energies)
    return np.array(energies)[order], np.array(weights)[order]


@cache
def _coarse_tube() -> tuple[Floats, Floats]:
    """fisx's secondary fluorescence takes seconds with every energy."""
    energies, photons = _tube()
    bands = np.digitize(energies, np.geomspace(2.5, 45, 13))
    sums = np.bincount(bands, photons)
    return np.bincount(bands, photons * energies)[sums > 0] / sums[sums > 0], sums[sums > 0]


def _passed(material: str, grams_per_cm2: float, energies_kev: Floats) -> Floats:
    per_gram = library().getMassAttenuationCoefficients(material, energies_kev.tolist())["total"]
    return np.asarray(np.exp(-np.array(per_gram) * grams_per_cm2))


def _peaks(energies_kev: Floats, areas: Floats, fwhm_kev: float = 0) -> Floats:
    """PyMca's hypermet peaks: a Gaussian, a short tail and a step."""
    widths = np.maximum(np.sqrt(0.09**2 + 2.4e-3 * energies_kev), fwhm_kev)
    shapes = [(*it, 0.04, 0.25, 0, 1, 3e-4) for it in zip(areas, energies_kev, widths, strict=True)]
    return np.asarray(SpecfitFuns.fastahypermet(np.ravel(shapes), AXIS_KEV, 11) * 0.03)
