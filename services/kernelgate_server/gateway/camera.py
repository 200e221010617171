"""CameraService."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing

from kernelgate import wire
from kernelgate.convert import to_message
from kernelgate.errors import InputError, LimitError
from kernelgate.v1 import camera_pb2 as pb
from kernelgate.v1.common_pb2 import Image
from kernelgate.v1.features_pb2 import ObserveSetup
from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.video.traffic import Line, Traffic
from kernelgate_core.imaging.boxes import Box
from kernelgate_core.imaging.decode import decode, from_array
from kernelgate_server.gateway.outcomes import count_outcomes, rank_scores
from kernelgate_server.gateway.routes import Routes
from kernelgate_server.runtime.requests import first_of, starting_with

MAX_LINES = 64


class Camera:
    def __init__(self, routes: Routes) -> None:
        self._routes = routes

    async def Detect(self, request: pb.DetectRequest) -> pb.DetectResponse:
        loaded = await self._routes.catalog.resolve(request.model, "camera-detect")
        found, preview = await self._routes.assess(loaded, request)
        count_outcomes(loaded, [detection.label for detection in found])
        rank_scores(loaded, [detection.score for detection in found])
        return to_message(pb.DetectResponse, loaded, model=loaded.name, detections=found, preview=preview)

    async def ClassifyCrop(self, request: pb.ClassifyCropRequest) -> pb.ClassifyCropResponse:
        loaded = await self._routes.catalog.resolve(request.model, "camera-classify")
        [crop], preview = await self._routes.assess(loaded, request)
        count_outcomes(loaded, [crop.label])
        rank_scores(loaded, [crop.score])
        return to_message(pb.ClassifyCropResponse, crop, model=loaded.name, version=loaded.version, preview=preview)

    async def WatchTraffic(
        self, requests: AsyncIterator[pb.WatchTrafficRequest]
    ) -> AsyncIterator[pb.WatchTrafficResponse]:
        requests = self._routes.streams.interruptible(requests)
        first = await first_of(requests)
        setup = first.setup
        loaded = (
            await self._routes.catalog.resolve(setup.model, "camera-classify", "camera-detect") if setup.model else None
        )
        if lines := _lines(setup.lines):
            await self._routes.workers.run(lambda: _require_in_frame(lines, first.frame.image))
        traffic = Traffic(lines, setup.first_track % (1 << 62))
        inner = ObserveSetup(model=loaded.reference if loaded else "", zones=setup.zones, masks=setup.masks)
        frames = (request.frame async for request in starting_with(first, requests))
        async with aclosing(self._routes.observe("camera", loaded, inner, frames)) as observations:
            async for seconds, observation, scores in observations:
                if loaded:
                    found = loaded.model.conclude(observation.regions, scores)
                    count_outcomes(loaded, [detection.label for detection in found if detection.label])
                else:
                    found = [Detection(Box(*box), "", 0) for box in observation.regions.boxes.tolist()]
                reset = observation.status == "reset"
                objects, crossings = traffic.update(found, seconds, reset)
                yield to_message(
                    pb.WatchTrafficResponse,
                    loaded,
                    model=loaded.name if loaded else "",
                    objects=objects,
                    crossings=crossings,
                    reset=reset,
                    moving=observation.moving,
                    next_track=traffic.next_track,
                )


def _lines(lines: Sequence[pb.CountLine]) -> list[Line]:
    if len(lines) > MAX_LINES:
        raise LimitError(f"The stream has {len(lines):,} lines, and the limit is {MAX_LINES}.")
    if len({line.name for line in lines}) < len(lines):
        raise InputError("Two count lines have the same name.")
    return [Line(line.name, line.x1, line.y1, line.x2, line.y2) for line in lines]


def _require_in_frame(lines: Sequence[Line], image: Image) -> None:
    """A line that nothing can cross would report an empty road."""
    pixels = from_array(wire.from_array(image.pixels)) if image.HasField("pixels") else decode(image.encoded)
    height, width = pixels.shape[:2]
    if outside := [line.name for line in lines if not line.meets(width, height)]:
        raise InputError(
            f"The line {outside[0][:80]!r} is outside the frame, which is {width} by {height} pixels; "
            "with no line, `kernelgate watch --out DIR` draws a grid from which to read coordinates."
        )
