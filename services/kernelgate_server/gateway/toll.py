"""TollService."""

from kernelgate.convert import enum_names
from kernelgate.v1.toll_pb2 import ScreenRequest, ScreenResponse, TollVerdict
from kernelgate_server.gateway.outcomes import count_outcomes, note_percentiles
from kernelgate_server.gateway.routes import Routes

VERDICTS = enum_names(TollVerdict.DESCRIPTOR)


class Toll:
    def __init__(self, routes: Routes) -> None:
        self._routes = routes

    async def Screen(self, request: ScreenRequest) -> ScreenResponse:
        loaded = await self._routes.catalog.resolve(request.model, "toll")
        request.model = loaded.reference
        response = await self._routes.peers.anomaly.Screen(request)
        count_outcomes(loaded, [VERDICTS[verdict] for verdict in response.verdicts[:]])
        note_percentiles(loaded, response.percentiles)
        return response
