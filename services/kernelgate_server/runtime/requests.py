"""Reading a stream of requests whose first message has the settings."""

from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

from kernelgate.errors import InputError, LimitError

Request = TypeVar("Request")


async def first_of(requests: AsyncIterator[Request]) -> Request:
    if (request := await anext(requests, None)) is None:
        raise InputError("The stream ended before its first message.")
    return request


async def starting_with(first: Request, rest: AsyncIterator[Request]) -> AsyncIterator[Request]:
    yield first
    async for request in rest:
        yield request


async def receive_chunks(
    first: Any, rest: AsyncIterator[Any], write: Callable[[bytes], object], what: str, limit_bytes: int
) -> None:
    size = 0
    async for request in starting_with(first, rest):
        if (size := size + len(chunk := request.chunk)) > limit_bytes:
            raise LimitError(f"The {what} has more than {limit_bytes >> 20:,} MiB, which is the limit.")
        write(chunk)
