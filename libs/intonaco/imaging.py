"""The client's calls on technical images."""

from intonaco.analyses import Runner
from intonaco.cradles import Cradles
from intonaco.infrared import Infrared
from intonaco.picture_changes import PictureChanges
from intonaco.registration import Registration
from intonaco.xray_separation import XraySeparation


class Imaging(Registration, Infrared, XraySeparation, Cradles, PictureChanges):
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
