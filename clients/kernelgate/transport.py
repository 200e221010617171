"""The two ways to make a call: blocking, and on asyncio. The rest of the SDK is written once, above them."""

import asyncio
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeVar

import grpc

from kernelgate.channel import Metadata, open_channel
from kernelgate.errors import DeadlineError, UnavailableError, translate

Request = TypeVar("Request")
Response = TypeVar("Response")
Result = TypeVar("Result")

LONG_CALL_FACTOR = 30  # a call that moves a whole data set, model or stack gets this many deadlines


def finish(awaitable: Awaitable[Result]) -> Result:
    """The result of a coroutine that never suspends."""
    try:
        awaitable.__await__().send(None)
    except StopIteration as done:
        result: Result = done.value
        return result
    raise RuntimeError("an operation of the blocking client tried to suspend")


class Duplex(Protocol):
    """An open stream on which each request gets one response."""

    async def exchange(self, request: Any) -> Any: ...

    def close(self) -> None: ...


class Transport(ABC):
    _api: Any

    def __init__(self, address: str, tls: bool, trusted: bytes | None, metadata: Metadata, timeout: float) -> None:
        self.channel: grpc.Channel = open_channel(self._api, address, tls, trusted)
        self.metadata, self.timeout, self.peer = metadata, timeout, f"the gateway at {address}"

    async def call(self, method: "grpc.UnaryUnaryMultiCallable[Request, Response]", request: Request) -> Response:
        with self.translating():
            response: Response = await self.settle(method(request, timeout=self.timeout, metadata=self.metadata))
            return response

    async def upload(
        self, method: "grpc.StreamUnaryMultiCallable[Request, Response]", requests: Iterator[Request]
    ) -> Response:
        with self.translating():
            response: Response = await self.settle(await self._start_long(method, requests))
            return response

    async def download(self, method: Callable[..., Any], request: object) -> AsyncGenerator[Any]:
        """The responses of a method that streams them."""
        with self.translating():
            call = await self._start_long(method, request)
            try:
                while (response := await self._read(call)) is not grpc.aio.EOF:
                    yield response
            finally:
                call.cancel()

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise translate(error, self.peer) from None
        except (TimeoutError, queue.Empty):
            raise DeadlineError(f"No answer came from {self.peer} in {self.timeout:g} seconds.") from None

    def received(self, response: Any) -> Any:
        if response is grpc.aio.EOF:
            raise UnavailableError(f"The stream to {self.peer} was closed.")
        return response

    async def _start_long(self, method: Callable[..., Any], request: object) -> Any:
        return method(request, timeout=self.timeout * LONG_CALL_FACTOR, metadata=self.metadata)

    @abstractmethod
    async def settle(self, outcome: Any) -> Any:
        """The value of what a gRPC function returned."""

    @abstractmethod
    async def _read(self, call: Any) -> Any: ...

    @abstractmethod
    def open(self, method: Callable[..., Any]) -> Duplex: ...

    @abstractmethod
    async def run(self, blocking: Callable[[], Result]) -> Result:
        """Do slow local work, such as reading a file."""

    @abstractmethod
    async def gather(self, calls: Sequence[Awaitable[Result]]) -> list[Result]:
        """Make several calls at once."""

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...


class Blocking(Transport):
    """Its coroutines block instead of suspending, so they run to their end with no event loop."""

    _api = grpc

    async def settle(self, outcome: Any) -> Any:
        return outcome

    async def _read(self, call: Any) -> Any:
        return next(call, grpc.aio.EOF)

    def open(self, method: Callable[..., Any]) -> Duplex:
        return _BlockingDuplex(self, method)

    async def run(self, blocking: Callable[[], Result]) -> Result:
        return blocking()

    async def gather(self, calls: Sequence[Awaitable[Result]]) -> list[Result]:
        with ThreadPoolExecutor(len(calls)) as pool:
            return list(pool.map(finish, calls))

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class Asyncio(Transport):
    _api = grpc.aio

    async def settle(self, outcome: Any) -> Any:
        return await outcome

    async def _start_long(self, method: Callable[..., Any], request: object) -> Any:
        if not isinstance(request, Iterator):
            return await super()._start_long(method, request)

        async def requests() -> AsyncIterator[Any]:
            for each in request:
                yield each

        call = await super()._start_long(method, None)
        await write_all(call, requests())
        return call

    async def _read(self, call: Any) -> Any:
        return await call.read()

    def open(self, method: Callable[..., Any]) -> Duplex:
        return _AsyncioDuplex(self, method)

    async def run(self, blocking: Callable[[], Result]) -> Result:
        return await asyncio.to_thread(blocking)

    async def gather(self, calls: Sequence[Awaitable[Result]]) -> list[Result]:
        return await asyncio.gather(*calls)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class _BlockingDuplex:
    def __init__(self, transport: Transport, method: Callable[..., Any]) -> None:
        self._transport = transport
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._responses: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._call = method(iter(self._requests.get, None), metadata=transport.metadata)
        # A blocking read has no timeout of its own, so a thread does it.
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            for response in self._call:
                self._responses.put(response)
            self._responses.put(grpc.aio.EOF)
        except grpc.RpcError as error:
            self._responses.put(error)

    async def exchange(self, request: Any) -> Any:
        self._requests.put(request)
        with self._transport.translating():
            response = self._responses.get(timeout=self._transport.timeout)
            if isinstance(response, grpc.RpcError):
                raise response
        return self._transport.received(response)

    def close(self) -> None:
        self._call.cancel()
        self._requests.put(None)


class _AsyncioDuplex:
    def __init__(self, transport: Transport, method: Callable[..., Any]) -> None:
        self._transport, self._call = transport, method(metadata=transport.metadata)

    async def exchange(self, request: Any) -> Any:
        with self._transport.translating():
            async with asyncio.timeout(self._transport.timeout):
                return self._transport.received(await write_and_read(self._call, request))

    def close(self) -> None:
        self._call.cancel()


async def write_and_read(call: Any, request: Any) -> Any:
    """One exchange on an asyncio stream. If the stream has ended, reading gives the reason."""
    if not await _write(call, request):
        await call.code()
    return await call.read()


async def write_all(call: Any, requests: AsyncIterator[Any]) -> None:
    """Stops early if the service has answered already. Reading then gives that answer."""
    try:
        async for request in requests:
            if not await _write(call, request):
                return
        with suppress(grpc.aio.InternalError):
            await call.done_writing()
    except BaseException:
        call.cancel()
        raise


async def _write(call: Any, request: Any) -> bool:
    """False if the call has ended. If it ends during `call.write`, grpcio replaces its true status with INTERNAL."""
    await call.wait_for_connection()
    with suppress(grpc.aio.InternalError):
        if not call.done():
            await call._cython_call.send_serialized_message(request.SerializeToString())
            return True
    return False
