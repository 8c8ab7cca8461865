from intonaco.analyses import Runner


class PictureChanges:
    _runner: Runner
