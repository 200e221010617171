"""Bounding the requests that gRPC holds before a service sees them and can count their bytes."""

import asyncio
import time
from typing import Any

import grpc

WINDOW_BYTES = 2 << 20  # what a caller may send ahead of our reading
FLOW_OPTIONS = [
    ("grpc.http2.bdp_probe", 0),  # or a busy server looks like a long link, and each call's window grows to 100s of MiB
    ("grpc.http2.lookahead_bytes", WINDOW_BYTES),
]

READS_AT_ONCE = 8
_TURN_SECONDS = 1.0  # a slower read waits on its caller's network, so it stops holding up the others
_POLL_SECONDS = 0.002


class Intake:
    """A request's size is unknown until all of it is in memory, so only a few are read at a time."""

    def __init__(self) -> None:
        self._begun: list[float] = []  # when each read in progress began, oldest first
        self._line = asyncio.Lock()

    async def read(self, context: grpc.aio.ServicerContext[Any, Any]) -> Any:
        if self._is_full():
            async with self._line:
                while self._is_full():
                    await asyncio.sleep(_POLL_SECONDS)
        self._begun.append(begun := time.monotonic())
        try:
            return await context.read()
        finally:
            self._begun.remove(begun)

    def _is_full(self) -> bool:
        return len(self._begun) >= READS_AT_ONCE and time.monotonic() - self._begun[-READS_AT_ONCE] < _TURN_SECONDS
