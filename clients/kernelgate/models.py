"""`client.models`: the life of a model's versions. A `model` argument is `NAME` or `NAME@VERSION`."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from kernelgate.convert import to_plain
from kernelgate.estimators import svm_request
from kernelgate.images import PathInput, file_errors, read_file
from kernelgate.operation import Api, Mode, operation
from kernelgate.report import Report
from kernelgate.v1 import models_pb2 as pb
from kernelgate.v1.models_pb2_grpc import ModelServiceStub
from kernelgate.wire import chunks

MAX_MODEL_BYTES = 512 << 20


@dataclass(frozen=True)
class Model:
    """One immutable version."""

    name: str
    version: int
    live: bool
    task: str  # empty if its file is damaged
    recipe: str
    created: datetime | None
    size_bytes: int
    data_sha256: str
    settings: dict[str, str]
    validation: Report

    @property
    def reference(self) -> str:
        """`NAME@VERSION`, which names this version in any request."""
        return f"{self.name}@{self.version}"


class Models(Api[Mode]):
    def __init__(self, transport: Mode) -> None:
        super().__init__(transport)
        self._stub = ModelServiceStub(transport.channel)

    @operation
    async def get(self, model: str) -> Model:
        return to_plain(Model, (await self._transport.call(self._stub.GetModel, pb.GetModelRequest(model=model))).model)

    @operation
    async def list(self, name: str = "") -> tuple[Model, ...]:
        """The live version of every model, or every version of the named one."""
        response = await self._transport.call(self._stub.ListModels, pb.ListModelsRequest(name=name))
        return tuple(to_plain(Model, model) for model in response.models)

    @operation
    async def promote(self, model: str) -> Model:
        """Make a version live; with a bare name, the newest one."""
        response = await self._transport.call(self._stub.PromoteModel, pb.PromoteModelRequest(model=model))
        return to_plain(Model, response.model)

    @operation
    async def rollback(self, name: str) -> Model:
        """Undo the last promotion."""
        response = await self._transport.call(self._stub.RollbackModel, pb.RollbackModelRequest(name=name))
        return to_plain(Model, response.model)

    @operation
    async def delete(self, model: str, *, force: bool = False) -> tuple[int, ...]:
        """Delete a version or, with a bare name, all of them. The live one goes only with `force`."""
        request = pb.DeleteModelRequest(model=model, force=force)
        return tuple((await self._transport.call(self._stub.DeleteModel, request)).versions)

    @operation
    async def export(self, model: str, path: PathInput) -> None:
        """Save a version as one safetensors file."""
        responses = self._transport.download(self._stub.ExportModel, pb.ExportModelRequest(model=model))
        data = b"".join([response.chunk async for response in responses])
        with file_errors(path, "write"):
            await self._transport.run(lambda: Path(path).write_bytes(data))

    @operation
    async def import_file(self, name: str, path: PathInput, *, promote: bool = False) -> Model:
        """Add an exported file as a new version."""
        data = await self._transport.run(lambda: read_file(path, MAX_MODEL_BYTES))
        parts = (pb.ImportModelRequest(chunk=chunk) for chunk in chunks(io.BytesIO(data)))
        requests = chain([pb.ImportModelRequest(name=name, promote=promote)], parts)
        return to_plain(Model, (await self._transport.upload(self._stub.ImportModel, requests)).model)

    @operation
    async def import_sklearn(
        self, name: str, estimator: Any, *, columns: Sequence[str] = (), promote: bool = False
    ) -> Model:
        """Add a fitted `SVC`, `NuSVC` or `OneClassSVM`, or a pipeline of scalers and one of those, as a new version.

        `columns` names its features; by default they have the names that it was fitted with, or `x0`, `x1` and so on.
        """
        request = svm_request(estimator, columns)
        request.name, request.promote = name, promote
        return to_plain(Model, (await self._transport.call(self._stub.ImportSvm, request)).model)
