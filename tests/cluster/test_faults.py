"""Two replicas of each service on S3 and PostgreSQL, under a steady load whose every answer is checked."""

import secrets
from contextlib import ExitStack
from functools import partial
from itertools import count

import numpy as np
import pytest
from PIL import Image

from kernelgate import Client, LimitError, UnavailableError
from kernelgate.channel import MAX_MESSAGE_BYTES
from kernelgate_server.local import ServiceProcess, running
from kernelgate_server.runtime.settings import SERVICES
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.versions import Versions
from tests.cluster.servers import wait_for
from tests.server.rig import Load, ask, crash, estimator, events, frozen, metric, model_file, revive


def target(replicas):
    return "ipv4:" + ",".join(replica.address for replica in replicas)


@pytest.fixture(scope="module")
def replicas(tmp_path_factory, postgres, s3):
    folder, env = tmp_path_factory.mktemp("faults"), postgres.env | s3.env

    def pair(service, *flags):
        return [ServiceProcess(folder, service, ["--workers=1", *flags], env) for _ in range(2)]

    inner = {service: pair(service) for service in SERVICES[1:]}
    replicas = {"gateway": pair("gateway", *(f"--{name}-address={target(inner[name])}" for name in inner)), **inner}
    processes = [process for two in replicas.values() for process in two]
    with running(*processes):
        yield replicas
    assert [failure for process in processes for failure in events(process, "unexpected failure")] == []


@pytest.fixture(autouse=True)
def mended(replicas, postgres, s3):
    postgres.start()
    s3.start()
    for two in replicas.values():
        for replica in two:
            if replica.process.poll() is not None:
                revive(replica)


@pytest.fixture(scope="module")
def client(replicas):
    with Client(target(replicas["gateway"])) as client:
        yield client


@pytest.fixture(scope="module")
def unseen(client, trained):
    """Inputs for the models `fire`, `texture` and `toll`. There is a model `table` too."""
    trained.install(client, "fire", "texture", "toll")
    client.models.import_sklearn("table", estimator(1))
    return trained.unseen


@pytest.fixture
def load(client, unseen):
    """Unary calls through each serving service, and a stream of each kind. An answer must equal the first one."""
    photo = np.asarray(Image.open(unseen / "fire/fire0.png"))
    patch = np.asarray(Image.open(unseen / "texture/000.png"))[:64, 130:210]

    def steady(question):
        first = question()
        return lambda _: np.testing.assert_allclose(question(), first, atol=1e-4)

    def watch(_):
        answer = fire.send(photo, next(frames) / 10)
        assert (answer.model, answer.version) == ("fire", 1)

    with client.table.stream("table") as rows, client.fire.watch("fire") as fire:
        frames = count()
        callers = [
            *[partial(ask, partial(client.table.classify, "table"))] * 2,
            partial(ask, rows.classify),
            steady(lambda: client.fire.detect("fire", photo).score),
            steady(lambda: client.texture.segment("texture", patch).mask),
            steady(lambda: client.toll.screen("toll", unseen / "toll/records.csv").scores),
            watch,
        ]
        with Load(*callers, pause=0.04) as load:
            load.more()
            yield load


@pytest.mark.parametrize("service", SERVICES)
def test_a_rolling_restart_fails_no_call(replicas, client, load, service):
    with Load(lambda _: client.jobs.list(), pause=0.05) as listing:
        for replica in replicas[service]:
            assert replica.stop() == 0
            revive(replica)
        load.more()
    assert set(listing.answers[0]) == {()}


@pytest.mark.parametrize("service", SERVICES[:-1])
def test_killing_one_of_two_replicas_fails_no_call(replicas, load, service):
    for replica in replicas[service]:
        before = metric(replica, "kernelgate_requests_total")
        wait_for(lambda: metric(replica, "kernelgate_requests_total") > before, "its share of calls")  # noqa: B023
        load.more()
        with frozen(replica.process.pid):  # so that calls are in flight when it dies
            load.stall()
            crash(replica)
        load.more()
        revive(replica)


