"""One machine that is overloaded, stopped, or out of disk."""

import asyncio
import os
import resource
import subprocess
import sys
import threading
import time
from functools import partial

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from PIL import Image

from kernelgate import AsyncClient, BusyError, Client, NotFoundError, UnavailableError
from kernelgate.channel import CHUNK_BYTES
from kernelgate.v1.fire_pb2 import DetectFireRequest
from kernelgate.v1.models_pb2 import ImportModelRequest
from kernelgate.v1.models_pb2_grpc import ModelServiceStub
from kernelgate_server.local import ServiceProcess, running
from kernelgate_server.runtime.intake import READS_AT_ONCE
from kernelgate_server.runtime.server import LIVENESS
from kernelgate_server.runtime.workers import MAX_HELD_BYTES, TASKS_A_WORKER
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.versions import Versions
from tests.cluster.servers import wait_for
from tests.server.rig import (
    COLUMNS,
    Load,
    ask,
    check,
    estimator,
    events,
    metric,
    model_file,
    peak_mib,
    samples,
    spawned_by,
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running(server := ServiceProcess(tmp_path_factory.mktemp("machine"), flags=["--workers=1"])):
        yield server
    assert (server.process.returncode, events(server, "unexpected failure")) == (0, [])


@pytest.fixture
def fresh(tmp_path):
    """A server whose peak memory no other test has raised."""
    with running(server := ServiceProcess(tmp_path, flags=["--workers=1"])):
        yield server


@pytest.fixture(scope="module")
def client(server):
    with Client(server.address, timeout=200) as client:
        client.models.import_sklearn("table", estimator(1))
        yield client


@pytest.fixture(scope="module")
def photo(client, trained):
    trained.install(client, "fire")
    return Image.open(trained.unseen / "fire/fire0.png")


def health(address, name=""):
    with grpc.insecure_channel(address) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=name), timeout=60)
    return answer.ServingStatus.Name(answer.status)


def flood(server, image, calls):
    """The score or the error of each of many calls made at once, in the order in which they ended."""

    async def call(client):
        try:
            return (await client.fire.detect("fire", image)).score
        except BusyError as error:
            return error

    async def call_all():
        async with AsyncClient(server.address, timeout=200) as client:
            return [await ended for ended in asyncio.as_completed([call(client) for _ in range(calls)])]

    return asyncio.run(call_all())


