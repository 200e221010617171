"""`client.camera`: road users in images and video."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from kernelgate.convert import to_message, to_plain
from kernelgate.images import Box, ImageInput, Preview, Zone, put_image, zone_message
from kernelgate.operation import Api, Mode, operation
from kernelgate.stream import Stream
from kernelgate.v1 import camera_pb2
from kernelgate.v1.camera_pb2_grpc import CameraServiceStub
from kernelgate.v1.common_pb2 import Frame


@dataclass(frozen=True)
class Detection:
    box: Box
    label: str
    score: float


@dataclass(frozen=True)
class Detections:
    model: str
    version: int
    detections: tuple[Detection, ...]
    preview: Preview | None


@dataclass(frozen=True)
class CropLabel:
    model: str
    version: int
    label: str
    score: float
    preview: Preview | None


@dataclass(frozen=True)
class Line:
    """A segment at which crossings are counted, in pixels of the frame."""

    name: str
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def directions(self) -> tuple[str, str]:
        """Those that its crossings can have."""
        return ("left", "right") if abs(self.y2 - self.y1) > abs(self.x2 - self.x1) else ("up", "down")


@dataclass(frozen=True)
class TrackedObject:
    box: Box
    track: int
    label: str
    score: float


@dataclass(frozen=True)
class Crossing:
    line: str
    direction: Literal["left", "right", "up", "down"]
    track: int
    label: str


@dataclass(frozen=True)
class TrafficFrame:
    model: str
    version: int
    objects: tuple[TrackedObject, ...]
    crossings: tuple[Crossing, ...]
    reset: bool  # the view changed, so the background is being learned anew
    moving: NDArray[np.uint8] | None  # at a reduced size, if the stream asked for masks


class TrafficStream(Stream[Mode]):
    def __init__(self, transport: Mode, stub: CameraServiceStub, setup: camera_pb2.TrafficSetup) -> None:
        super().__init__(transport, stub.WatchTraffic)
        self._setup = setup

    def _introduce(self, request: camera_pb2.WatchTrafficRequest) -> None:
        request.setup.CopyFrom(self._setup)
        if self._last is not None:
            request.setup.first_track = self._last.next_track

    @operation
    async def send(self, image: ImageInput, seconds: float, *, dropped: int = 0) -> TrafficFrame:
        """Analyse the frame that was taken at `seconds`, after `dropped` frames that were not sent."""
        request = camera_pb2.WatchTrafficRequest(frame=Frame(seconds=seconds, dropped=dropped))
        await put_image(self._transport, image, request.frame.image)
        return to_plain(TrafficFrame, await self._exchange(request))


class Camera(Api[Mode]):
    def __init__(self, transport: Mode) -> None:
        super().__init__(transport)
        self._stub = CameraServiceStub(transport.channel)

    @operation
    async def detect(self, model: str, image: ImageInput, *, preview_pixels: int = 0) -> Detections:
        """The objects in an image, by a `camera-detect` model."""
        request = camera_pb2.DetectRequest(model=model, preview_pixels=preview_pixels)
        await put_image(self._transport, image, request.image)
        return to_plain(Detections, await self._transport.call(self._stub.Detect, request))

    @operation
    async def classify(self, model: str, image: ImageInput, *, preview_pixels: int = 0) -> CropLabel:
        """A crop's class, by a `camera-classify` model."""
        request = camera_pb2.ClassifyCropRequest(model=model, preview_pixels=preview_pixels)
        await put_image(self._transport, image, request.image)
        return to_plain(CropLabel, await self._transport.call(self._stub.ClassifyCrop, request))

    def watch(
        self, model: str | None, *, lines: Sequence[Line] = (), ignore: Sequence[Zone] = (), masks: bool = False
    ) -> TrafficStream[Mode]:
        """A stream that tracks objects and counts them at `lines`. With no model they have no labels."""
        setup = camera_pb2.TrafficSetup(
            model=model or "",
            lines=[to_message(camera_pb2.CountLine, line) for line in lines],
            zones=map(zone_message, ignore),
            masks=masks,
        )
        return TrafficStream(self._transport, self._stub, setup)
