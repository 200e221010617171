"""The Open Inference Protocol, which the clients of KServe, Triton and MLServer speak."""

import asyncio
from importlib.metadata import version as release

import numpy as np

from kernelgate.errors import InputError, NotFoundError, StateError
from kernelgate.v1.toll_pb2 import ScreenRequest
from kernelgate.wire import to_array
from kernelgate_server.gateway.inference import inference_pb2 as pb
from kernelgate_server.gateway.routes import Routes
from kernelgate_server.gateway.table import label_rows
from kernelgate_server.gateway.tensors import OUTPUTS, add_outputs, matrix_of
from kernelgate_server.gateway.toll import VERDICTS, Toll
from kernelgate_server.runtime.records import encode_matrix
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.store.cache import Loaded

_TASKS = ("table", "toll")


class OpenInference:
    def __init__(self, routes: Routes, resources: Resources) -> None:
        self._routes, self._resources, self._toll = routes, resources, Toll(routes)

    async def ServerLive(self, request: pb.ServerLiveRequest) -> pb.ServerLiveResponse:
        return pb.ServerLiveResponse(live=True)

    async def ServerReady(self, request: pb.ServerReadyRequest) -> pb.ServerReadyResponse:
        return pb.ServerReadyResponse(ready=self._resources.ready)

    async def ServerMetadata(self, request: pb.ServerMetadataRequest) -> pb.ServerMetadataResponse:
        return pb.ServerMetadataResponse(name="kernelgate", version=release("kernelgate"))

    async def ModelReady(self, request: pb.ModelReadyRequest) -> pb.ModelReadyResponse:
        try:
            await self._numeric_model(request.name, request.version)
        except (InputError, NotFoundError, StateError):
            return pb.ModelReadyResponse(ready=False)
        return pb.ModelReadyResponse(ready=True)

    async def ModelMetadata(self, request: pb.ModelMetadataRequest) -> pb.ModelMetadataResponse:
        loaded, tensor = (
            await self._numeric_model(request.name, request.version),
            pb.ModelMetadataResponse.TensorMetadata,
        )
        return pb.ModelMetadataResponse(
            name=loaded.name,
            versions=map(str, await asyncio.to_thread(self._resources.versions.sizes, loaded.name)),
            platform=f"kernelgate_{loaded.manifest.task}",
            inputs=[tensor(name="input", datatype="FP64", shape=(-1, len(loaded.model.columns)))],
            outputs=[tensor(name=name, datatype=datatype, shape=(-1,)) for name, datatype in OUTPUTS.items()],
        )

    async def ModelInfer(self, request: pb.ModelInferRequest) -> pb.ModelInferResponse:
        loaded = await self._routes.catalog.resolve(_reference(request.model_name, request.model_version), *_TASKS)
        matrix = matrix_of(request)
        if loaded.manifest.task == "toll":
            screened = await self._toll.Screen(ScreenRequest(model=loaded.reference, matrix=to_array(matrix)))
            labels, scores = [VERDICTS[verdict] for verdict in screened.verdicts[:]], screened.scores[:]
        else:
            encoded = await encode_matrix(loaded.model, matrix, self._routes.workers)
            for row, problem in encoded.problems.items():  # the protocol has no error for a single row
                raise InputError(f"In row {row}, {problem}")
            labels, scores = await label_rows(self._routes, loaded, encoded)
        response = pb.ModelInferResponse(model_name=loaded.name, model_version=str(loaded.version), id=request.id)
        add_outputs(response, request, labels, scores)
        return response

    async def _numeric_model(self, name: str, version: str) -> Loaded:
        loaded = await self._routes.catalog.resolve(_reference(name, version), *_TASKS)
        await encode_matrix(loaded.model, np.zeros((1, len(loaded.model.columns))), self._routes.workers)
        return loaded


def _reference(name: str, version: str) -> str:
    return f"{name}@{version}" if version else name
