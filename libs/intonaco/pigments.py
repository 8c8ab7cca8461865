"""To be written."""

from intonaco.analyses import Runner


class Pigments:
    _runner: Runner
