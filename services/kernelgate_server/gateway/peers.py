"""The inner services, as the gateway sees them wherever they run."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol

import grpc

from kernelgate.channel import open_channel
from kernelgate.v1 import (
    anomaly_pb2,
    classifier_pb2,
    features_pb2,
    jobs_pb2,
    segmenter_pb2,
    texture_pb2,
    toll_pb2,
    trainer_pb2,
)
from kernelgate_server.runtime.remote import Remote
from kernelgate_server.runtime.rpc import service_of
from kernelgate_server.runtime.settings import Settings, token_list


class Features(Protocol):
    async def Describe(self, request: features_pb2.DescribeRequest) -> features_pb2.DescribeResponse: ...

    def Observe(
        self, requests: AsyncIterator[features_pb2.ObserveRequest]
    ) -> AsyncGenerator[features_pb2.ObserveResponse]: ...


class Classifier(Protocol):
    async def Score(self, request: classifier_pb2.ScoreRequest) -> classifier_pb2.ScoreResponse: ...


class Segmenter(Protocol):
    def Segment(
        self, requests: AsyncIterator[texture_pb2.SegmentRequest]
    ) -> AsyncGenerator[texture_pb2.SegmentResponse]: ...


class Anomaly(Protocol):
    async def Screen(self, request: toll_pb2.ScreenRequest) -> toll_pb2.ScreenResponse: ...


class Trainer(Protocol):
    async def CreateJob(self, requests: AsyncIterator[jobs_pb2.CreateJobRequest]) -> jobs_pb2.CreateJobResponse: ...

    async def GetJob(self, request: jobs_pb2.GetJobRequest) -> jobs_pb2.GetJobResponse: ...

    async def ListJobs(self, request: jobs_pb2.ListJobsRequest) -> jobs_pb2.ListJobsResponse: ...

    async def CancelJob(self, request: jobs_pb2.CancelJobRequest) -> jobs_pb2.CancelJobResponse: ...

    async def CountJobs(self, request: trainer_pb2.CountJobsRequest) -> trainer_pb2.CountJobsResponse: ...


@dataclass(frozen=True)
class Peers:
    features: Features
    classifier: Classifier
    segmenter: Segmenter
    anomaly: Anomaly
    trainer: Trainer


def dial(
    stack: AsyncExitStack, contract: ModuleType, address: str, settings: Settings, *, own_child: bool = False
) -> Any:
    """The one service of the proto module `contract`. A child of this process is waited for, and has no TLS."""
    trusted = settings.inner_ca.read_bytes() if settings.inner_ca and not own_child else None
    channel = open_channel(grpc.aio, address, trusted is not None, trusted)
    stack.push_async_callback(channel.close)
    token = next(iter(token_list(settings.inner_token)), "")
    return Remote(service_of(contract), channel, token, in_turn=("Observe",), patient=own_child)


def remote_peers(stack: AsyncExitStack, settings: Settings) -> Peers:
    return Peers(
        dial(stack, features_pb2, settings.features_address, settings),
        dial(stack, classifier_pb2, settings.classifier_address, settings),
        dial(stack, segmenter_pb2, settings.segmenter_address, settings),
        dial(stack, anomaly_pb2, settings.anomaly_address, settings),
        dial(stack, trainer_pb2, settings.trainer_address, settings),
    )
