"""The features service."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import numpy as np

from kernelgate.convert import to_message
from kernelgate.errors import InputError
from kernelgate.v1 import features_pb2
from kernelgate.v1.common_pb2 import Frame, Image
from kernelgate.v1.features_pb2 import (
    DescribeRequest,
    DescribeResponse,
    ObserveRequest,
    ObserveResponse,
    ObserveSetup,
)
from kernelgate.wire import from_array
from kernelgate_core.arrays import Bytes
from kernelgate_core.fire.sensitivity import USUAL_SENSITIVITY
from kernelgate_core.imaging import decode
from kernelgate_core.rehearsal import trial_image
from kernelgate_server.features.observers import Observer, observer_for
from kernelgate_server.runtime.previews import preview_message
from kernelgate_server.runtime.requests import first_of, starting_with
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.runtime.rpc import Endpoint
from kernelgate_server.runtime.streams import Slots

TASKS = ("camera-detect", "camera-classify", "fire")


class Features:
    def __init__(self, resources: Resources) -> None:
        self._models, self._workers, self._streams = resources.models, resources.workers, resources.streams
        self._slots = Slots(resources.settings.max_streams)
        self._models.serve(TASKS, _rehearse)

    async def Describe(self, request: DescribeRequest) -> DescribeResponse:
        model = (await self._models.get(request.model)).require(TASKS).model

        def describe() -> DescribeResponse:
            rgb = _rgb(request.image)
            preview = preview_message(rgb, request.preview_pixels)
            return to_message(DescribeResponse, None, regions=model.describe(rgb), preview=preview)

        size = len(request.image.encoded or request.image.pixels.data)  # ByteSize would serialize the image
        return await self._workers.run(describe, size)

    async def Observe(self, requests: AsyncIterator[ObserveRequest]) -> AsyncIterator[ObserveResponse]:
        with self._slots.take():
            requests = self._streams.interruptible(requests)
            first = await first_of(requests)
            setup = first.setup
            model = (await self._models.get(setup.model)).require(TASKS).model if setup.model else None
            observer = await self._workers.run(lambda: observer_for(model, setup))
            async for request in starting_with(first, requests):
                yield await self._workers.run(partial(_observe, observer, request.frame, setup.masks))


def _observe(observer: Observer, frame: Frame, masks: bool) -> ObserveResponse:
    if not math.isfinite(frame.seconds):
        raise InputError(f"A frame's time is a number of seconds, not {frame.seconds}.")
    observation = observer.observe(_rgb(frame.image), frame.seconds)
    return to_message(ObserveResponse, observation, moving=observation.moving if masks else None)


def _rgb(image: Image) -> Bytes:
    if image.HasField("pixels"):
        return decode.to_rgb(decode.from_array(from_array(image.pixels)))
    return decode.decode_rgb(image.encoded)


def _rehearse(model: Any) -> None:
    rgb = trial_image()
    model.describe(rgb)
    preview_message(rgb, len(rgb) // 3)  # compiles what shrinks large images
    observer = observer_for(model, ObserveSetup(sensitivity=USUAL_SENSITIVITY))
    for frame in range(8):
        observer.observe(np.roll(rgb, frame, axis=1), frame / 10)


@asynccontextmanager
async def start(resources: Resources) -> AsyncIterator[list[Endpoint]]:
    yield [Endpoint(features_pb2, Features(resources), "inner")]
