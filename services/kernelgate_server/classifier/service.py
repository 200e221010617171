"""The classifier service. The gateway batches the rows that it sends here."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from kernelgate.errors import InputError
from kernelgate.v1 import classifier_pb2
from kernelgate.v1.classifier_pb2 import ScoreRequest, ScoreResponse
from kernelgate.wire import from_array, to_array
from kernelgate_core.rehearsal import rehearse_classifier
from kernelgate_core.svm.classifier import Scorer
from kernelgate_server.runtime.batching import is_brief
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.runtime.rpc import Endpoint

TASKS = ("camera-detect", "camera-classify", "fire", "table")


class Classifier:
    def __init__(self, resources: Resources) -> None:
        self._models, self._workers = resources.models, resources.workers
        self._models.serve(TASKS, rehearse_classifier)

    async def Score(self, request: ScoreRequest) -> ScoreResponse:
        loaded = (await self._models.get(request.model)).require(TASKS)
        scorer: Scorer = loaded.model.classifier
        rows = from_array(request.rows)
        if rows.ndim != 2 or rows.shape[1] != scorer.features or rows.dtype.kind != "f":
            raise InputError(f"{request.model} scores real numbers, (rows, {scorer.features}), not {rows.shape}.")
        scores = await self._workers.run(lambda: scorer.score(rows), rows.nbytes, brief=is_brief(loaded, len(rows)))
        return ScoreResponse(scores=to_array(scores.values))


@asynccontextmanager
async def start(resources: Resources) -> AsyncIterator[list[Endpoint]]:
    yield [Endpoint(classifier_pb2, Classifier(resources), "inner")]
