from intonaco.analyses import Runner


class Cradles:
    _runner: Runner
