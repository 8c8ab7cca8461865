"""What can go wrong in a call, and the gRPC status that each travels as."""

from intonaco_io.errors import InputError as InputError
from intonaco_io.errors import IntonacoError as IntonacoError

DOMAIN = "intonaco"  # of google.rpc.ErrorInfo


class NotFoundError(IntonacoError):
    reason = "NOT_FOUND"


class AlreadyExistsError(IntonacoError):
    reason = "ALREADY_EXISTS"


class StaleError(IntonacoError):
    """The resource has changed since its etag was read."""

    reason = "STALE_ETAG"


class InUseError(IntonacoError):
    reason = "IN_USE"


class CancelledError(IntonacoError):
    reason = "CANCELLED"


class UnauthenticatedError(IntonacoError):
    reason = "BAD_TOKEN"


class WrongArtworkError(IntonacoError):
    """The request is about another artwork than its routing metadata names."""

    reason = "WRONG_ARTWORK"


class CorruptError(IntonacoError):
    """Bytes do not match their SHA-256."""

    reason = "CHECKSUM_MISMATCH"


class UnavailableError(IntonacoError):
    """A server cannot be reached. The call is safe to repeat."""

    reason = "UNAVAILABLE"


STATUS_CODES: dict[type[IntonacoError], str] = {
    InputError: "INVALID_ARGUMENT",
    NotFoundError: "NOT_FOUND",
    AlreadyExistsError: "ALREADY_EXISTS",
    StaleError: "ABORTED",
    InUseError: "FAILED_PRECONDITION",
    CancelledError: "CANCELLED",
    UnauthenticatedError: "UNAUTHENTICATED",
    WrongArtworkError: "PERMISSION_DENIED",
    CorruptError: "DATA_LOSS",
    UnavailableError: "UNAVAILABLE",
    IntonacoError: "INTERNAL",
}


def status_code_of(error: IntonacoError) -> str:
    return next(code for kind, code in STATUS_CODES.items() if isinstance(error, kind))


def error_for(status_code: str, message: str) -> IntonacoError:
    kinds = {code: kind for kind, code in STATUS_CODES.items()}
    return kinds.get(status_code, IntonacoError)(message)
