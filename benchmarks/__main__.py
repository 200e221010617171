"""Run every benchmark, or those named, and print a table and a chart: `python -m benchmarks [NAME...]`."""

import math
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import rich
from rich.bar import Bar
from rich.markup import escape
from rich.table import Table

from benchmarks.harness import DATA, Comparison, comparisons_of, show

BENCHMARKS = ("serving", "predictor", "search", "scan", "motion", "fire", "texture", "toll", "interfaces")


def main() -> None:
    names = sys.argv[1:] or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark '{unknown.pop()}'; choose from {', '.join(BENCHMARKS)}.")
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # a contender that wants threads starts its own
    comparisons = []
    for name in names:
        print(f"Running {name}.", flush=True)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            try:
                comparisons += fresh.submit(comparisons_of, name).result()
            except FileNotFoundError as error:
                if DATA.is_dir():
                    raise
                print(f"Skipped, since it needs {error.filename or DATA}.")
    show(comparisons)
    _chart(comparisons)


def _chart(comparisons: list[Comparison]) -> None:
    logs = [math.log10(comparison.ratio) for comparison in comparisons]
    low, high = min(0, *logs), max(0.1, *logs)
    chart = Table("case", "the peer's cost over ours, on a log scale from 1x", "", box=None)
    for comparison, log in zip(comparisons, logs, strict=True):
        colour = "red" if comparison.ratio < (comparison.goal or 0) else "green"
        bar = Bar(high - low, min(log, 0) - low, max(log, 0) - low, width=50, color=colour)
        chart.add_row(escape(comparison.case), bar, f"{comparison.ratio:.3g}x")
    rich.print(chart)


if __name__ == "__main__":
    main()
