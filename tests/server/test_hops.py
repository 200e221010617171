"""The gateway and the SDK in front of services that misbehave."""

import asyncio
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from kernelgate import AsyncClient, BusyError, Client, DeadlineError, InputError, NotFoundError, UnavailableError
from kernelgate.v1.texture_pb2 import SegmentRequest, SegmentResponse
from kernelgate_server.local import ServiceProcess, free_address, running
from kernelgate_server.runtime.rpc import MAX_CALLS
from kernelgate_server.runtime.settings import SERVICES
from tests.cluster.servers import wait_for
from tests.server.rig import COLUMNS, estimator, events, metric, peak_mib

FRAME = np.zeros((600, 800, 3), np.uint8)


class Inner(grpc.GenericRpcHandler):
    """Serves every method by `behave(context)`, which finds the unparsed requests in `requests`."""

    def service(self, details):
        if not details.method.endswith("CountJobs"):
            return grpc.stream_stream_rpc_method_handler(self._serve)
        return None

    def _serve(self, requests, context):
        self.requests = requests
        return self.behave(context)


@pytest.fixture(scope="module")
def inner():
    inner, server = Inner(), grpc.server(ThreadPoolExecutor(4))
    inner.address = free_address()
    server.add_generic_rpc_handlers([inner])
    server.add_insecure_port(inner.address)
    server.start()
    yield inner
    server.stop(None)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, inner):
    flags = ["--drain-seconds=0", *(f"--{service}-address={inner.address}" for service in SERVICES[1:])]
    with running(gateway := ServiceProcess(tmp_path_factory.mktemp("hops"), "gateway", flags)):
        with Client(gateway.address) as client:
            client.models.import_sklearn("m", estimator(1))
        yield gateway
    assert events(gateway, "unexpected failure") == []


def test_a_deadline_crosses_the_hop_and_ends_the_inner_call(gateway, inner):
    allowed, ended = queue.SimpleQueue(), threading.Event()

    def hang(context):
        allowed.put(context.time_remaining())
        context.add_callback(ended.set)
        ended.wait(60)
        return iter(())

    inner.behave = hang
    with Client(gateway.address, timeout=2) as client, pytest.raises(DeadlineError):
        client.table.classify("m", np.zeros(COLUMNS))
    assert allowed.get(timeout=60) < 2.1
    assert ended.wait(60)


def test_calls_that_pile_up_behind_a_stuck_service_are_bounded_and_their_places_come_back(gateway, inner):
    def hang(context):
        context.add_callback((ended := threading.Event()).set)
        ended.wait(60)
        return iter(())

    async def pile_up():
        async with AsyncClient(gateway.address) as client:
            calls = [asyncio.create_task(client.table.classify("m", np.zeros(COLUMNS))) for _ in range(MAX_CALLS + 1)]
            first, _ = await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
            return {type(call.exception()) for call in first}

    inner.behave = hang
    before = metric(gateway, "kernelgate_requests_total")
    assert asyncio.run(pile_up()) == {BusyError}
    wait_for(lambda: metric(gateway, "kernelgate_requests_total") > before + MAX_CALLS, "the calls to end")
    with Client(gateway.address) as client:
        assert client.models.get("m").live


def test_refused_requests_do_not_stay_in_memory(gateway):
    before, count, mib = peak_mib(gateway), 40, 8
    with Client(gateway.address) as client:
        for _ in range(count):
            with pytest.raises(NotFoundError):
                client.fire.detect("unknown", bytes(mib << 20))
    assert peak_mib(gateway) - before < count * mib


def test_a_call_that_a_stopping_replica_cancels_is_tried_again(inner):
    codes = [grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.CANCELLED]
    inner.behave = lambda context: context.abort(codes.pop(), "the second try")
    with Client(inner.address) as client, pytest.raises(InputError, match="the second try"):
        client.table.classify("m", np.zeros(COLUMNS))


def test_a_stream_that_ends_while_a_frame_is_written_is_one_to_reconnect(gateway, inner):
    def hang_up(context):
        context.send_initial_metadata(())
        context.abort(grpc.StatusCode.UNAVAILABLE, "stopping")

    inner.behave = hang_up
    with Client(gateway.address) as client, client.camera.watch(None) as camera, pytest.raises(UnavailableError):
        camera.send(FRAME, 0)


def test_a_refusal_in_the_middle_of_an_upload_keeps_its_reason(gateway, inner, tmp_path):
    (tmp_path / "large").write_bytes(bytes(16 << 20))
    inner.behave = lambda context: context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the reason")
    with Client(gateway.address) as client:
        for _ in range(10):
            with pytest.raises(InputError, match="the reason"):
                client.train("fire", "f", tmp_path)


def test_a_stack_whose_replica_dies_midway_gives_each_page_once_from_one_version(inner):
    asked = []

    def die_once(context):
        asked.append(SegmentRequest.FromString(next(inner.requests)).model)
        for number in range(3):
            if (len(asked), number) == (1, 2):
                context.abort(grpc.StatusCode.UNAVAILABLE, "killed")
            page = {"model": "m", "version": 7, "page": number, "width": 1, "height": 1, "areas": [{"label": 1}]}
            yield SegmentResponse(page=page, classes=b"\0", confidence=b"\0").SerializeToString()

    inner.behave = die_once
    with Client(inner.address) as client:
        assert [result.page for result in client.texture.segment_pages("m", b"stack")] == [0, 1, 2]
    assert asked == ["m", "m@7"]
