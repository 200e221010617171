"""The paths through the inner services that several workloads share."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

import numpy as np

from kernelgate.convert import enum_names
from kernelgate.v1 import features_pb2
from kernelgate.v1.classifier_pb2 import ScoreRequest
from kernelgate.v1.common_pb2 import Frame, Preview
from kernelgate.wire import from_array, to_array
from kernelgate_core.arrays import Doubles, Reals
from kernelgate_core.imaging.regions import Observation, Regions
from kernelgate_core.svm.classifier import Scores
from kernelgate_server.gateway.catalog import Catalog
from kernelgate_server.gateway.peers import Peers
from kernelgate_server.runtime import metrics
from kernelgate_server.runtime.batching import Batcher
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.runtime.streams import Slots
from kernelgate_server.store.cache import Loaded

_STATUSES: dict[int, Any] = enum_names(features_pb2.FrameStatus.DESCRIPTOR)


class Routes:
    def __init__(self, resources: Resources, peers: Peers) -> None:
        self.peers, self.catalog = peers, Catalog(resources)
        self.workers, self.streams = resources.workers, resources.streams
        self._batcher = Batcher("classifier", self._score_batch, lanes=max(2, resources.workers.count))
        self._slots = Slots(resources.settings.max_streams)

    async def score(self, loaded: Loaded, rows: Reals) -> Scores:
        """Gateway to classifier, in a batch with other callers' rows."""
        classes = loaded.model.classifier.classes
        return Scores(classes, await self._batcher.submit(loaded, rows) if len(rows) else np.empty((0, len(classes))))

    async def assess(self, loaded: Loaded, request: Any) -> tuple[Any, Preview | None]:
        """Gateway to features, then to classifier: what the model concludes from a request's image."""
        with self.workers.holding() as hold:
            hold(request.ByteSize())
            asked = features_pb2.DescribeRequest(
                model=loaded.reference, image=request.image, preview_pixels=request.preview_pixels
            )
            described = await self.peers.features.Describe(asked)
        regions = _regions(described.regions)
        conclusion = loaded.model.conclude(regions, await self.score(loaded, regions.descriptors))
        return conclusion, described.preview if described.HasField("preview") else None

    async def observe(
        self, workload: str, loaded: Loaded | None, setup: features_pb2.ObserveSetup, frames: AsyncIterator[Frame]
    ) -> AsyncGenerator[tuple[float, Observation, Scores]]:
        """The same for a stream: each frame's time, regions and scores. The next frame is read only after that."""
        seconds, dropped = 0.0, metrics.DROPPED_FRAMES.labels(workload)

        async def requests() -> AsyncIterator[features_pb2.ObserveRequest]:
            nonlocal seconds
            unsent: features_pb2.ObserveSetup | None = setup
            async for frame in frames:
                seconds = frame.seconds
                dropped.inc(frame.dropped)
                request = features_pb2.ObserveRequest(setup=unsent)
                request.frame.CopyFrom(frame)  # one copy, where the constructor makes two
                yield request
                unsent = None

        with self._slots.take(), metrics.STREAMS.labels(workload).track_inprogress():
            async with aclosing(self.peers.features.Observe(requests())) as responses:
                async for response in responses:
                    regions = _regions(response.regions)
                    moving = from_array(response.moving) if response.HasField("moving") else None
                    scores = await self.score(loaded, regions.descriptors) if loaded else Scores((), np.empty((0, 0)))
                    yield seconds, Observation(regions, _STATUSES[response.status], moving), scores

    async def _score_batch(self, loaded: Loaded, rows: Reals) -> Doubles:
        request = ScoreRequest(model=loaded.reference)
        to_array(rows, request.rows)
        return from_array((await self.peers.classifier.Score(request)).scores)


def _regions(message: features_pb2.Regions) -> Regions:
    measures = {name: from_array(values) for name, values in message.measures.items()}
    return Regions(from_array(message.boxes), from_array(message.descriptors), measures, message.obstacle)
