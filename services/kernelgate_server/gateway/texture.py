"""TextureService."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from kernelgate.v1.texture_pb2 import SegmentRequest, SegmentResponse
from kernelgate_server.gateway.outcomes import count_outcomes
from kernelgate_server.gateway.routes import Routes
from kernelgate_server.runtime.requests import first_of, starting_with


class Texture:
    def __init__(self, routes: Routes) -> None:
        self._routes = routes

    async def Segment(self, requests: AsyncIterator[SegmentRequest]) -> AsyncIterator[SegmentResponse]:
        head = await first_of(requests)
        loaded = await self._routes.catalog.resolve(head.model, "texture")
        head.model = loaded.reference
        async with aclosing(self._routes.peers.segmenter.Segment(starting_with(head, requests))) as responses:
            async for response in responses:
                if response.HasField("page"):
                    count_outcomes(loaded, ["segmented"])
                yield response
