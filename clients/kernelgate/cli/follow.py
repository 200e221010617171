"""Waiting for a job behind a progress bar, and saying how it went."""

from pathlib import Path

import typer

from kernelgate.cli.summary import say_report
from kernelgate.cli.terminal import say, say_json, warn
from kernelgate.images import file_errors
from kernelgate.jobs import Job, JobHandle
from kernelgate.transport import Blocking

_INTERRUPTED = 130


def follow(handle: JobHandle[Blocking], report: Path | None, as_json: bool) -> None:
    try:
        job = _wait(handle)
    except KeyboardInterrupt:
        warn(f"The job goes on. To follow it again: kernelgate jobs show {handle.id} --wait")
        warn(f"To stop it: kernelgate jobs cancel {handle.id}")
        raise typer.Exit(_INTERRUPTED) from None
    say_outcome(job, report, as_json)


def say_outcome(job: Job, report: Path | None, as_json: bool) -> None:
    """For a job that has succeeded."""
    reference = f"{job.model}@{job.version}"
    if as_json:
        say_json(job)
    else:
        say_report(job.report)
        if job.kind == "train":
            promote = f"It is not live yet; to make it so: kernelgate models promote {reference}"
            say(f"\nTrained {reference}. {'It is live.' if job.live else promote}")
    if report:
        from kernelgate.drawing.report import report_page

        with file_errors(report, "write"):
            report.parent.mkdir(parents=True, exist_ok=True)
            report.write_text(report_page(job), encoding="utf-8")
        warn(f"Wrote {report}")


def _wait(handle: JobHandle[Blocking]) -> Job:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn(), TextColumn("{task.fields[best]}"))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("queued", total=None, best="")

        def show(job: Job) -> None:
            now = job.progress
            bar.update(task, description=now.stage or job.state, completed=now.done)
            bar.tasks[task].total = now.total + 1 if now.total else None  # a bar that is full would stop the clock
            if now.best_score is not None:
                bar.update(task, best=f"best score so far {now.best_score:.3f}")

        return handle.wait(on_progress=show)
