"""The threads that compute, behind a bounded queue."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from kernelgate.errors import BusyError
from kernelgate_server.runtime import metrics

Result = TypeVar("Result")

TASKS_A_WORKER = 32
MAX_HELD_BYTES = 512 << 20


class Workers:
    """Images are decoded on the threads, so the number of threads bounds the pixels in memory."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, thread_name_prefix="compute")
        self._tasks = self._bytes = 0
        self._wait_seconds = metrics.QUEUE_WAIT_SECONDS.labels("compute")

    async def run(self, work: Callable[[], Result], input_bytes: int = 0, *, brief: bool = False) -> Result:
        """Work that is cancelled while it waits never runs. `brief` work costs less than the handover, so runs here."""
        if brief:
            return work()
        if self._tasks >= TASKS_A_WORKER * self.count:
            raise BusyError(f"The service has {self._tasks} requests waiting; try again shortly.")
        queued = time.monotonic()

        def timed() -> Result:
            self._wait_seconds.observe(time.monotonic() - queued)
            return work()

        with self.holding() as hold:
            hold(input_bytes)
            self._tasks += 1
            try:
                return await asyncio.get_running_loop().run_in_executor(self._pool, copy_context().run, timed)
            finally:
                self._tasks -= 1

    @contextmanager
    def holding(self) -> Iterator[Callable[[int], None]]:
        """Gives a function that counts bytes against the limit until the block ends. A lone input always fits."""
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            if size and self._bytes > held and self._bytes + size > MAX_HELD_BYTES:
                raise BusyError(f"The service holds {self._bytes >> 20} MiB of requests; try again shortly.")
            held += size
            self._bytes += size

        try:
            yield hold
        finally:
            self._bytes -= held

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
