"""The durable queue of jobs, on DBOS. Its methods block, for as long as the database is away."""

import secrets
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from google.protobuf.json_format import MessageToDict, ParseDict

from kernelgate.convert import enum_names
from kernelgate.errors import BusyError, NotFoundError, StateError, UnavailableError
from kernelgate.v1 import jobs_pb2 as pb
from kernelgate_server.store.job_files import JobFiles
from kernelgate_server.store.names import parse
from kernelgate_server.trainer.runner import ATTEMPTS, Runner

MAX_WAITING_JOBS = 100

_QUEUE = "jobs"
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


class JobQueue:
    def __init__(self, database_url: str, runner: Runner, files: JobFiles) -> None:
        self._database_url, self._runner, self._files = database_url, runner, files

        @DBOS.step(name="attempt")
        def attempt(job: str, signature: str, spec: dict[str, Any]) -> dict[str, Any]:
            return runner.run(job, signature, ParseDict(spec, pb.JobSpec()))

        @DBOS.workflow(name="job", max_recovery_attempts=ATTEMPTS - 1)
        def workflow(job: str, signature: str, spec: dict[str, Any]) -> dict[str, Any]:
            outcome = attempt(job, signature, spec)
            with suppress(UnavailableError):  # the janitor will see to it
                files.remove_upload(job)
            return outcome

    def open(self) -> None:
        DBOS(
            config={
                "name": "kernelgate",
                "system_database_url": self._database_url,
                "application_version": "1",  # by default a hash of the source, which strands jobs at each release
                "executor_id": secrets.token_hex(8),  # no restart resumes a job by itself; only adoption does
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )
        try:
            DBOS.launch()
            DBOS.register_queue(_QUEUE, worker_concurrency=1, polling_interval_sec=0.5, on_conflict="always_update")
        except Exception:
            DBOS.destroy()
            raise

    def close(self) -> None:
        """A job that was running goes back in the queue, and that does not count as one of its attempts."""
        self._runner.stop()
        DBOS.destroy()
        if job := self._runner.current:
            client = DBOSClient(system_database_url=self._database_url, serializer=DBOSPortableJSONSerializer())
            if client.retrieve_workflow(job).get_status().status == "PENDING":
                client.resume_workflow(job, queue_name=_QUEUE)
            client.destroy()

    def known(self, job: str, spec: pb.JobSpec) -> pb.Job | None:
        """The job that an earlier try of this request made. If there is none, makes sure that there is room."""
        if status := DBOS.get_workflow_status(job):
            if status.input and ParseDict(status.input["args"][2], pb.JobSpec()) != spec:
                raise StateError(f"The request id '{job}' was used for another job.")
            return _job(status)
        if len(_statuses(status=_OPEN)) >= MAX_WAITING_JOBS:
            raise BusyError(f"{MAX_WAITING_JOBS} jobs are waiting, which is the limit; try again when some have ended.")
        return None

    def add(self, job: str, spec: pb.JobSpec) -> pb.Job:
        name, version = parse(spec.model)
        attributes = {"kind": spec.kind, "task": spec.task, "model": name, "version": version or 0}
        DBOS.enqueue_workflow_with_options(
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
        return list(map(_job, _statuses(workflow_ids=jobs))) if jobs else []

    def newest(self, limit: int) -> list[pb.Job]:
        return list(map(_job, _statuses(limit=limit, sort_desc=True)))

    def cancel(self, job: str) -> pb.Job:
        if self.get(job).state in (pb.JOB_STATE_QUEUED, pb.JOB_STATE_RUNNING):
            DBOS.cancel_workflow(job)
            self._files.remove_upload(job)
        return self.get(job)

    def counts(self) -> dict[str, int]:
        yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
        counts = Counter[int](
            _job(status).state for status in _statuses(status=_OPEN) + _statuses(completed_after=yesterday)
        )
        return {name: counts[state] for state, name in enum_names(pb.JobState.DESCRIPTOR).items() if state}

    def heartbeats(self) -> dict[str, tuple[str, int]]:
        """For each other trainer that has a job, that job and the time of its last beat."""
        running = _statuses(status="PENDING")
        return {
            s.executor_id: (s.workflow_id, s.updated_at or 0)
            for s in running
            if s.executor_id and s.executor_id != DBOS.executor_id
        }

    def adopt_from(self, trainer: str) -> None:
        DBOS.recover_workflows([trainer])


def _statuses(**which: Any) -> list[WorkflowStatus]:
    return DBOS.list_workflows(load_input=False, **which)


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
