"""The services as processes, two of each, with the arguments and environment of the rendered manifests."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kernelgate.errors import AuthenticationError, RoleError
from kernelgate.video.writer import VideoWriter
from kernelgate_server.demo.datasets import write_datasets
from kernelgate_server.runtime.settings import SERVICES
from tests.cluster.manifests import render
from tests.cluster.pods import dev_cluster
from tests.cluster.servers import run, wait_for
from tests.cluster.traffic import ask, blaze, train_all

pytestmark = pytest.mark.timeout(1200)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("running")


@pytest.fixture(scope="module")
def cluster(folder):
    with dev_cluster(folder, "camera", replicas=2) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def tasks(cluster, folder):
    data = write_datasets(folder)
    with cluster.client("manage") as client:
        train_all(client, data)
    return list(data)


def test_prod_runs_the_same_pods_as_dev_so_these_tests_hold_for_both(cluster, tmp_path):
    prod = render(tmp_path, "prod", "camera")
    for name in (*SERVICES, "camera"):
        ours, theirs = (
            json.dumps(each["Deployment", f"kernelgate-{name}"]["spec"]["template"]) for each in (cluster.objects, prod)
        )
        assert re.sub(r'(kernelgate-\w+)-\w{10}"', r'\1"', ours) == theirs  # generated Secrets have a hash in the name


def test_every_task_is_trained_and_answered_and_every_replica_takes_part(cluster, tasks, folder):
    def all_have_answered():
        assert [ask(client, task, folder).version for task in tasks] == [1] * len(tasks)
        assert ask(client, "table", folder)  # an odd number of calls, so that each task meets both gateways
        return all(pod.metric("kernelgate_requests_total", code="OK") for pod in cluster.pods)

    with cluster.client("predict") as client:
        wait_for(all_have_answered, "a call to each of the twelve pods", 300)
    for pod in cluster.pods:
        wait_for(partial(pod.passes, "livenessProbe"), f"the liveness of {pod.name}")
        assert not (pod.folder / ".kernelgate").exists()  # all state is in the bucket and the database


def test_each_token_opens_only_its_own_door(cluster, folder):
    with cluster.client("predict") as client, pytest.raises(RoleError):
        client.jobs.list()
    with cluster.client("inner") as client, pytest.raises(AuthenticationError):
        client.models.list()
    [gateway, trainer] = (next(pod for pod in cluster.pods if pod.name == name) for name in ("gateway", "trainer"))

    def list_jobs(role):
        flags = (f"-cacert={gateway.folder}/tls/ca.crt", "-authority=kernelgate-trainer")
        header = f"-H=authorization: Bearer {cluster.token(role)}"
        return run("grpcurl", *flags, header, f"{trainer.ip}:8500", "kernelgate.v1.TrainerService/ListJobs")

    assert list_jobs("inner").startswith("{")
    with pytest.raises(AssertionError, match="Unauthenticated"):
        list_jobs("manage")


def test_the_camera_pod_reports_a_fire_to_its_webhook_and_logs_no_password(cluster, tasks, tmp_path):
    with closing(VideoWriter(tmp_path / "blaze.mp4")) as video:
        for number, image in enumerate(blaze(70)):
            video.add(image, number / 10)
    run("ffmpeg", "-i", tmp_path / "blaze.mp4", "-codec", "copy", "-movflags", "faststart", tmp_path / "camera.mp4")
    posts = []

    class Site(SimpleHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Site, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{site.server_port}"
        cluster.own_secrets["kernelgate-camera"] = {
            "url": f"http://admin:hunter2@{host}/camera.mp4",
            "model": "fire",
            "token": cluster.token("predict"),
            "webhook": f"http://{host}/events",
        }
        camera = cluster.pod("camera")
        camera.launch()
        status = camera.process.wait(240)
        site.shutdown()
    assert status == 0, camera.log.read_text()
    assert [post["event"] for post in posts] == ["fire"]
    assert "hunter2" not in camera.log.read_text() + json.dumps(posts)


def test_a_rollout_to_pods_with_new_addresses_fails_no_call(cluster, tasks, folder):
    def steady_calls():
        with cluster.client("predict") as client:
            for number in range(10_000):
                ask(client, tasks[number % len(tasks)], folder)
                if done.wait(0.1):
                    break
        return number + 1

    done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        calls = pool.submit(steady_calls)
        try:
            for old in (cluster.pods[: len(SERVICES)], cluster.pods[len(SERVICES) :]):
                cluster.add(*(pod.name for pod in old))
                assert cluster.delete(*old) == [0] * len(old)
        finally:
            done.set()
    assert calls.result() > len(tasks)
    with cluster.client("manage") as client:
        assert [job.state for job in client.jobs.list()] == ["succeeded"] * len(tasks)
        assert all(ask(client, task, folder) for task in tasks)
