"""`client.jobs`: training and evaluation, which go on whether or not the client stays."""

import secrets
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Literal

from kernelgate.convert import to_plain
from kernelgate.errors import DeadlineError, JobError, UnavailableError
from kernelgate.operation import Api, Mode, operation
from kernelgate.records import TableInput
from kernelgate.report import Report
from kernelgate.upload import pack
from kernelgate.v1 import jobs_pb2 as pb
from kernelgate.v1.jobs_pb2_grpc import JobServiceStub
from kernelgate.wire import chunks

_POLL_SECONDS = 0.15
_OUTAGE_SECONDS = 120  # how long `wait` bears with a gateway or trainer that is restarting


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int  # 0 when unknown
    best_score: float | None


@dataclass(frozen=True)
class Job:
    id: str
    kind: Literal["train", "evaluate"]
    task: str
    model: str
    version: int  # the one that it published or evaluates; 0 until there is one
    live: bool
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: Progress
    error: str
    created: datetime
    finished: datetime | None
    report: Report  # empty until it has succeeded, and in a list of jobs

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")


class JobHandle(Api[Mode]):
    """A job that can be waited for or cancelled."""

    def __init__(self, transport: Mode, stub: JobServiceStub, job_id: str) -> None:
        super().__init__(transport)
        self._stub, self.id = stub, job_id

    async def _status(self) -> Job:
        return to_plain(Job, (await self._transport.call(self._stub.GetJob, pb.GetJobRequest(id=self.id))).job)

    @operation
    async def status(self) -> Job:
        return await self._status()

    @operation
    async def cancel(self) -> Job:
        return to_plain(Job, (await self._transport.call(self._stub.CancelJob, pb.CancelJobRequest(id=self.id))).job)

    @operation
    async def wait(self, *, timeout: float | None = None, on_progress: Callable[[Job], None] | None = None) -> Job:
        """The job once it has succeeded. Raises `JobError` if it fails or is cancelled."""
        job = await self._status()
        started = heard = time.monotonic()
        while not job.ended:
            if on_progress:
                on_progress(job)
            if timeout is not None and time.monotonic() - started > timeout:
                raise DeadlineError(f"The job {self.id} is still {job.state} after {timeout:g} seconds.")
            await self._transport.sleep(_POLL_SECONDS)
            try:
                job, heard = await self._status(), time.monotonic()
            except (UnavailableError, DeadlineError):
                if time.monotonic() - heard > _OUTAGE_SECONDS:
                    raise
        if job.state != "succeeded":
            raise JobError(job.error or f"The job {self.id} was cancelled.")
        return job


class Jobs(Api[Mode]):
    def __init__(self, transport: Mode) -> None:
        super().__init__(transport)
        self._stub = JobServiceStub(transport.channel)

    def attach(self, job_id: str) -> JobHandle[Mode]:
        """A handle to a job that any client started."""
        return JobHandle(self._transport, self._stub, job_id)

    @operation
    async def list(self, limit: int = 50) -> tuple[Job, ...]:
        """The newest jobs first."""
        response = await self._transport.call(self._stub.ListJobs, pb.ListJobsRequest(limit=limit))
        return tuple(to_plain(Job, job) for job in response.jobs)

    async def _submit(self, spec: pb.JobSpec, data: TableInput, request_id: str) -> JobHandle[Mode]:
        head = pb.CreateJobRequest(request_id=request_id or secrets.token_hex(6), spec=spec)
        with tempfile.TemporaryFile() as archive:
            await self._transport.run(lambda: pack(spec.task, data, archive))
            requests = chain([head], (pb.CreateJobRequest(chunk=chunk) for chunk in chunks(archive)))
            return self.attach((await self._transport.upload(self._stub.CreateJob, requests)).job.id)
