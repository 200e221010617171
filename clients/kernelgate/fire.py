"""`client.fire`: flames in images and video."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kernelgate.convert import to_plain
from kernelgate.images import Box, ImageInput, Preview, Zone, put_image, zone_message
from kernelgate.operation import Api, Mode, operation
from kernelgate.stream import Stream
from kernelgate.v1 import fire_pb2
from kernelgate.v1.common_pb2 import Frame
from kernelgate.v1.fire_pb2_grpc import FireServiceStub


@dataclass(frozen=True)
class FlameRegion:
    box: Box
    score: float
    features: dict[str, float]


@dataclass(frozen=True)
class FireAssessment:
    model: str
    version: int
    verdict: Literal["fire", "no_fire", "cannot_assess"]
    score: float
    regions: tuple[FlameRegion, ...]
    reason: str  # for `cannot_assess`
    preview: Preview | None


@dataclass(frozen=True)
class FireEvent:
    """A confirmed fire. Its times are on the clock of the frames."""

    id: int
    box: Box
    score: float
    first_seen_seconds: float
    confirmed_seconds: float


@dataclass(frozen=True)
class FireFrame:
    model: str
    version: int
    state: Literal["clear", "suspected", "confirmed", "cannot_assess"]
    regions: tuple[FlameRegion, ...]
    events: tuple[FireEvent, ...]  # the fires that were confirmed on this frame
    reason: str  # for `cannot_assess`


class FireStream(Stream[Mode]):
    def __init__(self, transport: Mode, stub: FireServiceStub, setup: fire_pb2.FireSetup) -> None:
        super().__init__(transport, stub.WatchFire)
        self._setup = setup

    def _introduce(self, request: fire_pb2.WatchFireRequest) -> None:
        request.setup.CopyFrom(self._setup)
        if self._last is not None:
            request.setup.burning.extend(self._last.burning)
            request.setup.first_event = self._last.next_event

    @operation
    async def send(self, image: ImageInput, seconds: float, *, dropped: int = 0) -> FireFrame:
        """Analyse the frame that was taken at `seconds`, after `dropped` frames that were not sent."""
        request = fire_pb2.WatchFireRequest(frame=Frame(seconds=seconds, dropped=dropped))
        await put_image(self._transport, image, request.frame.image)
        return to_plain(FireFrame, await self._exchange(request))


class Fire(Api[Mode]):
    def __init__(self, transport: Mode) -> None:
        super().__init__(transport)
        self._stub = FireServiceStub(transport.channel)

    @operation
    async def detect(self, model: str, image: ImageInput, *, preview_pixels: int = 0) -> FireAssessment:
        """Whether one image shows fire, and where."""
        request = fire_pb2.DetectFireRequest(model=model, preview_pixels=preview_pixels)
        await put_image(self._transport, image, request.image)
        return to_plain(FireAssessment, await self._transport.call(self._stub.DetectFire, request))

    def watch(self, model: str, *, ignore: Sequence[Zone] = (), sensitivity: float | None = None) -> FireStream[Mode]:
        """A stream that confirms fires over time. `sensitivity` runs from 0 to 1."""
        setup = fire_pb2.FireSetup(model=model, zones=map(zone_message, ignore), sensitivity=sensitivity)
        return FireStream(self._transport, self._stub, setup)
