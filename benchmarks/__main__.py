"""python -m benchmarks [SECTION...]. A missed target is printed as missed; the status stays 0."""

import importlib
import os
import sys
import tempfile

from benchmarks.frescoes import IMAGES, IMAGING
from benchmarks.spectral_sets import SPECTRA
from benchmarks.surveys import TAPS

_TAPS = "accuracy", "learning", "simulated", "paper", "change", "speed", "serving", "probe"
_DAMAGE = "untaught", "training", "teaching", "stages", "speed", "thermal"
_RESTORE = "accuracy", "options", "parts", "speed", "varnish"
_SPECTRA = "identify", "unknown", "library", "unmix", "cubes", "pigment-maps"
_XRF = "maps", "identify", "recolour"
_IMAGE = "register", "mosaic", "speed", "underdrawing", "separate", "decradle", "compare"
MODULES = {name: f"tap_{name}" for name in _TAPS}
MODULES |= {f"damage-{name}": f"damage_{name}" for name in _DAMAGE}
MODULES |= {f"restore-{name}": f"restore_{name}" for name in _RESTORE}
MODULES |= {f"spectra-{name}": f"spectra_{name.replace('-', '_')}" for name in _SPECTRA}
MODULES |= {f"xrf-{name}": f"xrf_{name}" for name in _XRF}
MODULES |= {f"image-{name}": f"image_{name}" for name in _IMAGE}
REAL_DATA = {"accuracy": TAPS, "learning": TAPS} | {f"damage-{it}": IMAGES for it in _DAMAGE[:-1]}
REAL_DATA |= {f"restore-{name}": IMAGES for name in _RESTORE}
REAL_DATA |= {name: SPECTRA for name in MODULES if name.startswith(("spectra", "xrf"))}
REAL_DATA |= {f"image-{name}": IMAGING for name in _IMAGE}

if unknown := set(sys.argv[1:]) - set(MODULES):
    sys.exit(f"there is no section {min(unknown)}; choose from {', '.join(MODULES)}")
with tempfile.TemporaryDirectory() as os.environ["INTONACO_MODELS"]:  # not among the user's own
    for name in sys.argv[1:] or MODULES:
        if name in REAL_DATA and not REAL_DATA[name].is_dir():
            print(f"\n{name}: skipped, since there is no real data in {REAL_DATA[name]}")
        else:
            importlib.import_module(f"benchmarks.{MODULES[name]}").run()
