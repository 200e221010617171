"""A real gateway in front of inner services that misbehave."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from kernelgate import Client, DeadlineError, InputError, UnavailableError
from kernelgate_server.local import ServiceProcess, free_address, running
from kernelgate_server.runtime.settings import SERVICES
from tests.server.rig import COLUMNS, estimator, events

FRAME = np.zeros((600, 800, 3), np.uint8)


class Inner(grpc.GenericRpcHandler):
    """Serves every method by `behave(context)`, with no look at the requests."""

    def service(self, details):
        if not details.method.endswith("CountJobs"):
            return grpc.stream_stream_rpc_method_handler(lambda _, context: self.behave(context))
        return None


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


def test_a_call_that_a_stopping_replica_cancels_is_tried_again(gateway, inner):
    codes = [grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.CANCELLED]
    inner.behave = lambda context: context.abort(codes.pop(), "the second try")
    with Client(gateway.address) as client, pytest.raises(InputError, match="the second try"):
        client.table.classify("m", np.zeros(COLUMNS))


def test_a_stream_that_ends_while_a_frame_is_written_is_one_to_reconnect(gateway, inner):
    def hang_up(context):
        context.send_initial_metadata(())
        context.abort(grpc.StatusCode.UNAVAILABLE, "stopping")

    inner.behave = hang_up
    with Client(gateway.address) as client, client.camera.watch(None) as camera:
        for _ in range(2):
            with pytest.raises(UnavailableError):
                camera.send(FRAME, 0)


def test_a_refusal_in_the_middle_of_an_upload_keeps_its_reason(gateway, inner, tmp_path):
    (tmp_path / "large").write_bytes(bytes(16 << 20))
    inner.behave = lambda context: context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the reason")
    with Client(gateway.address) as client:
        for _ in range(10):
            with pytest.raises(InputError, match="the reason"):
                client.train("fire", "f", tmp_path)
