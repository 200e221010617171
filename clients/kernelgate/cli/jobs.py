"""`kernelgate jobs`."""

from collections.abc import Sequence
from typing import Annotated

import typer
from typer import Argument, Option

from kernelgate.cli.follow import follow, say_outcome
from kernelgate.cli.options import Gateway, Json, ReportPath
from kernelgate.cli.terminal import local_time, say, say_json, say_table
from kernelgate.client import Client
from kernelgate.errors import StateError
from kernelgate.jobs import Job

commands = typer.Typer(help="Follow and cancel jobs.\n\nExample: kernelgate jobs list", no_args_is_help=True)

JobId = Annotated[str, Argument(metavar="ID", help="The job's id, from `kernelgate jobs list`.")]


@commands.command("list")
def list_jobs(
    limit: Annotated[int, Option(min=1, max=1000, help="How many to list.")] = 20,
    as_json: Json = False,
    gateway: Gateway = None,
) -> None:
    """List the newest jobs.

    Example: kernelgate jobs list --limit 5
    """
    with Client(gateway) as client:
        _say_jobs(client.jobs.list(limit), as_json)


@commands.command()
def show(
    job_id: JobId,
    wait: Annotated[bool, Option("--wait", help="Follow it to its end.")] = False,
    report: ReportPath = None,
    as_json: Json = False,
    gateway: Gateway = None,
) -> None:
    """Show a job's state or, once it has succeeded, its report.

    Example: kernelgate jobs show 3f9c2a1b7d04 --wait
    """
    with Client(gateway) as client:
        handle = client.jobs.attach(job_id)
        if wait:
            follow(handle, report, as_json)
        elif (job := handle.status()).state == "succeeded":
            say_outcome(job, report, as_json)
        elif report:
            raise StateError(f"The job {job.id} is {job.state}, so it has no report.")
        else:
            _say_jobs([job], as_json)


@commands.command()
def cancel(job_id: JobId, gateway: Gateway = None) -> None:
    """Stop a job.

    Example: kernelgate jobs cancel 3f9c2a1b7d04
    """
    with Client(gateway) as client:
        job = client.jobs.attach(job_id).cancel()
    say(f"The job {job.id} is cancelled." if job.state == "cancelled" else f"The job {job.id} had already {job.state}.")


def _say_jobs(jobs: Sequence[Job], as_json: bool) -> None:
    if as_json:
        for job in jobs:
            say_json(job)
    elif jobs:
        rows = (
            (
                j.id,
                j.kind,
                j.task,
                f"{j.model}@{j.version}" if j.version else j.model,
                local_time(j.created),
                j.state,
                j.error or j.progress.stage,
            )
            for j in jobs
        )
        say_table(("job", "kind", "task", "model", "queued", "state", ""), rows)
    else:
        say("There are no jobs yet.")
