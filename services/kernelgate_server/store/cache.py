"""Loaded models, bounded in bytes."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import structlog

from kernelgate.errors import NotFoundError, StateError
from kernelgate_core.modelfile import Manifest
from kernelgate_server.store.names import parse
from kernelgate_server.store.versions import Versions

log = structlog.get_logger()


@dataclass(frozen=True, eq=False)
class Loaded:
    name: str
    version: int
    manifest: Manifest
    model: Any
    size_bytes: int

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    def require(self, tasks: Collection[str]) -> "Loaded":
        if self.manifest.task not in tasks:
            raise StateError(
                f"'{self.name}' is a {self.manifest.task} model, and this needs a {' or '.join(tasks)} one."
            )
        return self


class ModelCache:
    """Keeps the most recently used versions. Versions never change, so nothing in it goes stale."""

    def __init__(self, versions: Versions, limit_bytes: int) -> None:
        self._versions, self._limit_bytes = versions, limit_bytes
        self._loaded: OrderedDict[str, Loaded] = OrderedDict()
        self._loading: dict[str, asyncio.Task[Loaded]] = {}
        self._rehearsals: list[tuple[Collection[str], Callable[[Any], object]]] = []

    @property
    def size_bytes(self) -> int:
        return sum(loaded.size_bytes for loaded in self._loaded.values())

    @property
    def names(self) -> set[str]:
        return {loaded.name for loaded in self._loaded.values()}

    def serve(self, tasks: Collection[str], rehearse: Callable[[Any], object] = lambda _: None) -> None:
        """Preload these tasks' models, and use each once as it loads, so that no caller waits for a compiler."""
        self._rehearsals.append((tasks, rehearse))

    async def get(self, reference: str) -> Loaded:
        """The model `NAME@VERSION`."""
        if loaded := self._loaded.get(reference):
            self._loaded.move_to_end(reference)
            return loaded
        if reference not in self._loading:
            self._loading[reference] = asyncio.create_task(self._admit(reference))
        return await asyncio.shield(self._loading[reference])

    async def preload(self) -> None:
        """Load as many as fit of the live models that this process serves."""
        tasks = {task for tasks, _ in self._rehearsals for task in tasks}
        for name in await asyncio.to_thread(self._versions.names):
            try:
                if reference := await asyncio.to_thread(self._wanted, name, tasks, self._limit_bytes - self.size_bytes):
                    await self.get(reference)
            except (NotFoundError, StateError) as error:
                log.warning("model not loaded", model=name, cause=str(error))

    def _wanted(self, name: str, tasks: Collection[str], room_bytes: int) -> str | None:
        version = self._versions.record(name).live or 0
        size = self._versions.sizes(name).get(version, 0)
        manifest = self._versions.manifest(name, version, size)
        return f"{name}@{version}" if manifest and manifest.task in tasks and size <= room_bytes else None

    async def _admit(self, reference: str) -> Loaded:
        try:
            loaded = self._loaded[reference] = await asyncio.to_thread(self._load, reference)
        finally:
            del self._loading[reference]
        while self.size_bytes > self._limit_bytes and len(self._loaded) > 1:
            self._loaded.popitem(last=False)
        return loaded

    def _load(self, reference: str) -> Loaded:
        name, version = parse(reference)
        loaded = Loaded(name, version or 0, *self._versions.load(name, version or 0))
        for tasks, rehearse in self._rehearsals:
            if loaded.manifest.task in tasks:
                try:
                    rehearse(loaded.model)
                except Exception as error:
                    log.exception("model failed its rehearsal", model=reference)
                    raise StateError(f"{reference} cannot be used: it fails on a trial input.") from error
        log.info("model loaded", model=reference, bytes=loaded.size_bytes)
        return loaded
