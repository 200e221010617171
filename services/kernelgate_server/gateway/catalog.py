"""Fixing the version that a request gets, without a trip to the store for each."""

import asyncio
import time
from dataclasses import dataclass, replace

from kernelgate.errors import StateError, UnavailableError
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.store.cache import Loaded

_FRESH_SECONDS = 1.0  # older than this, an entry is used while it is checked again
_STALE_SECONDS = 3.0  # older than this, a request waits for the check,
_PATIENCE_SECONDS = 1.0  # but no longer than this


@dataclass(frozen=True)
class Entry:
    reference: str  # NAME@VERSION
    live: bool
    checked: float


class Catalog:
    """A version replaces the last only after it has loaded. While the store is down, the last one keeps answering."""

    def __init__(self, resources: Resources) -> None:
        self._versions, self._models = resources.versions, resources.models
        self._entries: dict[str, Entry] = {}
        self._checks: dict[str, asyncio.Task[Entry]] = {}

    async def resolve(self, reference: str, *tasks: str) -> Loaded:
        """The model that `NAME` or `NAME@VERSION` stands for, which must be of one of these tasks."""
        return (await self._models.get((await self.entry(reference)).reference)).require(tasks)

    async def entry(self, reference: str) -> Entry:
        entry = self._entries.get(reference)
        if entry is None:
            return await asyncio.shield(self._check(reference))
        age = time.monotonic() - entry.checked
        if age > _FRESH_SECONDS:
            check = self._check(reference)
            if age > _STALE_SECONDS and (await asyncio.wait([check], timeout=_PATIENCE_SECONDS))[0]:
                return check.result()
        return entry

    def forget(self, name: str) -> None:
        """After a change made through this gateway, so that its caller's next request sees it."""
        for known in (self._entries, self._checks):
            for reference in [reference for reference in known if reference.partition("@")[0] == name]:
                del known[reference]

    def _check(self, reference: str) -> asyncio.Task[Entry]:
        if reference not in self._checks:
            check = self._checks[reference] = asyncio.create_task(self._look_up(reference))
            check.add_done_callback(lambda _: self._note(reference, check))
        return self._checks[reference]

    def _note(self, reference: str, check: asyncio.Task[Entry]) -> None:
        failed = check.cancelled() or check.exception()
        if self._checks.get(reference) is check:  # else it began before a change
            del self._checks[reference]
            if failed:
                self._entries.pop(reference, None)
            else:
                self._entries[reference] = check.result()

    async def _look_up(self, reference: str) -> Entry:
        try:
            name, version, record = await asyncio.to_thread(self._versions.resolve, reference)
            loaded = await self._models.get(f"{name}@{version}")
            return Entry(loaded.reference, record.live == version, time.monotonic())
        except (UnavailableError, StateError):
            known = [entry for key, entry in self._entries.items() if reference in (key, entry.reference)]
            if not known:
                raise
            return replace(known[0], checked=time.monotonic())