@pytest.mark.parametrize("outage", ["s3 dies", "s3 hangs", "postgres dies"])
def test_loaded_models_outlast_an_outage(client, unseen, load, s3, postgres, outage):
    with ExitStack() as stack:
        if outage == "s3 hangs":
            stack.enter_context(frozen(s3.process.pid))
        else:
            (s3 if outage == "s3 dies" else postgres).kill()
        load.more(100)  # over four seconds, by when the gateways have had to ask the store again
        assert ask(partial(client.table.classify, "table@1"), np.random.default_rng(0)) == 1
        if outage != "s3 hangs":
            with pytest.raises(UnavailableError, match="store cannot" if "s3" in outage else "database cannot"):
                client.train("toll", "toll", unseen / "toll/records.csv")
    s3.start()
    postgres.start()
    assert client.models.import_sklearn(secrets.token_hex(4), estimator(1)).live
    assert client.jobs.list() == ()


def test_a_new_gateway_waits_for_the_store_and_then_needs_it_no_more(replicas, unseen, s3):
    gateway = replicas["gateway"][0]
    gateway.stop()
    s3.kill()
    failures = len(events(gateway, "store failed"))
    gateway.start()
    wait_for(lambda: len(events(gateway, "store failed")) > failures + 1, "it to try again")
    assert not gateway.is_ready()
    s3.start()
    gateway.wait_until_ready()
    s3.kill()
    with Client(gateway.address) as client:
        assert ask(partial(client.table.classify, "table"), np.random.default_rng(0)) == 1


def test_every_replica_follows_promotions_and_rollbacks_with_no_failed_or_mixed_answer(replicas, client):
    name = secrets.token_hex(4)
    for version in (1, 2, 3):
        client.models.import_sklearn(name, estimator(version))
    with ExitStack() as stack:
        clients = [stack.enter_context(Client(gateway.address)) for gateway in replicas["gateway"]]
        streams = [stack.enter_context(each.table.stream(name)) for each in clients]
        ways = [partial(each.table.classify, name) for each in clients] + [stream.classify for stream in streams]
        in_parts = partial(ask, partial(client.table.classify, name), rows=100_001)  # three requests, to both gateways
        load = stack.enter_context(Load(*(partial(ask, way) for way in ways)))
        load.until(1)
        with Load(in_parts, pause=0.2) as long_load:
            for version in (2, 3):
                long_load.more(1)
                clients[0].models.promote(f"{name}@{version}")
                assert ask(ways[0], np.random.default_rng(0)) == version
                load.until(version)
        clients[1].models.rollback(name)
        clients[1].models.delete(f"{name}@3")
        load.until(2)
    assert [[v for v, w in zip(a, [0, *a], strict=False) if v != w] for a in load.answers] == [[1, 2, 3, 2]] * 4


def test_a_live_version_that_is_corrupt_replaces_nothing_and_blocks_no_later_one(replicas, client, s3, monkeypatch):
    for variable, value in s3.credentials.items():
        monkeypatch.setenv(variable, value)
    name, versions = secrets.token_hex(4), Versions(Bucket(s3.url))
    client.models.import_sklearn(name, estimator(1))
    with Load(partial(ask, partial(client.table.classify, name)), pause=0.04) as load:
        load.until(1)
        assert versions.publish(name, model_file(2)[:-8] + bytes(8), promote=True) == (2, True)
        load.more(100)
        client.models.import_sklearn(name, estimator(3), promote=True)
        load.until(3)
    assert set(load.answers[0]) == {1, 3}


def test_a_36_megapixel_photo_crosses_every_hop_and_a_larger_message_is_refused(client, unseen):
    photo = np.asarray(Image.open(unseen / "fire/fire0.png").resize((6928, 5200), Image.Resampling.NEAREST))
    assert client.fire.detect("fire", photo).verdict == "fire"
    with pytest.raises(LimitError, match="too large"):
        client.fire.detect("fire", bytes(MAX_MESSAGE_BYTES + 1))


def test_a_replica_is_ready_only_once_its_models_are_loaded(replicas, unseen):
    replica = replicas["segmenter"][0]
    replica.stop()
    replica.log.write_text("")
    revive(replica)
    [loaded], [ready] = events(replica, "model loaded"), wait_for(lambda: events(replica, "ready"), "its log")
    assert (loaded["model"], loaded["timestamp"] < ready["timestamp"]) == ("texture@1", True)
