"""To be written."""

from intonaco.analyses import Runner


class Unmixing:
    _runner: Runner
