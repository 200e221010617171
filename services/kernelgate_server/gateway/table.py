"""TableService."""

import math
from collections.abc import AsyncIterator
from typing import Any

import numpy as np

from kernelgate.v1.table_pb2 import ClassifyRowsRequest, ClassifyRowsResponse
from kernelgate_server.gateway.outcomes import count_outcomes, rank_scores
from kernelgate_server.gateway.routes import Routes
from kernelgate_server.runtime.records import encode_records
from kernelgate_server.store.cache import Loaded


class Table:
    def __init__(self, routes: Routes) -> None:
        self._routes = routes

    async def ClassifyRows(self, request: ClassifyRowsRequest) -> ClassifyRowsResponse:
        loaded = await self._routes.catalog.resolve(request.model, "table")
        encoded = await encode_records(loaded.model, request, self._routes.workers)
        labels, scores = await label_rows(self._routes, loaded, encoded)
        return ClassifyRowsResponse(
            model=loaded.name,
            version=loaded.version,
            labels=labels,
            scores=scores,
            calibrated=loaded.model.classifier.calibration is not None,
            errors=encoded.problems,
        )

    async def StreamRows(self, requests: AsyncIterator[ClassifyRowsRequest]) -> AsyncIterator[ClassifyRowsResponse]:
        async for request in self._routes.streams.interruptible(requests):
            yield await self.ClassifyRows(request)


async def label_rows(routes: Routes, loaded: Loaded, encoded: Any) -> tuple[list[str], list[float]]:
    scored = await routes.score(loaded, encoded.rows)
    labels = [scored.classes[winner] for winner in scored.winners.tolist()]
    scores = np.maximum.reduce(scored.values, axis=1).tolist()
    for row in encoded.problems:
        labels[row], scores[row] = "", math.nan
    count_outcomes(loaded, [label or "error" for label in labels] if encoded.problems else labels)
    rank_scores(loaded, scores)
    return labels, scores
