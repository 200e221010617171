"""Fixing the version that a request gets, without a trip to the store for each."""

import asyncio
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

from kernelgate.errors import BusyError, StateError, UnavailableError
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.store.cache import Loaded

_FRESH_SECONDS = 1.0  # older than this, an entry is used while it is checked again
_STALE_SECONDS = 3.0  # older than this, a request waits for the check,
_PATIENCE_SECONDS = 1.0  # but only until the check is this old
_MAX_CHECKS = 1024


@dataclass(frozen=True)
class Entry:
    reference: str  # NAME@VERSION
    live: bool
    checked: float


class _Check(NamedTuple):
    task: asyncio.Task[Entry]
    started: float


class Catalog:
    """A version replaces the last only after it has loaded. While the store is down, the last one keeps answering."""

    def __init__(self, resources: Resources) -> None:
        self._versions, self._models = resources.versions, resources.models
        self._entries: dict[str, Entry] = {}
        self._checks: dict[str, _Check] = {}

    async def resolve(self, reference: str, *tasks: str) -> Loaded:
        """The model that `NAME` or `NAME@VERSION` stands for, which must be of one of these tasks."""
        return (await self._models.get((await self.entry(reference)).reference)).require(tasks)

    async def entry(self, reference: str) -> Entry:
        entry = self._entries.get(reference)
        if entry is None:
            if len(self._checks) >= _MAX_CHECKS:  # they outlive their callers
                raise BusyError(f"{_MAX_CHECKS:,} models are being looked up; try again shortly.")
            return await asyncio.shield(self._check(reference).task)
        now = time.monotonic()
        if now - entry.checked > _FRESH_SECONDS:
            task, started = self._check(reference)
            patience = started + _PATIENCE_SECONDS - now if now - entry.checked > _STALE_SECONDS else 0
            if patience > 0 and (await asyncio.wait([task], timeout=patience))[0]:
                return task.result()
        return entry

    async def learn(self) -> None:
        """Look up the preloaded models, so that they outlast an outage even if nobody has asked for them yet."""
        await asyncio.gather(*map(self.entry, self._models.names), return_exceptions=True)

    def forget(self, name: str) -> None:
        """After a change made through this gateway, so that its caller's next request sees it."""
        for known in (self._entries, self._checks):
            for reference in [reference for reference in known if reference.partition("@")[0] == name]:
                del known[reference]
        self._check(name)

    def _check(self, reference: str) -> _Check:
        if reference not in self._checks:
            check = self._checks[reference] = _Check(asyncio.create_task(self._look_up(reference)), time.monotonic())
            check.task.add_done_callback(lambda _: self._note(reference, check))
        return self._checks[reference]

    def _note(self, reference: str, check: _Check) -> None:
        failed = check.task.cancelled() or check.task.exception()
        if self._checks.get(reference) is check:  # else it began before a change
            del self._checks[reference]
            if failed:
                self._entries.pop(reference, None)
            else:
                entry = check.task.result()
                self._entries[reference] = self._entries[entry.reference] = entry

    async def _look_up(self, reference: str) -> Entry:
        try:
            name, version, record = await asyncio.to_thread(self._versions.resolve, reference)
            loaded = await self._models.get(f"{name}@{version}")
            return Entry(loaded.reference, record.live == version, time.monotonic())
        except (UnavailableError, StateError):
            if reference not in self._entries:
                raise
            return replace(self._entries[reference], checked=time.monotonic())
