"""The durable queue of jobs, on DBOS. Its methods block, and raise `UnavailableError` while the database is away."""

import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import structlog
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from dbos import error as dbos_error
from google.protobuf.json_format import MessageToDict, ParseDict
from sqlalchemy.exc import SQLAlchemyError

from kernelgate.convert import enum_names
from kernelgate.errors import BusyError, InputError, NotFoundError, StateError, UnavailableError
from kernelgate.v1 import jobs_pb2 as pb
from kernelgate_core.run import Progress
from kernelgate_server.runtime.settings import Settings
from kernelgate_server.store.job_files import JobFiles
from kernelgate_server.store.names import parse
from kernelgate_server.trainer.runner import ATTEMPTS, Runner

MAX_WAITING_JOBS = 100
DATABASE_AWAY = "The job database cannot be reached or written, so no job can start or be read now."

_APPLICATION, _QUEUE = "kernelgate", "jobs"
_OPEN = ["ENQUEUED", "PENDING"]
_STATES = {
    "ENQUEUED": pb.JOB_STATE_QUEUED,
    "PENDING": pb.JOB_STATE_RUNNING,
    "SUCCESS": pb.JOB_STATE_SUCCEEDED,
    "CANCELLED": pb.JOB_STATE_CANCELLED,
}
_FAILURES = {
    "MAX_RECOVERY_ATTEMPTS_EXCEEDED": f"The trainer died {ATTEMPTS} times while it ran this job, so it was given up.",
    "ERROR": "Something failed inside the trainer; its log has the details.",
}

log = structlog.get_logger()


