"""One `async def` serves both clients: `Client` runs it to its end, and `AsyncClient` hands it over to be awaited."""

import functools
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine, Iterator
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from kernelgate.transport import Asyncio, Blocking, Transport, finish

Mode = TypeVar("Mode", bound=Transport)
P = ParamSpec("P")
R = TypeVar("R")


class Api(Generic[Mode]):
    """A group of operations over one transport."""

    def __init__(self, transport: Mode) -> None:
        self._transport = transport


def _iterate(generator: AsyncGenerator[R]) -> Iterator[R]:
    try:
        while True:
            yield finish(anext(generator))
    except StopAsyncIteration:
        return
    finally:
        finish(generator.aclose())


class _Method:
    def __init__(self, function: Callable[..., Any], drive: Callable[[Any], Any]) -> None:
        self._function = function
        self._blocking = functools.wraps(function)(lambda *args, **kwargs: drive(function(*args, **kwargs)))

    def _bind(self, api: Api[Any] | None) -> Any:
        if api is None:
            return self._function
        return MethodType(self._blocking if isinstance(api._transport, Blocking) else self._function, api)


class Operation(_Method, Generic[P, R]):
    @overload
    def __get__(self, api: Api[Blocking], owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, api: Api[Asyncio], owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, api: Api[Any] | None, owner: type) -> Any:
        return self._bind(api)


class Iteration(_Method, Generic[P, R]):
    @overload
    def __get__(self, api: Api[Blocking], owner: type) -> Callable[P, Iterator[R]]: ...
    @overload
    def __get__(self, api: Api[Asyncio], owner: type) -> Callable[P, AsyncIterator[R]]: ...
    def __get__(self, api: Api[Any] | None, owner: type) -> Any:
        return self._bind(api)


def operation(function: Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]) -> Operation[P, R]:
    """Marks a method that `Client` calls and `AsyncClient` awaits."""
    return Operation(function, finish)


def iteration(function: Callable[Concatenate[Any, P], AsyncGenerator[R]]) -> Iteration[P, R]:
    """Marks a method whose results `Client` takes with `for`, and `AsyncClient` with `async for`."""
    return Iteration(function, _iterate)


class Closing(Api[Mode]):
    """Closes at the end of a `with` block or, on asyncio, an `async with` block."""

    async def _close(self) -> None:
        raise NotImplementedError

    @operation
    async def close(self) -> None:
        await self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        finish(self._close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close()
