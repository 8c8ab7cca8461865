"""The client's calls on spectra and cubes."""

from intonaco.analyses import Runner
from intonaco.element_maps import ElementMaps
from intonaco.pigments import Pigments
from intonaco.recolouring import Recolouring
from intonaco.showing import Showing
from intonaco.unmixing import Unmixing
from intonaco.xrf_pigments import XrfPigments


class Spectra(Showing, Pigments, Unmixing):
    def __init__(self, runner: Runner) -> None:
        self._runner = runner


class Xrf(XrfPigments, ElementMaps, Recolouring):
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
