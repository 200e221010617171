"""Streams that stay open indefinitely: a limit on their number, and a way to end them when the service stops."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import TypeVar

from kernelgate.errors import BusyError, UnavailableError

Request = TypeVar("Request")

IDLE_SECONDS = 600


class Streams:
    """A stream is ended between requests, with the error on which the SDK reconnects."""

    def __init__(self) -> None:
        self._waiting: set[asyncio.Timeout] = set()
        self._ending = False

    async def interruptible(self, requests: AsyncIterator[Request]) -> AsyncIterator[Request]:
        while not self._ending:
            try:
                async with asyncio.timeout(IDLE_SECONDS) as wait:
                    self._waiting.add(wait)
                    request = await anext(requests, None)
            except TimeoutError:
                break
            finally:
                self._waiting.discard(wait)
            if request is None:
                return
            yield request
        raise UnavailableError("The stream was closed, because it was idle or the service is stopping; reconnect.")

    def end_all(self) -> None:
        self._ending = True
        for wait in self._waiting:
            if not wait.expired():
                wait.reschedule(0)


class Slots:
    """A limit on the number of streams that hold state."""

    def __init__(self, limit: int, what: str = "video streams") -> None:
        self._limit, self._what, self._taken = limit, what, 0

    @contextmanager
    def take(self) -> Iterator[None]:
        if self._taken >= self._limit:
            raise BusyError(f"{self._limit} {self._what} are open, which is the limit; try again when one has ended.")
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1
