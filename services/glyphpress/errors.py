"""Errors that reach the caller in words. Any other exception is logged and reported as internal."""

import contextlib
from collections.abc import Iterator


class GlyphpressError(Exception):
    """An expected failure. `status` names its gRPC status code."""

    status = "INTERNAL"


class InvalidInputError(GlyphpressError):
    """The request is at fault; the message starts with the field."""

    status = "INVALID_ARGUMENT"

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(field, cause)
        self.field, self.cause = field, cause

    def __str__(self) -> str:
        return f"{self.field}: {self.cause}"


class PreconditionError(GlyphpressError):
    """Something must be installed, exported or read again before this can work."""

    status = "FAILED_PRECONDITION"


class ExhaustedError(GlyphpressError):
    """The server has no room for the call, or the call outgrew its time or memory."""

    status = "RESOURCE_EXHAUSTED"


class UnavailableError(GlyphpressError):
    """A dependency is down; the call is safe to repeat."""

    status = "UNAVAILABLE"


class UnauthenticatedError(GlyphpressError):
    """The call lacks a key that the server knows."""

    status = "UNAUTHENTICATED"


class LateError(GlyphpressError):
    """The caller's deadline passed."""

    status = "DEADLINE_EXCEEDED"


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around imports that only an extra of the package provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        cause = f"{error.name} is not installed: this needs the extra glyphpress[{extra}]"
        raise PreconditionError(cause) from None
