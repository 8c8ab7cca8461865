from intonaco.analyses import Runner


class XraySeparation:
    _runner: Runner
