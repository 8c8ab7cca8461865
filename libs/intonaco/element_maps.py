"""To be written."""

from intonaco.analyses import Runner


class ElementMaps:
    _runner: Runner
