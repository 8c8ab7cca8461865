from intonaco.analyses import Runner


class Registration:
    _runner: Runner