def test_ten_times_the_load_is_refused_at_once_while_health_is_answered(server, client, photo, tmp_path):
    photo.resize((3200, 2400), Image.Resampling.NEAREST).save(tmp_path / "slow.png")
    image = (tmp_path / "slow.png").read_bytes()
    solo = client.fire.detect("fire", image).score
    with Load(lambda _: health(server.probe_address), lambda _: health(server.address), pause=0.05) as probes:
        ends = flood(server, image, 10 * TASKS_A_WORKER)
    refused = [isinstance(end, BusyError) for end in ends]
    scores = [end for end in ends if not isinstance(end, BusyError)]
    assert scores == pytest.approx([solo] * len(scores), abs=1e-4)
    assert TASKS_A_WORKER <= len(scores) < len(ends) / 2
    assert not any(refused[-TASKS_A_WORKER // 2 :]), "a refusal waited for the queue"
    assert [set(answers) for answers in probes.answers] == [{"SERVING"}] * 2
    assert flood(server, image, 8) == pytest.approx([solo] * 8, abs=1e-4)


def test_uploads_that_pile_up_take_bounded_memory(fresh):
    count, size, done = 40, MAX_HELD_BYTES // 4, threading.Event()  # ten times what may be held

    def endless():
        yield ImportModelRequest(name="pile")
        yield from [ImportModelRequest(chunk=bytes(CHUNK_BYTES))] * (size // CHUNK_BYTES)
        done.wait(200)

    before = peak_mib(fresh)
    with grpc.insecure_channel(fresh.address, [("grpc.enable_retries", 0)]) as channel:
        uploads = [ModelServiceStub(channel).ImportModel.future(endless()) for _ in range(count)]
        try:
            wait_for(lambda: sum(upload.done() for upload in uploads) >= count - 4, "refusals")
            assert {upload.code() for upload in uploads if upload.done()} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
        finally:
            done.set()
    assert peak_mib(fresh) - before < 3 * MAX_HELD_BYTES >> 20


def test_large_requests_that_come_at_once_take_bounded_memory(fresh):
    count, size = 160, 32 << 20  # ten times what may be held
    request = DetectFireRequest(model="absent", image={"encoded": bytes(size)}).SerializeToString()
    before = peak_mib(fresh)
    with grpc.insecure_channel(fresh.address, [("grpc.enable_retries", 0)]) as channel:
        detect = channel.unary_unary("/kernelgate.v1.FireService/DetectFire")
        calls = [detect.future(request, timeout=200) for _ in range(count)]
        assert {call.code() for call in calls} == {grpc.StatusCode.NOT_FOUND}
    assert peak_mib(fresh) - before < 4 * MAX_HELD_BYTES >> 20


def test_callers_that_never_send_their_request_shut_nobody_out(server, client):
    with grpc.insecure_channel(server.address) as channel:
        detect, done = channel.stream_unary("/kernelgate.v1.FireService/DetectFire"), threading.Event()
        silent = [detect.future(iter(done.wait, True)) for _ in range(3 * READS_AT_ONCE)]
        try:
            assert [model.name for model in client.models.list("table")] == ["table"]
            assert not any(call.done() for call in silent)
        finally:
            done.set()
        assert {call.code() for call in silent} == {grpc.StatusCode.INVALID_ARGUMENT}


def test_ten_thousand_unknown_names_add_no_series(server, client):
    async def ask_for(names):
        async with AsyncClient(server.address) as client:

            async def ask_in_turn(some):
                for name in some:
                    with pytest.raises(NotFoundError):
                        await client.table.classify(name, np.zeros(COLUMNS))

            await asyncio.gather(*(ask_in_turn(names[start::8]) for start in range(8)))

    def series():
        return {(s.name, *s.labels.values()) for s in samples(server) if "jobs" not in s.name}

    asyncio.run(ask_for(["unknown"]))
    before = series()
    asyncio.run(ask_for([f"unknown{number}" for number in range(10_000)]))
    assert series() == before


def test_a_batched_answer_is_the_solo_one_whatever_its_neighbours_do(server, client):
    rng, svm = np.random.default_rng(0), estimator(1, rows=3000)
    client.models.import_sklearn("large", svm)
    good = [rng.normal(size=(rows, COLUMNS)) for rows in rng.integers(1, 40, 200)]
    bad = [np.full((2, COLUMNS), value) for value in (np.nan, np.inf, 1e308)] + [np.zeros((2, COLUMNS + 1))]

    async def among_bad_neighbours(client, number):
        cancelled, odd, answer = (
            asyncio.create_task(client.table.classify("large", rows))
            for rows in (good[-number], bad[number % len(bad)], good[number])
        )
        if number % 4 == 0:
            asyncio.get_running_loop().call_later(number / 500, cancelled.cancel)
        await asyncio.gather(cancelled, odd, return_exceptions=True)
        return await answer

    async def ask_all():
        async with AsyncClient(server.address, timeout=200) as client:
            return await asyncio.gather(*(among_bad_neighbours(client, number) for number in range(len(good))))

    def shared():
        """It rises when there are more answers than batches."""
        answers = metric(server, "kernelgate_requests_total", method="ClassifyRows", code="OK")
        return answers - metric(server, "kernelgate_batch_rows_count")

    before = shared()
    for rows, answer in zip(good, asyncio.run(ask_all()), strict=True):
        check(answer, rows, svm)
    assert shared() > before


def test_a_full_disk_leaves_the_old_version_whole_and_answering(server, client):
    client.models.import_sklearn("full", estimator(1))
    large = estimator(2, rows=3000)
    room = len(model_file(2, rows=3000)) // 2
    with Load(partial(ask, partial(client.table.classify, "full"))) as load:
        # Writes to any file then fail past that size, as on a full disk: the log's too, once it is that long.
        with server.log.open("a") as log:
            log.write("\n" * room)
        usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        try:
            with pytest.raises(UnavailableError, match="model store"):
                client.models.import_sklearn("full", large, promote=True)
            with pytest.raises(NotFoundError):
                client.models.get("full@2")
            load.more()
        finally:
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    assert [file.name for file in server.log.parent.glob("state/store/models/full/versions/*")] == [
        "00000001.safetensors"
    ]
    assert client.models.import_sklearn("full", large, promote=True).version == 2


_PUBLISHER = """
import sys
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.versions import Versions
versions, data = Versions(Bucket(sys.argv[1])), sys.stdin.buffer.read()
for _ in range(20):
    print(versions.publish("m", data, promote=True)[0], flush=True)
"""


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_a_kill_while_publishing_leaves_only_whole_versions(kind, s3, tmp_path, monkeypatch):
    for variable, value in s3.credentials.items():
        monkeypatch.setenv(variable, value)
    location = s3.new_store() if kind == "s3" else str(tmp_path)
    versions, data = Versions(Bucket(location)), model_file(1) + bytes(16 << 20)  # most of a turn is then the write
    for share in np.linspace(0, 1, 6):
        command = [sys.executable, "-c", _PUBLISHER, location]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as publisher:
            publisher.stdin.write(data)
            publisher.stdin.close()
            publisher.stdout.readline()
            started, acknowledged = time.monotonic(), int(publisher.stdout.readline())
            time.sleep(share * (time.monotonic() - started))
            publisher.kill()
        assert set(versions.sizes("m").values()) == {len(data)}
        _, live, _ = versions.resolve("m")
        assert (live >= acknowledged, versions.read("m", live) == data) == (True, True)
    versions.delete("m", force=True)


def test_on_sigterm_it_is_not_ready_but_answers_and_finishes_the_calls_in_progress(tmp_path):
    server, sent = ServiceProcess(tmp_path, flags=["--drain-seconds=5", "--grace-seconds=200"]), threading.Event()

    def slow_upload():
        yield ImportModelRequest(name="late")
        sent.wait(200)
        yield ImportModelRequest(chunk=model_file(1))

    def is_listening():
        try:
            return health(server.address)
        except grpc.RpcError:
            return False

    with running(server), Client(server.address) as client, grpc.insecure_channel(server.address) as channel:
        client.models.import_sklearn("m", estimator(1))
        upload = ModelServiceStub(channel).ImportModel.future(slow_upload())
        try:
            with client.table.stream("m") as idle:
                ask(idle.classify, np.random.default_rng(0))
                server.process.terminate()
                wait_for(lambda: health(server.probe_address) == "NOT_SERVING", "it to say so")
                assert ask(partial(client.table.classify, "m"), np.random.default_rng(0)) == 1
                wait_for(lambda: not is_listening(), "it to stop listening")
                assert health(server.probe_address, LIVENESS) == "SERVING"
                sent.set()
                assert upload.result().model.version == 1  # importing needs the workers
                assert server.process.wait(100) == 0  # the idle stream does not hold it for the whole grace
        finally:
            sent.set()


def test_workers_are_spawned_and_threads_follow_the_cores_that_are_allowed(tmp_path):
    server = ServiceProcess(tmp_path)
    server.command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *server.command]
    with running(server):
        [trainer] = wait_for(lambda: spawned_by(server.process.pid), "a spawned trainer")
        assert wait_for(lambda: spawned_by(trainer), "a spawned fitting process")
        wait_for(lambda: len(events(server, "ready")) == 2, "the trainer")
    assert [ready["workers"] for ready in events(server, "ready")] == [1, 1]