class JobQueue:
    def __init__(self, settings: Settings, runner: Runner, files: JobFiles) -> None:
        self._settings, self._runner, self._files = settings, runner, files
        self._trainer, self._open = secrets.token_hex(8), False  # no restart resumes a job; only adoption does
        try:
            # DBOS itself waits out an outage, and then sleeps on for up to 90 seconds. Its client can fail at once.
            self._client = DBOSClient(
                system_database_url=settings.database_url,
                serializer=DBOSPortableJSONSerializer(),
                application_name=_APPLICATION,
                lazy=True,
                retry_connection_errors=False,
                sys_db_idle_transaction_timeout_sec=settings.job_lapse_seconds,  # or a frozen trainer locks its job
            )
        except (SQLAlchemyError, dbos_error.DBOSException, ValueError):
            raise InputError("Cannot start: --database is not a URL such as postgresql://USER@HOST/NAME.") from None

        @DBOS.step(name="attempt")
        def attempt(job: str, signature: str, spec: dict[str, Any]) -> dict[str, Any]:
            return runner.run(job, signature, ParseDict(spec, pb.JobSpec()), partial(self._beat, job))

        @DBOS.workflow(name="job", max_recovery_attempts=ATTEMPTS - 1)
        def workflow(job: str, signature: str, spec: dict[str, Any]) -> dict[str, Any]:
            outcome = attempt(job, signature, spec)
            with suppress(UnavailableError):  # the janitor will see to it
                files.remove_upload(job)
            return outcome

    def open(self) -> None:
        """Create the tables if need be, and begin to take jobs."""
        if self._open:
            return
        try:
            self._client.check_connection()
            DBOS(
                config={
                    "name": _APPLICATION,
                    "system_database_url": self._settings.database_url,
                    "application_version": "1",  # by default a hash of the source, which strands jobs at each release
                    "executor_id": self._trainer,
                    "serializer": DBOSPortableJSONSerializer(),
                    "log_level": "WARNING",
                }
            )
            DBOS.launch()
            DBOS.register_queue(_QUEUE, worker_concurrency=1, polling_interval_sec=0.5, on_conflict="always_update")
        except Exception as error:
            DBOS.destroy()
            log.warning("cannot open the job database", cause=str(error).partition("\n")[0])
            raise UnavailableError(DATABASE_AWAY) from error
        self._open = True

    def close(self) -> None:
        """A job that was running goes back in the queue, and that does not count as one of its attempts."""
        self._runner.stop()
        DBOS.destroy()
        with suppress(UnavailableError), self._database() as database:  # else it is adopted once its beats lapse
            for status in self._statuses(status="PENDING", executor_id=self._trainer):
                database.resume_workflow(status.workflow_id, queue_name=_QUEUE)

    def known(self, job: str, spec: pb.JobSpec) -> pb.Job | None:
        """The job that an earlier try of this request made. If there is none, makes sure that there is room."""
        for status in self._statuses(workflow_ids=[job], load_input=True):
            if status.input and ParseDict(status.input["args"][2], pb.JobSpec()) != spec:
                raise StateError(f"The request id '{job}' was used for another job.")
            return _job(status)
        if len(self._statuses(status=_OPEN)) >= MAX_WAITING_JOBS:
            raise BusyError(f"{MAX_WAITING_JOBS} jobs are waiting, which is the limit; try again when some have ended.")
        return None

    def add(self, job: str, spec: pb.JobSpec) -> pb.Job:
        name, version = parse(spec.model)
        attributes = {"kind": spec.kind, "task": spec.task, "model": name, "version": version or 0}
        with self._database() as database:
            database.enqueue(
                {"workflow_name": "job", "queue_name": _QUEUE, "workflow_id": job, "attributes": attributes},
                job,
                f"{job}/{secrets.token_hex(4)}",
                MessageToDict(spec),
            )
        DBOS.wake_queue(_QUEUE)
        return self.get(job)

    def get(self, job: str) -> pb.Job:
        if found := self.find([job]):
            return found[0]
        raise NotFoundError(f"There is no job '{job}'; `kernelgate jobs list` shows the newest.")

    def find(self, jobs: list[str]) -> list[pb.Job]:
        return list(map(_job, self._statuses(workflow_ids=jobs))) if jobs else []

    def newest(self, limit: int) -> list[pb.Job]:
        return list(map(_job, self._statuses(limit=limit, sort_desc=True)))

    def cancel(self, job: str) -> pb.Job:
        if self.get(job).state in (pb.JOB_STATE_QUEUED, pb.JOB_STATE_RUNNING):
            with self._database() as database:
                database.cancel_workflow(job)
        return self.get(job)

    def counts(self) -> dict[str, int]:
        yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
        statuses = self._statuses(status=_OPEN) + self._statuses(completed_after=yesterday)
        counts = Counter[int](_job(status).state for status in statuses)
        return {name: counts[state] for state, name in enum_names(pb.JobState.DESCRIPTOR).items() if state}

    def heartbeats(self) -> dict[str, tuple[str, int]]:
        """For each trainer that has a job, that job and the time of its last beat. This one too can drop a job."""
        running = self._statuses(status="PENDING")
        return {s.executor_id: (s.workflow_id, s.updated_at or 0) for s in running if s.executor_id}

    def adopt_from(self, trainer: str) -> None:
        DBOS.recover_workflows([trainer])

    def _beat(self, job: str, progress: Progress) -> None:
        with self._database() as database:
            if not self._statuses(workflow_ids=[job], status="PENDING", executor_id=self._trainer):
                raise dbos_error.DBOSWorkflowCancelledError(f"{job} was cancelled or adopted")
            database.update_workflow_attributes(job, {"progress": asdict(progress)}, merge=True)

    def _statuses(self, *, load_input: bool = False, **which: Any) -> list[WorkflowStatus]:
        with self._database() as database:
            return database.list_workflows(load_input=load_input, **which)

    @contextmanager
    def _database(self) -> Iterator[DBOSClient]:
        if not self._open:
            raise UnavailableError(DATABASE_AWAY)
        try:
            yield self._client
        except SQLAlchemyError as error:
            log.warning("the job database failed", cause=str(error).partition("\n")[0])
            raise UnavailableError(DATABASE_AWAY) from error


def _job(status: WorkflowStatus) -> pb.Job:
    fields = (status.attributes or {}) | (status.output or {})
    if status.status != "PENDING":
        fields.pop("progress", None)
    job = pb.Job(id=status.workflow_id, **fields)
    job.error = job.error or _FAILURES.get(status.status, "")
    job.state = pb.JOB_STATE_FAILED if job.error else _STATES[status.status]
    job.created.FromMilliseconds(status.created_at or 0)
    if status.status not in _OPEN:
        job.finished.FromMilliseconds(status.completed_at or status.updated_at or 0)
    return job
