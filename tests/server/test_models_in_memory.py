"""The cache of loaded models, and the gateway's catalog of which one is live."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

from kernelgate import NotFoundError, StateError, UnavailableError
from kernelgate_server.gateway import catalog
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.cache import ModelCache
from kernelgate_server.store.versions import Versions
from tests.server.rig import model_file

SIZE = len(model_file(1))


class Unreliable(Bucket):
    """A folder that can go away, or hang."""

    def __init__(self, location):
        super().__init__(location)
        self.away, self.answering, self.models_read = False, threading.Event(), 0
        self.answering.set()

    def files(self, folder):
        assert self.answering.wait(60)
        if self.away:
            raise UnavailableError("The store is away.")
        return super().files(folder)

    def read(self, key, length=None):
        self.models_read += key.endswith(".safetensors") and length is None
        return super().read(key, length)


@pytest.fixture
def bucket(tmp_path):
    return Unreliable(str(tmp_path))


@pytest.fixture
def versions(bucket):
    versions = Versions(bucket)
    for name in "abcd":
        versions.publish(name, model_file(1), promote=False)
    return versions


@pytest.fixture
def cache(versions):
    cache = ModelCache(versions, int(2.5 * SIZE))
    cache.serve(["table"])
    return cache


@pytest.fixture
def live(versions, cache, monkeypatch):
    """The reference that a request gets, from a catalog that checks the store each time."""
    monkeypatch.setattr(catalog, "_FRESH_SECONDS", 0)
    monkeypatch.setattr(catalog, "_STALE_SECONDS", 0)
    monkeypatch.setattr(catalog, "_PATIENCE_SECONDS", 60)
    known = catalog.Catalog(SimpleNamespace(versions=versions, models=cache))
    with asyncio.Runner() as loop:
        yield lambda reference: loop.run(known.resolve(reference, "table")).reference


def test_the_cache_keeps_the_most_recently_used_models_that_fit(cache):
    async def use(names):
        for name in names:
            await cache.get(f"{name}@1")
            assert cache.size_bytes <= 2.5 * SIZE
        return cache.names

    assert asyncio.run(use("abacad")) == {"a", "d"}


def test_a_model_larger_than_the_cache_is_kept_alone(versions, cache):
    versions.publish("large", model_file(1, rows=600), promote=False)
    for reference in ("a@1", "large@1"):
        asyncio.run(cache.get(reference))
    assert cache.names == {"large"}


def test_callers_share_one_load_which_outlives_the_first(bucket, cache):
    async def crowd():
        first, *others = (asyncio.create_task(cache.get("a@1")) for _ in range(20))
        await asyncio.sleep(0)
        first.cancel()
        return await asyncio.gather(*others)

    assert (len(set(asyncio.run(crowd()))), bucket.models_read) == (1, 1)


def test_preloading_skips_what_is_corrupt_or_does_not_fit_but_waits_for_the_store(bucket, cache):
    bucket.write("models/a/versions/00000001.safetensors", model_file(1)[:-1])
    bucket.away = True
    with pytest.raises(UnavailableError):
        asyncio.run(cache.preload())
    bucket.away = False
    asyncio.run(cache.preload())
    assert cache.names == {"b", "c"}


def test_a_version_replaces_the_last_only_if_it_loads(versions, live):
    assert live("a") == "a@1"
    versions.publish("a", model_file(2)[:-1], promote=True)
    assert live("a") == "a@1"
    with pytest.raises(StateError, match="a@2 cannot be used"):
        live("a@2")
    versions.publish("a", model_file(3), promote=True)
    assert live("a") == "a@3"


def test_a_deleted_model_stops_answering_though_it_is_loaded(versions, live):
    live("a")
    versions.delete("a", force=True)
    for reference in ("a", "a@1"):
        with pytest.raises(NotFoundError):
            live(reference)


def test_while_the_store_is_away_only_loaded_models_answer(bucket, live):
    live("a")
    bucket.away = True
    assert [live("a"), live("a@1")] == ["a@1"] * 2
    with pytest.raises(UnavailableError):
        live("b")


def test_a_store_that_hangs_holds_up_the_first_request_alone(bucket, versions, cache, monkeypatch):
    monkeypatch.setattr(catalog, "_FRESH_SECONDS", 0)
    monkeypatch.setattr(catalog, "_STALE_SECONDS", 0)
    monkeypatch.setattr(catalog, "_PATIENCE_SECONDS", 0.05)

    async def ask_thrice():
        known = catalog.Catalog(SimpleNamespace(versions=versions, models=cache))
        await known.entry("a")
        bucket.answering.clear()
        try:
            await known.entry("a")
            await asyncio.sleep(0.05)
            third = asyncio.create_task(known.entry("a"))
            await asyncio.sleep(0)
            return third.result().reference  # which raises if it had to wait
        finally:
            bucket.answering.set()

    assert asyncio.run(ask_thrice()) == "a@1"
