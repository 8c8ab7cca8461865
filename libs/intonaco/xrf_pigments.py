"""To be written."""

from intonaco.analyses import Runner


class XrfPigments:
    _runner: Runner
