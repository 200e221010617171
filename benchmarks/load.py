"""One load generator for every server. It sends bytes that are already encoded, to cost as little as it can."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

import grpc
import numpy as np
import psutil

from benchmarks.model_servers import Server
from kernelgate.channel import MESSAGE_OPTIONS

_MOST_CALLS = 200_000  # for each caller


@dataclass(frozen=True)
class Target:
    server: Server
    method: str
    request: bytes
    streaming: bool = False


@dataclass(frozen=True)
class Measured:
    per_second: float
    p50_seconds: float
    p99_seconds: float
    cpu_seconds: float  # the server's, for each request
    answer: bytes


def processes(pids: Sequence[int]) -> list[psutil.Process]:
    return [process for pid in pids for process in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True))]


async def first_answer(target: Target) -> bytes:
    """As soon as a server that is starting gives one."""
    options = [*MESSAGE_OPTIONS, *((f"grpc.{bound}_reconnect_backoff_ms", 100) for bound in ("initial", "max"))]
    async with grpc.aio.insecure_channel(target.server.address, options) as channel, asyncio.timeout(120):
        method: Any = channel.unary_unary(target.method)
        while True:
            try:
                answer: bytes = await method(target.request, wait_for_ready=True)
                return answer
            except grpc.RpcError:  # it listens, but has not loaded the model
                await asyncio.sleep(0.02)


async def measure(target: Target, callers: int, seconds: float) -> Measured:
    latencies: list[float] = []

    async def caller(ask: Callable[[], Awaitable[Any]]) -> None:
        for _ in range(_MOST_CALLS):
            sent = time.perf_counter()
            await ask()
            latencies.append((now := time.perf_counter()) - sent)
            if now > started + seconds:
                break

    async with grpc.aio.insecure_channel(target.server.address, MESSAGE_OPTIONS) as channel:
        asks = [_asker(channel, target) for _ in range(callers)]
        answer, *_ = await asyncio.gather(*(ask() for ask in asks))
        cpu, started = _cpu_seconds(target.server), time.perf_counter()
        await asyncio.gather(*map(caller, asks))
        elapsed, cpu = time.perf_counter() - started, _cpu_seconds(target.server) - cpu
    p50, p99 = np.percentile(latencies, (50, 99))
    return Measured(len(latencies) / elapsed, p50, p99, cpu / len(latencies), answer)


def _asker(channel: grpc.aio.Channel, target: Target) -> Callable[[], Awaitable[Any]]:
    if not target.streaming:
        method: Any = channel.unary_unary(target.method)
        return lambda: method(target.request)
    call: Any = channel.stream_stream(target.method)()

    async def ask() -> Any:
        await call.write(target.request)
        return await call.read()

    return ask


def _cpu_seconds(server: Server) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes(server.pids))
