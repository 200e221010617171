"""The anomaly scorer."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from kernelgate.v1 import anomaly_pb2, toll_pb2
from kernelgate_core.arrays import Doubles, Reals
from kernelgate_core.rehearsal import rehearse_toll
from kernelgate_server.runtime.batching import Batcher, is_brief
from kernelgate_server.runtime.records import encode_records
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.runtime.rpc import Endpoint
from kernelgate_server.store.cache import Loaded

if TYPE_CHECKING:
    from kernelgate_core.toll.model import Screening, TollModel

TASKS = ("toll",)
_VERDICTS = (toll_pb2.TOLL_VERDICT_PASS, toll_pb2.TOLL_VERDICT_INSPECT)
_BRIEF_ROWS = 8  # to explain


class Anomaly:
    def __init__(self, resources: Resources) -> None:
        self._models, self._workers = resources.models, resources.workers
        self._batcher = Batcher("anomaly", self._score, lanes=self._workers.count)
        self._models.serve(TASKS, rehearse_toll)

    async def Screen(self, request: toll_pb2.ScreenRequest) -> toll_pb2.ScreenResponse:
        loaded = (await self._models.get(request.model)).require(TASKS)
        model: TollModel = loaded.model
        rate = request.inspect_rate if request.HasField("inspect_rate") else None
        encoded = await encode_records(model, request, self._workers)
        if len(encoded.rows) == 1 and is_brief(loaded, 1):  # a lane's one record costs less to score than to queue
            return _response(loaded, model.conclude(encoded, model.score(encoded.rows), rate))
        scores = await self._batcher.submit(loaded, encoded.rows)
        return await self._workers.run(
            lambda: _response(loaded, model.conclude(encoded, scores, rate)), brief=len(scores) <= _BRIEF_ROWS
        )

    async def _score(self, loaded: Loaded, rows: Reals) -> Doubles:
        model: TollModel = loaded.model
        return await self._workers.run(lambda: model.score(rows), brief=is_brief(loaded, len(rows)))


def _response(loaded: Loaded, screening: "Screening") -> toll_pb2.ScreenResponse:
    verdicts = [_VERDICTS[inspect] for inspect in screening.inspect.tolist()]
    scores, percentiles = screening.scores.tolist(), screening.percentiles.tolist()
    for row in screening.reasons:
        if screening.unscorable[row]:
            verdicts[row], scores[row], percentiles[row] = toll_pb2.TOLL_VERDICT_CANNOT_SCORE, math.nan, math.nan
    return toll_pb2.ScreenResponse(
        model=loaded.name,
        version=loaded.version,
        verdicts=verdicts,
        scores=scores,
        percentiles=percentiles,
        reasons=[
            toll_pb2.Reason(row=row, column=reason.column, seen=reason.seen, expected=reason.expected, text=reason.text)
            for row, reasons in screening.reasons.items()
            for reason in reasons
        ],
    )


@asynccontextmanager
async def start(resources: Resources) -> AsyncIterator[list[Endpoint]]:
    yield [Endpoint(anomaly_pb2, Anomaly(resources), "inner")]
