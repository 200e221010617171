"""Scoring several callers' rows at once. A batch is whatever queued while the last one ran."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kernelgate.errors import BusyError
from kernelgate_core.arrays import Doubles, Reals
from kernelgate_server.runtime import metrics
from kernelgate_server.runtime.call import Call, current_call
from kernelgate_server.runtime.errors import public_error
from kernelgate_server.runtime.gathering import Crowd
from kernelgate_server.store.cache import Loaded

MAX_QUEUED_ROWS = 1_000_000
MAX_QUEUED_BYTES = 256 << 20
_BATCH_ROWS, _BATCH_BYTES = 1024, 4 << 20  # a batch takes no further request past either
_LANE_ROWS, _LANE_SECONDS = 32, 0.01  # a further batch of one model starts for so many rows, or beside one so slow

_BRIEF_WORK = 8 << 20  # rows times the model's bytes that take about 0.2 ms


def is_brief(loaded: Loaded, rows: int) -> bool:
    return rows * loaded.size_bytes < _BRIEF_WORK


class _Item(NamedTuple):
    rows: Reals
    answer: asyncio.Future[Doubles]
    call: Call
    queued: float


@dataclass
class _Queue:
    items: deque[_Item] = field(default_factory=deque)
    lanes: set[asyncio.Task[None]] = field(default_factory=set)
    unclaimed_rows: int = 0  # queued since a lane last opened or took a batch,
    claimed: float = 0  # which was at this time

    def claim(self, now: float) -> None:
        self.unclaimed_rows, self.claimed = 0, now


class Batcher:
    """Rows must be valid when they are submitted, so that no request can fail its neighbours."""

    def __init__(self, name: str, score: Callable[[Loaded, Reals], Awaitable[Doubles]], lanes: int) -> None:
        """At most `lanes` batches of one model run at a time."""
        self._score, self._lanes = score, lanes
        self._queues: dict[tuple[Loaded, np.dtype[Any]], _Queue] = {}
        self._crowds: WeakKeyDictionary[Loaded, Crowd] = WeakKeyDictionary()
        self._rows = self._bytes = 0
        self._batch_rows, self._wait_seconds = metrics.BATCH_ROWS.labels(name), metrics.QUEUE_WAIT_SECONDS.labels(name)

    async def submit(self, loaded: Loaded, rows: Reals) -> Doubles:
        if self._rows and (self._rows + len(rows) > MAX_QUEUED_ROWS or self._bytes + rows.nbytes > MAX_QUEUED_BYTES):
            raise BusyError(f"The service has {self._rows:,} rows waiting; try again shortly.")
        key, loop = (loaded, rows.dtype), asyncio.get_running_loop()
        queue = self._queues.get(key) or self._queues.setdefault(key, _Queue())
        item = _Item(rows, loop.create_future(), current_call.get(), time.monotonic())
        queue.items.append(item)
        queue.unclaimed_rows += len(rows)
        # A product reads the whole model however few its rows, so a few rows do better to wait for a running batch.
        due = queue.unclaimed_rows >= _LANE_ROWS or item.queued - queue.claimed > _LANE_SECONDS
        if not queue.lanes or (due and len(queue.lanes) < self._lanes):
            queue.claim(item.queued)
            queue.lanes.add(loop.create_task(self._work_off(key, queue)))
        self._rows += len(rows)
        self._bytes += rows.nbytes
        try:
            return await item.answer
        finally:
            self._rows -= len(rows)
            self._bytes -= rows.nbytes

    async def _work_off(self, key: tuple[Loaded, np.dtype[Any]], queue: _Queue) -> None:
        crowd = self._crowds.get(key[0]) or self._crowds.setdefault(key[0], Crowd())
        while queue.items:
            if len(queue.items[0].rows) < _LANE_ROWS:
                await crowd.gather(queue.items)
            if not (batch := _take(queue.items)):
                break
            current_call.set(max(item.call for item in batch))  # the latest deadline
            rows = np.concatenate([item.rows for item in batch]) if len(batch) > 1 else batch[0].rows
            self._batch_rows.observe(len(rows))
            queue.claim(now := time.monotonic())
            self._wait_seconds.observe(now - batch[0].queued)
            try:
                _deal(batch, await self._score(key[0], rows))
            except Exception as error:
                _fail(batch, public_error(error))
        queue.lanes.discard(asyncio.current_task())
        if not queue.lanes:
            del self._queues[key]


def _is_full(rows: int, size: int) -> bool:
    return rows >= _BATCH_ROWS or size >= _BATCH_BYTES


def _take(items: deque[_Item]) -> list[_Item]:
    batch: list[_Item] = []
    rows = size = 0
    while items and not (batch and _is_full(rows + len(items[0].rows), size + items[0].rows.nbytes)):
        if not (item := items.popleft()).answer.done():  # else its caller has gone
            batch.append(item)
            rows, size = rows + len(item.rows), size + item.rows.nbytes
    return batch


def _deal(batch: list[_Item], scores: Doubles) -> None:
    start = 0
    for item in batch:
        if not item.answer.done():
            item.answer.set_result(scores[start : start + len(item.rows)])
        start += len(item.rows)


def _fail(batch: list[_Item], error: Exception) -> None:
    for item in batch:
        if not item.answer.done():
            item.answer.set_exception(error)
