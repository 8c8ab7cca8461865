"""Errors whose text is meant for the user."""


class IntonacoError(Exception):
    """Something that the user can understand and act on. `reason` is stable, for programs."""

    reason = "FAILED"


class InputError(IntonacoError):
    """A file or a parameter is wrong. The message names the file, the place and the cause."""

    reason = "BAD_INPUT"
