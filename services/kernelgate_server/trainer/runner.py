"""One attempt at a job: minding the child process, and beating the heart."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import structlog

from kernelgate.errors import JobError, UnavailableError
from kernelgate.v1 import jobs_pb2
from kernelgate_core.run import Progress
from kernelgate_server.runtime.call import Call, current_call
from kernelgate_server.runtime.errors import public_error
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.trainer.fitter import PUBLISHING, Fitter, Order, Outcome, options_of

ATTEMPTS = 3
_BEAT_SECONDS = 0.25

Beat = Callable[[Progress], None]
"""Records a job's progress. Raises `UnavailableError`, or a `BaseException` if the job is no longer this trainer's."""

log = structlog.get_logger()


class Runner:
    """Runs this trainer's jobs, one at a time. It never touches the store, so no slow store can stop its beats."""

    def __init__(self, resources: Resources) -> None:
        self._settings, self._workers = resources.settings, resources.workers.count
        self._spare = Fitter(self._settings)
        self._stopping = threading.Event()

    def run(self, job: str, signature: str, spec: jobs_pb2.JobSpec, beat: Beat) -> dict[str, Any]:
        """The fields that the finished job gets: `version` and `live`, or `error`."""
        current_call.set(Call(request_id=job))
        log.info("job started", task=spec.task, model=spec.model)
        limit = options_of(spec.options).budget_seconds + self._settings.job_limit_seconds
        try:
            outcome = self._persevere(Order(job, signature, spec, self._workers), beat, limit)
        except Exception as error:
            outcome = {"error": str(public_error(error))}
        log.info("job failed" if "error" in outcome else "job succeeded", version=outcome.get("version"))
        return outcome

    def stop(self) -> None:
        """A job in progress is left with no outcome."""
        self._stopping.set()
        self._spare.stop()

    def _persevere(self, order: Order, beat: Beat, limit_seconds: float) -> Outcome:
        started = time.monotonic()
        for _ in range(ATTEMPTS):
            fitter = self._spare
            try:
                fitter.give(order)
                return _mind(fitter, beat, started, limit_seconds)
            except (EOFError, OSError):
                if self._stopping.is_set():
                    raise SystemExit from None
                log.warning("the fitting process died")
            finally:
                ending = fitter.stop()
                if not self._stopping.is_set():
                    self._spare = Fitter(self._settings)
        cause = ", which usually means that memory ran out" if ending == "SIGKILL" else ""
        raise JobError(f"The job's process died {ATTEMPTS} times, last with {ending}{cause}.")


def _mind(fitter: Fitter, beat: Beat, started: float, limit_seconds: float) -> Outcome:
    """The fit goes on while the database is away. Publishing waits for a beat, which shows that the job is ours."""
    progress, beaten, asked = Progress("starting"), 0.0, False
    while time.monotonic() - started < limit_seconds:
        if asked or time.monotonic() - beaten >= _BEAT_SECONDS:
            with suppress(UnavailableError):
                beat(progress)
                if asked:
                    fitter.allow_publishing()
                    asked = False
            beaten = time.monotonic()
        news = fitter.news(_BEAT_SECONDS)
        if isinstance(news, dict):
            return news
        if news:
            progress, asked = news, news == PUBLISHING
    raise JobError(f"The job was stopped at its time limit of {limit_seconds:g} seconds, while {progress.stage}.")
