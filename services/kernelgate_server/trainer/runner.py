"""One attempt at a job: minding the child process, beating the heart, and publishing."""

import threading
import time
from dataclasses import asdict
from typing import Any

import structlog
from dbos import DBOS
from dbos import error as dbos_error

from kernelgate.errors import JobError, UnavailableError
from kernelgate.v1 import jobs_pb2
from kernelgate_core.run import Progress
from kernelgate_server.runtime.call import Call, current_call
from kernelgate_server.runtime.errors import public_error
from kernelgate_server.runtime.reports import report_message
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.store.job_files import JobFiles
from kernelgate_server.trainer.fitter import Done, Fitter, Order, options_of

ATTEMPTS = 3
_BEAT_SECONDS = 0.25
_STORE_RETRY_SECONDS = 2

log = structlog.get_logger()


class Runner:
    """Runs this trainer's jobs, one at a time."""

    def __init__(self, resources: Resources) -> None:
        self._resources, self._files = resources, JobFiles(resources.bucket)
        self._spare = Fitter(resources.settings)
        self._stopping = threading.Event()
        self.current: str | None = None

    def run(self, job: str, signature: str, spec: jobs_pb2.JobSpec) -> dict[str, Any]:
        """The fields that the finished job gets: `version` and `live`, or `error`."""
        current_call.set(Call(request_id=job))
        log.info("job started", task=spec.task, model=spec.model)
        limit = options_of(spec.options).budget_seconds + self._resources.settings.job_limit_seconds
        self.current = job
        try:
            outcome = self._persevere(Order(job, signature, spec, self._resources.workers.count), limit)
        except Exception as error:
            outcome = {"error": str(public_error(error))}
        finally:
            if not self._stopping.is_set():
                self.current = None
        log.info("job failed" if "error" in outcome else "job succeeded", version=outcome.get("version"))
        return outcome

    def stop(self) -> None:
        self._stopping.set()
        self._spare.stop()

    def _persevere(self, order: Order, limit_seconds: float) -> dict[str, Any]:
        """A store that is away, or full, delays the job, and loses none of its work."""
        deadline, done = time.monotonic() + limit_seconds, None
        while True:
            try:
                done = done or self._fit(order, deadline, limit_seconds)
                self._beat(order.job, Progress("publishing"))
                return self._publish(order, done)
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                self._beat(order.job, Progress("waiting for the store, which is full or cannot be reached"))
                self._stopping.wait(_STORE_RETRY_SECONDS)

    def _fit(self, order: Order, deadline: float, limit_seconds: float) -> Done:
        for _ in range(ATTEMPTS):
            self._beat(order.job, Progress("starting"))
            fitter = self._spare
            try:
                fitter.give(order)
                if done := self._mind(fitter, order.job, deadline):
                    return done
                raise JobError(f"The job was stopped at its time limit of {limit_seconds:g} seconds.")
            except (EOFError, OSError):
                log.warning("the fitting process died")
            finally:
                ending = fitter.stop()
                if not self._stopping.is_set():
                    self._spare = Fitter(self._resources.settings)
        cause = ", which usually means that memory ran out" if ending == "SIGKILL" else ""
        raise JobError(f"The job's process died {ATTEMPTS} times, last with {ending}{cause}.")

    def _mind(self, fitter: Fitter, job: str, deadline: float) -> Done | None:
        progress, beaten = Progress("starting"), time.monotonic()
        while time.monotonic() < deadline:
            news = fitter.news(_BEAT_SECONDS)
            if isinstance(news, Done):
                return news
            progress = news or progress
            if time.monotonic() - beaten >= _BEAT_SECONDS:
                self._beat(job, progress)
                beaten = time.monotonic()
        return None

    def _beat(self, job: str, progress: Progress) -> None:
        """Record the progress, or leave the job, with no outcome recorded, if it is no longer this trainer's."""
        try:
            if not self._stopping.is_set():
                [status] = DBOS.list_workflows(workflow_ids=[job], load_input=False, load_output=False)
                if (status.status, status.executor_id) != ("PENDING", DBOS.executor_id):
                    raise dbos_error.DBOSWorkflowCancelledError(f"{job} was cancelled or adopted")
                DBOS.update_workflow_attributes(job, {"progress": asdict(progress)}, merge=True)
        finally:
            if self._stopping.is_set():
                raise SystemExit

    def _publish(self, order: Order, done: Done) -> dict[str, Any]:
        self._files.put_report(order.job, report_message(done.report))
        if not done.model_file:
            return {}
        spec, versions = order.spec, self._resources.versions
        version, live = versions.publish(spec.model, done.model_file, promote=spec.promote, job=order.signature)
        return {"version": version, "live": live}
