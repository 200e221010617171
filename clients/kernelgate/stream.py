"""A stream that answers each request in turn, and reconnects when its replica goes away."""

import time
from collections.abc import Callable
from typing import Any

from kernelgate.errors import UnavailableError
from kernelgate.operation import Closing, Mode
from kernelgate.transport import Duplex

_RECONNECT_SECONDS = 0.2


class Stream(Closing[Mode]):
    """For one caller at a time. After any error the next request opens it anew."""

    def __init__(self, transport: Mode, method: Callable[..., Any]) -> None:
        super().__init__(transport)
        self._method = method
        self._duplex: Duplex | None = None
        self._last: Any = None  # the last response, which holds what a new connection must know

    def _introduce(self, request: Any) -> None:
        """Add the stream's settings to the first request of a connection."""

    async def _exchange(self, request: Any) -> Any:
        deadline = time.monotonic() + self._transport.timeout
        while True:
            if self._duplex is None:
                self._introduce(request)
                self._duplex = self._transport.open(self._method)
            try:
                self._last = await self._duplex.exchange(request)
                return self._last
            except BaseException as error:  # a late answer must never be taken for the next request's
                await self._close()
                if not isinstance(error, UnavailableError) or self._last is None or time.monotonic() > deadline:
                    raise
            await self._transport.sleep(_RECONNECT_SECONDS)

    async def _close(self) -> None:
        if self._duplex is not None:
            self._duplex.close()
            self._duplex = None
