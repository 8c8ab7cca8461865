"""To be written."""

from intonaco.analyses import Runner


class Recolouring:
    _runner: Runner
