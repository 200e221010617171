"""Replicas behind one name, as a headless Service gives them."""

from contextlib import ExitStack
from functools import partial
from itertools import count

import numpy as np
import pytest

from kernelgate import Client, Line
from kernelgate_server.local import ServiceProcess, free_address, running
from tests.cluster.dns import name_server
from tests.cluster.servers import wait_for
from tests.server.rig import Load, ask, estimator, metric


class Cluster(ExitStack):
    """Each replica has a loopback address of its own, on its service's port."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._hosts = folder, (f"127.0.0.{number}" for number in count(2))
        self._ports = {service: free_address().partition(":")[2] for service in ("gateway", "features", "classifier")}
        self._dns, self._records = self.enter_context(name_server())

    def name(self, service):
        return f"dns://{self._dns}/{service}.kernelgate.test.:{self._ports[service]}"

    def add(self, service):
        host = next(self._hosts)
        flags = [f"--listen={host}:{self._ports[service]}", "--connection-seconds=2", "--workers=1"]
        flags += [f"--{inner}-address={self.name(inner)}" for inner in ("features", "classifier")]
        replica = ServiceProcess(self._folder, service, flags)
        replica.host = host
        self.enter_context(running(replica))
        self._records[service].add(host)
        return replica

    def remove(self, service, replica):
        self._records[service].remove(replica.host)
        assert replica.stop() == 0


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


def road(frame):
    """A dark square that passes x = 160 once in 60 frames, after 30 of empty road."""
    image = np.full((120, 320, 3), 150, np.uint8)
    left = 10 * (frame % 60 - 30)
    if left >= 0:
        image[50:80, left : left + 30] = 20
    return image


def test_a_replica_that_is_added_gets_calls_and_can_replace_the_first(cluster):
    first = {service: cluster.add(service) for service in ("features", "classifier", "gateway")}
    with Client(cluster.name("gateway")) as client, client.camera.watch(None) as camera:
        client.models.import_sklearn("m", estimator(1))
        frames = count()

        def watch(_):
            frame = next(frames)
            return camera.send(road(frame), frame / 10)

        with Load(*[partial(ask, partial(client.table.classify, "m"))] * 3, watch, pause=0.02) as load:
            for service in ("classifier", "gateway"):
                added = cluster.add(service)
                wait_for(partial(metric, added, "kernelgate_requests_total", code="OK"), "a call to the new replica")
                before = metric(first[service], "kernelgate_requests_total", code="OK")
                load.more(20)
                assert metric(first[service], "kernelgate_requests_total", code="OK") > before
            for service, replica in first.items():
                if service == "features":
                    cluster.add(service)
                cluster.remove(service, replica)
                load.more()


def test_a_camera_stream_counts_each_vehicle_once_across_reconnects(cluster):
    replicas = {service: cluster.add(service) for service in ("features", "gateway")}
    gate, crossings = Line("gate", 160, 0, 160, 120), []
    with Client(cluster.name("gateway")) as client, client.camera.watch(None, lines=[gate]) as camera:
        for frame in range(180):
            if service := {50: "gateway", 110: "features"}.get(frame):  # just after a crossing
                cluster.add(service)
                cluster.remove(service, replicas[service])
            crossings += camera.send(road(frame), frame / 10).crossings
    assert [crossing.direction for crossing in crossings] == ["right"] * 3
    assert len({crossing.track for crossing in crossings}) == 3
