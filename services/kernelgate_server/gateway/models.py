"""ModelService."""

import asyncio
import io
from collections.abc import AsyncIterator
from dataclasses import asdict

import structlog

from kernelgate.models import MAX_MODEL_BYTES
from kernelgate.v1 import models_pb2 as pb
from kernelgate.wire import chunks
from kernelgate_core import modelfile
from kernelgate_core.modelfile import Manifest
from kernelgate_core.rehearsal import check_usable
from kernelgate_core.run import Options
from kernelgate_server.gateway.routes import Routes
from kernelgate_server.gateway.svm_import import svm_file
from kernelgate_server.runtime.reports import report_message
from kernelgate_server.runtime.requests import first_of, receive_chunks
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.store.names import checked, parse
from kernelgate_server.store.versions import not_found

log = structlog.get_logger()


class Models:
    def __init__(self, routes: Routes, resources: Resources) -> None:
        self._catalog, self._workers = routes.catalog, resources.workers
        self._versions, self._cache = resources.versions, resources.models

    async def GetModel(self, request: pb.GetModelRequest) -> pb.GetModelResponse:
        return pb.GetModelResponse(model=await self._describe(request.model))

    async def ListModels(self, request: pb.ListModelsRequest) -> pb.ListModelsResponse:
        return pb.ListModelsResponse(models=await asyncio.to_thread(self._list, request.name))

    async def PromoteModel(self, request: pb.PromoteModelRequest) -> pb.PromoteModelResponse:
        version = await asyncio.to_thread(self._versions.promote, request.model)
        return pb.PromoteModelResponse(model=await self._changed("promoted", parse(request.model)[0], version))

    async def RollbackModel(self, request: pb.RollbackModelRequest) -> pb.RollbackModelResponse:
        version = await asyncio.to_thread(self._versions.rollback, request.name)
        return pb.RollbackModelResponse(model=await self._changed("rolled back", request.name, version))

    async def DeleteModel(self, request: pb.DeleteModelRequest) -> pb.DeleteModelResponse:
        versions = await asyncio.to_thread(self._versions.delete, request.model, force=request.force)
        self._catalog.forget(parse(request.model)[0])
        log.info("deleted", model=request.model, versions=versions)
        return pb.DeleteModelResponse(versions=versions)

    async def ExportModel(self, request: pb.ExportModelRequest) -> AsyncIterator[pb.ExportModelResponse]:
        name, version, _ = await asyncio.to_thread(self._versions.resolve, request.model)
        for chunk in chunks(io.BytesIO(await asyncio.to_thread(self._versions.read, name, version))):
            yield pb.ExportModelResponse(chunk=chunk)

    async def ImportModel(self, requests: AsyncIterator[pb.ImportModelRequest]) -> pb.ImportModelResponse:
        head, file = await first_of(requests), io.BytesIO()
        checked(head.name)
        with self._workers.holding() as hold:
            await receive_chunks(head, requests, lambda chunk: hold(file.write(chunk)), "model file", MAX_MODEL_BYTES)
            return pb.ImportModelResponse(model=await self._import(head.name, file.getvalue(), head.promote))

    async def ImportSvm(self, request: pb.ImportSvmRequest) -> pb.ImportSvmResponse:
        data = await self._workers.run(lambda: svm_file(request), request.ByteSize())
        return pb.ImportSvmResponse(model=await self._import(request.name, data, request.promote))

    async def _import(self, name: str, data: bytes, promote: bool) -> pb.Model:
        manifest, model = await self._workers.run(lambda: modelfile.load(data))
        await self._workers.run(lambda: check_usable(manifest.task, model))
        version, _ = await asyncio.to_thread(self._versions.publish, name, data, promote=promote)
        return await self._changed("imported", name, version)

    async def _changed(self, event: str, name: str, version: int) -> pb.Model:
        self._catalog.forget(name)
        log.info(event, model=name, version=version)
        return await self._describe(f"{name}@{version}")

    async def _describe(self, reference: str) -> pb.Model:
        entry = await self._catalog.entry(reference)
        loaded = await self._cache.get(entry.reference)
        return _message(loaded.name, loaded.version, entry.live, loaded.size_bytes, loaded.manifest)

    def _list(self, only: str) -> list[pb.Model]:
        models = []
        for name in [only] if only else self._versions.names():
            sizes, live = self._versions.sizes(name), self._versions.record(name).live
            for version, size in sizes.items():
                if only or version == (live or max(sizes)):
                    models.append(
                        _message(name, version, version == live, size, self._versions.manifest(name, version, size))
                    )
        if only and not models:
            raise not_found(only)
        return models


def _message(name: str, version: int, live: bool, size: int, manifest: Manifest | None) -> pb.Model:
    model = pb.Model(name=name, version=version, live=live, size_bytes=size)
    if manifest:
        model.task, model.recipe, model.data_sha256 = manifest.task, manifest.options.recipe, manifest.data_sha256
        model.created.FromDatetime(manifest.created)
        model.validation.CopyFrom(report_message(manifest.validation))
        usual = asdict(Options())
        chosen = {key: value for key, value in asdict(manifest.options).items() if value != usual[key] or key == "seed"}
        for key, value in (chosen | manifest.settings).items():
            model.settings[key] = f"{value:.6g}" if isinstance(value, float) else str(value)
    return model
