"""Timing contenders side by side. A benchmark is a module whose `compare()` yields `Comparison`s."""

import json
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import rich
from rich.markup import escape
from rich.table import Table

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"


@dataclass(frozen=True)
class Comparison:
    """Two costs of the same job, such as seconds, and the least that `theirs / ours` should be."""

    case: str
    peer: str
    ours: float
    theirs: float
    goal: float | None = None
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def comparisons_of(name: str) -> list[Comparison]:
    return list(import_module(f"benchmarks.{name}").compare())


def race(contenders: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Each contender's median seconds. They take turns, after a round to warm up, so all meet the same noise."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            started = time.perf_counter()
            contender()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def peer_python(name: str) -> Path:
    """The interpreter of a venv that holds `peers/NAME.txt`, made on first use."""
    wanted, folder = ROOT / "benchmarks" / "peers" / f"{name}.txt", ROOT / ".venv-peers" / name
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run([python, "-m", "pip", "install", "-qq", "-r", wanted], check=True)
        installed.write_text(wanted.read_text())
    return python


@contextmanager
def peer(environment: str, script: str, *arguments: object) -> Iterator[Callable[[], Any]]:
    """A contender in its own venv: `peers/SCRIPT` does its job for each line read, and prints a line of JSON."""
    command = [peer_python(environment), ROOT / "benchmarks" / "peers" / script, *arguments]
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def call() -> Any:
            assert child.stdout is not None
            print(file=child.stdin, flush=True)
            return json.loads(child.stdout.readline() or sys.exit(f"{script} ended early"))

        yield call


def show(comparisons: Iterable[Comparison]) -> None:
    table = Table("case", "Kernelgate", "peer", "its figure", "ratio", "goal")
    for c in comparisons:
        goal = "" if c.goal is None else f"{c.goal:.3g}x {'met' if c.ratio >= c.goal else 'MISSED'}"
        ours, theirs = f"{c.ours:.3g} {c.unit}", f"{c.theirs:.3g} {c.unit}"
        table.add_row(escape(c.case), ours, escape(c.peer), theirs, f"{c.ratio:.2f}x", goal)
    rich.print(table)
