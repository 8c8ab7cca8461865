"""To be written."""

from intonaco.analyses import Runner


class Showing:
    _runner: Runner
