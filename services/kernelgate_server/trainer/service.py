"""The trainer service."""

import asyncio
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from kernelgate.errors import InputError, UnavailableError
from kernelgate.upload import MAX_UPLOAD_BYTES
from kernelgate.v1 import jobs_pb2 as pb
from kernelgate.v1 import trainer_pb2
from kernelgate_core.options import check_options
from kernelgate_server.runtime.requests import first_of, receive_chunks
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.runtime.rpc import Endpoint
from kernelgate_server.runtime.streams import Slots
from kernelgate_server.store.job_files import JobFiles
from kernelgate_server.store.names import checked
from kernelgate_server.trainer.archive import Archive
from kernelgate_server.trainer.fitter import options_of
from kernelgate_server.trainer.janitor import Janitor
from kernelgate_server.trainer.queue import DATABASE_AWAY, JobQueue
from kernelgate_server.trainer.runner import Runner

Result = TypeVar("Result")

MAX_UPLOADS = 8
MAX_LISTED = 1000
_DATABASE_SECONDS = 10
_DATABASE_CALLS = 4  # one less than the client has connections, which leaves one for the heartbeat


class Trainer:
    def __init__(self, resources: Resources, queue: JobQueue, files: JobFiles) -> None:
        self._versions, self._queue, self._files = resources.versions, queue, files
        self._uploads = Slots(MAX_UPLOADS, "uploads")
        self._database = ThreadPoolExecutor(_DATABASE_CALLS, thread_name_prefix="database")

    async def CreateJob(self, requests: AsyncIterator[pb.CreateJobRequest]) -> pb.CreateJobResponse:
        head = await first_of(requests)
        job, spec = checked(head.request_id, "request id"), head.spec
        await asyncio.to_thread(self._check, spec)
        if known := await self._ask(lambda: self._queue.known(job, spec)):
            return pb.CreateJobResponse(job=known)
        with self._uploads.take(), tempfile.TemporaryFile() as file:
            try:
                await receive_chunks(head, requests, file.write, "data set", MAX_UPLOAD_BYTES)
                file.flush()
            except OSError as error:
                raise UnavailableError(f"The trainer cannot hold the upload: {error.strerror}.") from error
            await asyncio.to_thread(Archive, file)
            file.seek(0)
            await asyncio.to_thread(self._files.put_upload, job, file)
        return pb.CreateJobResponse(job=await self._ask(lambda: self._queue.add(job, spec)))

    async def GetJob(self, request: pb.GetJobRequest) -> pb.GetJobResponse:
        job = await self._ask(lambda: self._queue.get(checked(request.id, "job id")))
        if job.state == pb.JOB_STATE_SUCCEEDED:
            job.report.CopyFrom(await asyncio.to_thread(self._files.report, job.id))
        return pb.GetJobResponse(job=job)

    async def ListJobs(self, request: pb.ListJobsRequest) -> pb.ListJobsResponse:
        return pb.ListJobsResponse(
            jobs=await self._ask(lambda: self._queue.newest(min(request.limit or 50, MAX_LISTED)))
        )

    async def CancelJob(self, request: pb.CancelJobRequest) -> pb.CancelJobResponse:
        job = await self._ask(lambda: self._queue.cancel(checked(request.id, "job id")))
        with suppress(UnavailableError):  # the janitor will see to it
            await asyncio.to_thread(self._files.remove_upload, job.id)
        return pb.CancelJobResponse(job=job)

    async def CountJobs(self, request: trainer_pb2.CountJobsRequest) -> trainer_pb2.CountJobsResponse:
        return trainer_pb2.CountJobsResponse(jobs=await self._ask(self._queue.counts))

    def _check(self, spec: pb.JobSpec) -> None:
        check_options(spec.task, options_of(spec.options))
        if spec.kind == pb.JOB_KIND_TRAIN:
            self._versions.check_task(checked(spec.model), spec.task)
        elif spec.kind != pb.JOB_KIND_EVALUATE:
            raise InputError("A job needs a kind: train or evaluate.")

    async def _ask(self, question: Callable[[], Result]) -> Result:
        """A database that hangs, instead of refusing, must not keep a caller waiting."""
        try:
            async with asyncio.timeout(_DATABASE_SECONDS):
                return await asyncio.get_running_loop().run_in_executor(self._database, question)
        except TimeoutError as error:
            raise UnavailableError(DATABASE_AWAY) from error


@asynccontextmanager
async def start(resources: Resources) -> AsyncIterator[list[Endpoint]]:
    """With no database the trainer is not ready, but it runs, so that callers hear why."""
    settings, files, stop = resources.settings, JobFiles(resources.bucket), threading.Event()
    queue = JobQueue(settings, Runner(resources), files)

    async def connect() -> None:
        await asyncio.to_thread(queue.open)

    with suppress(UnavailableError):
        await connect()
    threading.Thread(target=Janitor(queue, files, settings.job_lapse_seconds).work, args=(stop,), daemon=True).start()
    try:
        yield [Endpoint(trainer_pb2, Trainer(resources, queue, files), "inner", connect=connect)]
    finally:
        stop.set()
        await asyncio.to_thread(queue.close)
