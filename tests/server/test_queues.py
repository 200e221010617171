"""The queues for the compute threads and for batches."""

import asyncio
import itertools
import threading
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from kernelgate import BusyError, KernelgateError
from kernelgate_server.runtime import batching, gathering
from kernelgate_server.runtime.workers import MAX_HELD_BYTES, TASKS_A_WORKER, Workers


async def started(*calls):
    tasks = list(map(asyncio.create_task, calls))
    await asyncio.sleep(0)
    return tasks


def test_a_full_queue_refuses_and_work_whose_caller_has_gone_never_runs():
    workers, go, ran = Workers(1), threading.Event(), []

    async def fill():
        work = [partial(go.wait, 60), *(partial(ran.append, number) for number in range(TASKS_A_WORKER - 1))]
        _, *waiting = await started(*map(workers.run, work))
        with pytest.raises(BusyError):
            await workers.run(int)
        for task in waiting[1::2]:
            task.cancel()
        await asyncio.wait(waiting[1::2])
        go.set()
        await workers.run(int)

    asyncio.run(fill())
    assert ran == list(range(0, TASKS_A_WORKER - 1, 2))


def test_held_bytes_are_bounded_and_given_back():
    workers = Workers(1)
    for _ in range(2):
        with workers.holding() as first, workers.holding() as second:
            first(MAX_HELD_BYTES - 1)
            second(1)
            with pytest.raises(BusyError):
                second(1)


class Model:
    """All that a batcher needs of a loaded model is its identity."""


class Scorer:
    """Sums rows, once it is let go. A negative sum is a failure."""

    def __init__(self):
        self.batches, self.busy, self.go = [], asyncio.Event(), asyncio.Event()
        self.submit = partial(batching.Batcher("test", self.score, lanes=1).submit, Model())

    async def score(self, _, rows):
        self.batches.append(rows[:, 0].tolist())
        self.busy.set()
        await self.go.wait()
        if rows.sum() < 0:
            raise RuntimeError("a private detail")
        return rows.sum(axis=1)


def column(*values):
    return np.array(values, float)[:, None]


def test_what_queued_meanwhile_is_one_batch_less_the_cancelled():
    async def run():
        scorer = Scorer()
        [first] = await started(scorer.submit(column(1)))
        await scorer.busy.wait()
        second, gone, third = await started(*map(scorer.submit, (column(2, 3), column(4), column(5))))
        first.cancel()
        gone.cancel()
        scorer.go.set()
        return [(await second).tolist(), (await third).tolist()], scorer.batches

    assert asyncio.run(run()) == ([[2, 3], [5]], [[1], [2, 3, 5]])


def test_a_batch_that_fails_hides_the_cause_and_spares_the_next():
    async def run():
        scorer = Scorer()
        scorer.go.set()
        with pytest.raises(KernelgateError, match=r"^Something failed inside the server"):
            await scorer.submit(column(-1))
        return (await scorer.submit(column(1))).tolist()

    assert asyncio.run(run()) == [1]


@pytest.mark.parametrize("shape", [(batching.MAX_QUEUED_ROWS, 1), (1, batching.MAX_QUEUED_BYTES // 8)])
def test_waiting_rows_are_bounded_in_number_and_in_bytes(shape):
    async def run():
        scorer = Scorer()
        [large] = await started(scorer.submit(np.broadcast_to(1.0, shape)))
        with pytest.raises(BusyError):
            await scorer.submit(column(1))
        scorer.go.set()
        await large
        return (await scorer.submit(column(1))).tolist()

    assert asyncio.run(run()) == [1]


def test_a_crowd_is_gathered_and_a_lone_caller_seldom_waits(monkeypatch):
    monkeypatch.setattr(gathering, "time", Mock(monotonic=partial(next, itertools.count(0, 1e-4))))
    crowd = gathering.Crowd()

    def batch(callers):
        """Its size, and whether it waited for a request that never came. One request comes at each turn of the loop."""
        waiting, in_vain = [0], False
        for _ in crowd.gather(waiting).__await__():
            if not (in_vain := len(waiting) == callers):
                waiting.append(0)
        return len(waiting), in_vain

    for callers, size in ((40, 12), (5, 5), (1, 1), (16, 12)):
        sizes, waits = zip(*[batch(callers) for _ in range(1200)][200:], strict=True)
        assert set(sizes) == {size}
        assert sum(waits) < sum(sizes) / 100
