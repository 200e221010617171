"""Kernelgate's SDK: train, manage and query support-vector models through a gateway."""

from kernelgate.camera import Line
from kernelgate.client import AsyncClient, Client
from kernelgate.errors import (
    AuthenticationError,
    BusyError,
    DeadlineError,
    InputError,
    JobError,
    KernelgateError,
    LimitError,
    NotFoundError,
    RoleError,
    StateError,
    UnavailableError,
)

__all__ = [
    "AsyncClient",
    "AuthenticationError",
    "BusyError",
    "Client",
    "DeadlineError",
    "InputError",
    "JobError",
    "KernelgateError",
    "LimitError",
    "Line",
    "NotFoundError",
    "RoleError",
    "StateError",
    "UnavailableError",
]
