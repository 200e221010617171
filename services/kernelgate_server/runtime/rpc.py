"""The boundary around every method: request id, access, the limit on calls, errors, metrics and the log.

A servicer's methods take a request, or an async iterator of them, and nothing of gRPC's. So the gateway calls an inner
service's the same way whether it is in this process or another.
"""

import itertools
import math
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import aclosing
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar

import grpc
import structlog
from google.protobuf.descriptor import FileDescriptor, MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from kernelgate.errors import BusyError, InputError
from kernelgate_server.runtime import metrics
from kernelgate_server.runtime.access import Guard, Role
from kernelgate_server.runtime.call import REQUEST_ID_KEY, Call, current_call
from kernelgate_server.runtime.errors import public_error, status_of
from kernelgate_server.runtime.intake import Intake
from kernelgate_server.runtime.settings import Settings

MAX_CALLS = 1024

Context = grpc.aio.ServicerContext[Any, Any]

log = structlog.get_logger()
_request_ids = (f"{number:016x}" for number in itertools.count(secrets.randbits(63)))


@dataclass(frozen=True)
class Endpoint:
    """The generated module of a proto file, the object whose methods serve its service, and the role they demand."""

    contract: ModuleType
    servicer: object
    role: Role
    open_methods: Collection[str] = ()  # those that the predict role may call all the same
    connect: Callable[[], Awaitable[None]] | None = None  # the service is ready once this raises no UnavailableError


def handlers(endpoint: Endpoint, service: str, settings: Settings) -> dict[str, Any]:
    by_name = {}
    for method in service_of(endpoint.contract).methods:
        guard = Guard("predict" if method.name in endpoint.open_methods else endpoint.role, settings)
        boundary = _Boundary(service, method, getattr(endpoint.servicer, method.name), guard)
        # gRPC takes in a unary request, however large, before it is admitted. A stream's waits until it is read.
        shape = shape_of(method).replace("unary_", "stream_")
        by_name[method.name] = getattr(grpc, f"{shape}_rpc_method_handler")(
            boundary.stream if method.server_streaming else boundary.unary,
            response_serializer=GetMessageClass(method.output_type).SerializeToString,
        )
    return by_name


def service_of(contract: ModuleType) -> ServiceDescriptor:
    file: FileDescriptor = contract.DESCRIPTOR
    [service] = file.services_by_name.values()
    return service


def shape_of(method: MethodDescriptor) -> str:
    """Such as `unary_stream`, as gRPC names its functions."""
    return "_".join("stream" if streams else "unary" for streams in (method.client_streaming, method.server_streaming))


class _Boundary:
    _open_calls: ClassVar[int] = 0
    _intake: ClassVar[Intake] = Intake()

    def __init__(self, service: str, method: MethodDescriptor, serve: Callable[[Any], Any], guard: Guard) -> None:
        self._labels, self._serve, self._guard = (service, method.name), serve, guard
        self._request_type = GetMessageClass(method.input_type)
        self._streams_in = method.client_streaming
        self._succeeded = metrics.REQUESTS.labels(*self._labels, "OK")
        self._seconds = metrics.REQUEST_SECONDS.labels(*self._labels)

    async def unary(self, raw: Any, context: Context) -> Any:
        started, code = self._begin(), "CANCELLED"
        try:
            self._admit(context, started)
            request = self._parse_each(raw) if self._streams_in else self._parse(await self._intake.read(context))
            response, code = await self._serve(request), "OK"
            return response
        except Exception as error:
            code = self._refuse(error, context)
        finally:
            self._end(code, started)
        raw = request = None  # gRPC keeps this frame in a cycle, which only the garbage collector ends
        return await context.abort(context.code(), context.details(), context.trailing_metadata())

    async def stream(self, raw: Any, context: Context) -> None:
        started, code = self._begin(), "CANCELLED"
        try:
            self._admit(context, started)
            request = self._parse_each(raw) if self._streams_in else self._parse(await self._intake.read(context))
            async with aclosing(self._serve(request)) as responses:
                async for response in responses:
                    await context.write(response)
            code = "OK"
        except grpc.aio.InternalError:
            pass  # the caller went away during a write
        except Exception as error:
            code = self._refuse(error, context)
        finally:
            self._end(code, started)

    def _parse(self, data: Any) -> Any:
        if data is grpc.aio.EOF:
            raise InputError("The call ended before its request.")
        try:
            return self._request_type.FromString(data)
        except DecodeError as error:
            raise InputError(f"The request is not a {self._request_type.DESCRIPTOR.full_name} message.") from error

    async def _parse_each(self, messages: AsyncIterator[bytes]) -> AsyncIterator[Any]:
        async for data in messages:
            yield self._parse(data)

    def _begin(self) -> float:
        _Boundary._open_calls += 1
        return time.monotonic()

    def _admit(self, context: Context, now: float) -> None:
        metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
        remaining = context.time_remaining()
        request_id = metadata.get(REQUEST_ID_KEY, "")[:64] or next(_request_ids)
        current_call.set(Call(math.inf if remaining is None else now + remaining, request_id))
        self._guard.check(metadata.get("authorization", ""))
        if _Boundary._open_calls > MAX_CALLS:
            raise BusyError(f"The {self._labels[0]} service has {MAX_CALLS:,} calls in progress; try again shortly.")

    def _refuse(self, error: Exception, context: Context) -> str:
        public = public_error(error)
        # The message may quote a user's cell, so the log gets the reason alone.
        (log.debug if isinstance(public, BusyError) else log.info)(
            "refused", method=self._labels[1], reason=public.reason
        )
        error.__traceback__ = None  # its frames hold the request, and may be in a cycle with it
        status = status_of(public)
        context.set_code(status.code)
        context.set_details(status.details)
        context.set_trailing_metadata(status.trailing_metadata)
        return status.code.name

    def _end(self, code: str, started: float) -> None:
        _Boundary._open_calls -= 1
        seconds = time.monotonic() - started
        self._seconds.observe(seconds)
        (self._succeeded if code == "OK" else metrics.REQUESTS.labels(*self._labels, code)).inc()
        log.debug("call", method=self._labels[1], code=code, seconds=seconds)
