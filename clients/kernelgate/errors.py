"""The SDK's exceptions. The services raise the same ones, and each crosses the wire as its status code."""

from typing import Any, ClassVar

import grpc
from grpc import StatusCode

_DETAILS_KEY = "grpc-status-details-bin"


class KernelgateError(Exception):
    """Anything that Kernelgate raises. Its message is a sentence for the user."""

    code: ClassVar[StatusCode] = StatusCode.INTERNAL
    reason: ClassVar[str] = "INTERNAL"


class InputError(KernelgateError):
    """A file, image, table, name or option cannot be used."""

    code, reason = StatusCode.INVALID_ARGUMENT, "BAD_INPUT"


class LimitError(InputError):
    """An input is past a stated limit."""

    code, reason = StatusCode.OUT_OF_RANGE, "PAST_LIMIT"


class NotFoundError(KernelgateError):
    """There is no such model, version or job."""

    code, reason = StatusCode.NOT_FOUND, "NOT_FOUND"


class StateError(KernelgateError):
    """The model or job does not allow it: a model of another task, say, or deleting the live version."""

    code, reason = StatusCode.FAILED_PRECONDITION, "NOT_ALLOWED_BY_STATE"


class AuthenticationError(KernelgateError):
    """The token is missing or wrong."""

    code, reason = StatusCode.UNAUTHENTICATED, "BAD_TOKEN"


class RoleError(AuthenticationError):
    """The token may predict, but not manage."""

    code, reason = StatusCode.PERMISSION_DENIED, "WRONG_ROLE"


class BusyError(KernelgateError):
    """A queue is full. Try again later."""

    code, reason = StatusCode.RESOURCE_EXHAUSTED, "BUSY"


class UnavailableError(KernelgateError):
    """The gateway, or something behind it, cannot be reached."""

    code, reason = StatusCode.UNAVAILABLE, "UNAVAILABLE"


class DeadlineError(KernelgateError):
    """No answer came in time."""

    code, reason = StatusCode.DEADLINE_EXCEEDED, "DEADLINE"


class JobError(KernelgateError):
    """A job failed or was cancelled."""


_BY_CODE = {
    kind.code: kind
    for kind in (
        *(InputError, LimitError, NotFoundError, StateError, AuthenticationError),
        *(RoleError, BusyError, UnavailableError, DeadlineError),
    )
}


def translate(error: grpc.RpcError, peer: str) -> KernelgateError:
    """Our exception for a call that failed, where `peer` is such as "the gateway at localhost:8500"."""
    failed: Any = error  # the sync and asyncio errors share these methods, but no base class that has them
    code, details = failed.code(), failed.details() or ""
    if any(key == _DETAILS_KEY for key, _ in failed.trailing_metadata() or ()):  # one of our services wrote it
        return _BY_CODE.get(code, KernelgateError)(details)
    if code == StatusCode.DEADLINE_EXCEEDED:
        return DeadlineError(f"No answer came from {peer} in time; try again, or allow more time.")
    if code in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED):
        if "handshake" in details.lower():
            return UnavailableError(f"TLS with {peer} failed; check that it serves TLS and its certificate is trusted.")
        return UnavailableError(f"Cannot reach {peer}; check that it is running, and the address and TLS settings.")
    if code == StatusCode.RESOURCE_EXHAUSTED and "larger than max" in details:
        return LimitError(f"A message is too large for {peer}; send a compressed file or fewer rows ({details}).")
    return _BY_CODE.get(code, KernelgateError)(f"The call to {peer} failed with {code.name}: {details}")
