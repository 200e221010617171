"""Screening a million rows through the command line, against pandas with PyOD; and one record, against a health check.

The table is synthetic. Both sides learn from 2,000 rows: with more, PyOD slows in proportion and Kernelgate does not.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import grpc
import numpy as np
import polars as pl
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

import kernelgate
from benchmarks.harness import Comparison, peer, race, show
from benchmarks.ledgers import ledger
from kernelgate_server.local import ServiceProcess, running

ROWS, COLUMNS, TRAINING_ROWS = 1_000_000, 20, 2000
_COMMAND = [sys.executable, "-m", "kernelgate"]
_MEMORY_LIMIT_MB = 1000


def compare() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as scratch, running(server := ServiceProcess(Path(scratch))):
        address = server.address
        with kernelgate.Client(address) as client:
            yield _one_record(client, address)
            past, table, out = (Path(scratch, name) for name in ("past.csv", "table.csv", "answers.jsonl"))
            _write_table(past, TRAINING_ROWS, seed=0)
            _write_table(table, ROWS, seed=1)
            client.train("toll", "numbers", past).wait()

        started = time.perf_counter()
        with out.open("wb") as answers:
            words = ["predict", "numbers", str(table), "--json", "--gateway", address]
            _, status, usage = os.wait4(subprocess.Popen([*_COMMAND, *words], stdout=answers).pid, 0)
        ours = time.perf_counter() - started
        with out.open("rb") as answers:
            assert status == 0 and sum(1 for _ in answers) == ROWS  # noqa: PT018
        yield Comparison("million rows: client's peak", "the limit", usage.ru_maxrss / 1000, _MEMORY_LIMIT_MB, 1, "MB")
        yield Comparison(
            "million rows: server's peak", "the limit", _peak_mb(server.process.pid), _MEMORY_LIMIT_MB, 1, "MB"
        )

        with peer("pyod", "pyod_screen.py", past, table, out) as screen:
            screen()  # it fits
            started = time.perf_counter()
            assert screen() == ROWS
            theirs = time.perf_counter() - started
        yield Comparison(f"million rows of {COLUMNS} numbers, file to answers", "pandas, PyOD OCSVM", ours, theirs, 5)


def _one_record(client: kernelgate.Client, address: str) -> Comparison:
    past = ledger(5000).drop("fraud")
    client.train("toll", "ledger", past).wait()
    records = ledger(200, seed=1).drop("fraud").to_dicts()
    with grpc.insecure_channel(address) as channel:
        health, request = _health_check(channel), HealthCheckRequest()
        times = race(
            {
                "ours": lambda: [client.toll.screen("ledger", record) for record in records],
                "health": lambda: [health(request) for _ in records],
            }
        )
    ours, theirs = (1000 * times[name] / len(records) for name in ("ours", "health"))
    return Comparison("one ledger record, through the SDK", "a health check", ours, theirs, 0.5, "ms")


def _health_check(channel: grpc.Channel) -> "grpc.UnaryUnaryMultiCallable[HealthCheckRequest, HealthCheckResponse]":
    method = "/grpc.health.v1.Health/Check"
    return channel.unary_unary(method, HealthCheckRequest.SerializeToString, HealthCheckResponse.FromString)


def _write_table(path: Path, rows: int, seed: int) -> None:
    """Correlated columns in three clusters, written in parts because a child's peak memory starts at its parent's."""
    shape, rng = np.random.default_rng(0), np.random.default_rng(seed)
    centres, mixing = shape.normal(0, 3, (3, COLUMNS)), shape.normal(0, 0.4, (COLUMNS, COLUMNS))
    with path.open("wb") as file:
        for start in range(0, rows, 50_000):
            count = min(50_000, rows - start)
            values = centres[rng.integers(3, size=count)] + rng.normal(size=(count, COLUMNS)) @ mixing
            pl.DataFrame(values).write_csv(file, include_header=not start, float_precision=4)


def _peak_mb(process: int) -> float:
    """Of the process that answers. The trainer is another."""
    return int(Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


if __name__ == "__main__":
    show(compare())
