"""JobService, which the trainer serves."""

import asyncio
import time
from collections.abc import AsyncIterator

from kernelgate.errors import KernelgateError
from kernelgate.v1 import jobs_pb2 as pb
from kernelgate.v1.trainer_pb2 import CountJobsRequest
from kernelgate_core.tasks import TASKS
from kernelgate_server.gateway.routes import Routes
from kernelgate_server.runtime import metrics
from kernelgate_server.runtime.call import Call, current_call
from kernelgate_server.runtime.requests import first_of, starting_with

_COUNT_SECONDS = 5


class Jobs:
    def __init__(self, routes: Routes) -> None:
        self._catalog, self._trainer = routes.catalog, routes.peers.trainer

    async def CreateJob(self, requests: AsyncIterator[pb.CreateJobRequest]) -> pb.CreateJobResponse:
        head = await first_of(requests)
        if head.spec.kind == pb.JOB_KIND_EVALUATE:
            loaded = await self._catalog.resolve(head.spec.model, *TASKS)
            head.spec.model, head.spec.task = loaded.reference, loaded.manifest.task
        return await self._trainer.CreateJob(starting_with(head, requests))

    async def GetJob(self, request: pb.GetJobRequest) -> pb.GetJobResponse:
        response = await self._trainer.GetJob(request)
        if response.job.live:
            self._catalog.forget(response.job.model)
        return response

    async def ListJobs(self, request: pb.ListJobsRequest) -> pb.ListJobsResponse:
        return await self._trainer.ListJobs(request)

    async def CancelJob(self, request: pb.CancelJobRequest) -> pb.CancelJobResponse:
        return await self._trainer.CancelJob(request)

    async def keep_counting(self) -> None:
        """The gateway reports the jobs, since on one machine the trainer has no metrics port. No answer, no series."""
        while True:
            current_call.set(Call(time.monotonic() + 2 * _COUNT_SECONDS, "count-jobs"))
            try:
                for state, count in (await self._trainer.CountJobs(CountJobsRequest())).jobs.items():
                    metrics.JOBS.labels(state).set(count)
            except KernelgateError:
                metrics.JOBS.clear()
            await asyncio.sleep(_COUNT_SECONDS)
