"""FireService."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from kernelgate.convert import to_message, to_plain
from kernelgate.errors import LimitError
from kernelgate.v1 import fire_pb2 as pb
from kernelgate.v1.features_pb2 import ObserveSetup
from kernelgate_core.fire.alarm import Alarm
from kernelgate_core.fire.sensitivity import USUAL_SENSITIVITY
from kernelgate_core.imaging.boxes import Box
from kernelgate_server.gateway.outcomes import count_outcomes, rank_scores
from kernelgate_server.gateway.routes import Routes
from kernelgate_server.runtime import metrics
from kernelgate_server.runtime.requests import first_of, starting_with

_MAX_BURNING = 256


class Fire:
    def __init__(self, routes: Routes) -> None:
        self._routes = routes

    async def DetectFire(self, request: pb.DetectFireRequest) -> pb.DetectFireResponse:
        loaded = await self._routes.catalog.resolve(request.model, "fire")
        assessment, preview = await self._routes.assess(loaded, request)
        count_outcomes(loaded, [assessment.verdict])
        if not assessment.reason:  # validation records the probability of the verdict, whichever that is
            rank_scores(loaded, [max(assessment.score, 1 - assessment.score)])
        return to_message(pb.DetectFireResponse, assessment, model=loaded.name, version=loaded.version, preview=preview)

    async def WatchFire(self, requests: AsyncIterator[pb.WatchFireRequest]) -> AsyncIterator[pb.WatchFireResponse]:
        requests = self._routes.streams.interruptible(requests)
        first = await first_of(requests)
        setup = first.setup
        loaded = await self._routes.catalog.resolve(setup.model, "fire")
        sensitivity = setup.sensitivity if setup.HasField("sensitivity") else USUAL_SENSITIVITY
        if len(setup.burning) > _MAX_BURNING:
            raise LimitError(f"The stream resumes {len(setup.burning):,} fires, and the limit is {_MAX_BURNING}.")
        burning = [to_plain(Box, box) for box in setup.burning]
        alarm = Alarm(sensitivity, burning, setup.first_event % (1 << 62))
        events = metrics.FIRE_EVENTS.labels(loaded.name)
        inner = ObserveSetup(model=loaded.reference, zones=setup.zones, sensitivity=sensitivity)
        frames = (request.frame async for request in starting_with(first, requests))
        async with aclosing(self._routes.observe("fire", loaded, inner, frames)) as observations:
            async for seconds, observation, scores in observations:
                situation = alarm.update(observation, scores, seconds)
                count_outcomes(loaded, [situation.state])
                events.inc(len(situation.events))
                yield to_message(
                    pb.WatchFireResponse,
                    situation,
                    model=loaded.name,
                    version=loaded.version,
                    burning=alarm.burning,
                    next_event=alarm.next_event,
                )
