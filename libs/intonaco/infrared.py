from intonaco.analyses import Runner


class Infrared:
    _runner: Runner
