"""PyMca's fast fit with a SNIP background, set up as its manual advises: on the sum, first."""

from typing import Any

import numpy as np
from PyMca5.PyMcaPhysics.xrf.ClassMcaTheory import McaTheory
from PyMca5.PyMcaPhysics.xrf.FastXRFLinearFit import FastXRFLinearFit

from intonaco_io.arrays import Floats

# Every peak that stands out in the sum of the hands below 17 keV, where the tube's scatter begins.
_PEAKS = {
    **dict.fromkeys(("Ar", "Ca", "Ti", "Cr", "Mn", "Fe", "Ni", "Cu", "Zn", "Sr"), "K"),
    "Ag": "L",
    "Hg": ["L", "M"],
    "Pb": ["L", "M"],
}


def configured(total: Floats, offset_kev: float, gain_kev: float) -> Any:
    """With the calibration and the peak shape refined on the sum spectrum `total`."""
    theory = McaTheory()
    config = theory.getConfiguration()
    config["peaks"] = _PEAKS
    config["detector"].update(zero=offset_kev, gain=gain_kev, noise=0.1, fano=0.114, sum=0)
    config["fit"].update(
        xmin=round(1.8 / gain_kev),
        xmax=round(17 / gain_kev),
        use_limit=1,
        stripflag=1,
        stripalgorithm=1,
        snipwidth=20,
        stripfilterwidth=7,
        continuum=0,
        escapeflag=1,
        scatterflag=0,
        sumflag=0,
        hypermetflag=3,
        fitweight=1,
        maxiter=20,
    )
    theory.configure(config)
    theory.setData(np.arange(len(total), dtype=float), total)
    theory.estimate()
    _, result = theory.startfit(digest=1)
    fitted = dict(zip(result["parameters"], result["fittedpar"], strict=True))
    config["detector"].update({it.lower(): fitted[it] for it in ("Zero", "Gain", "Noise", "Fano")})
    config["peakshape"].update(st_arearatio=fitted["ST AreaR"], st_sloperatio=fitted["ST SlopeR"])
    return config


def fast_maps(config: Any, cube: np.ndarray, *, weighted: bool = True) -> dict[str, Floats]:
    """By names such as Pb-L. Negative areas are not refitted, which would be slower."""
    fit = FastXRFLinearFit()
    fit.setFitConfiguration(config)
    found = fit.fitMultipleSpectra(y=cube, weight=int(weighted), refit=False, save=False)
    names = (str(name).replace(" ", "-") for name in found.labels("parameters"))
    return dict(zip(names, found["parameters"], strict=True))
