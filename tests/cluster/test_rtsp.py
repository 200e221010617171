"""`kernelgate watch` on a real RTSP server that fails."""

import csv
import json
import secrets
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

from kernelgate import Client
from kernelgate.video.writer import VideoWriter
from kernelgate_server.demo import flames
from kernelgate_server.demo.noise import photographed
from kernelgate_server.local import ServiceProcess, running
from tests.cluster.servers import Server, run, tool, wait_for
from tests.server.rig import crash, frozen, metric, revive

PASSWORD = secrets.token_hex(8)
RATE = 10


class Rtsp(Server):
    """MediaMTX, with RTSP over TCP alone."""

    def __init__(self):
        super().__init__()
        self.url = f"rtsp://viewer:{PASSWORD}@{self.address}/gate?key={PASSWORD}"
        user = {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "publish"}, {"action": "read"}]}
        settings = {"rtspAddress": self.address, "rtspTransports": ["tcp"], "authInternalUsers": [user]}
        others = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        (self.folder / "settings.yml").write_text(json.dumps(settings | others | {"paths": {"gate": {}}}))

    def command(self):
        return [tool("mediamtx"), "settings.yml"]

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Camera(Server):
    """FFmpeg, which sends a clip round and round in real time."""

    def __init__(self, rtsp, clip):
        super().__init__()
        self.rtsp, self.clip = rtsp, clip

    def start(self):
        self._publications = self.rtsp.log.read_text().count("is publishing")
        super().start()

    def command(self):
        source = ["-re", "-stream_loop", "-1", "-i", self.clip, "-t", "300", "-max_interleave_delta", "100000"]
        return [tool("ffmpeg"), *source, "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", self.rtsp.url]

    def is_ready(self):
        return self.rtsp.log.read_text().count("is publishing") > self._publications


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """A synthetic landscape with no fire: as it is, at another size, and with sound that outlasts the pictures."""
    folder, rng = tmp_path_factory.mktemp("clips"), np.random.default_rng(2)
    scene = flames.landscape(rng)
    with closing(VideoWriter(folder / "source.mp4")) as video:
        for number in range(3 * RATE):
            video.add(photographed(rng, scene), number / RATE)
    variants = {
        "calm": [],
        "small": ["-vf", "scale=240:136"],
        "gaps": ["-f", "lavfi", "-i", "sine=duration=13", "-c:a", "aac"],
    }
    for name, options in variants.items():
        encoding = ["-c:v", "libx264", "-preset", "ultrafast", "-crf", "15", "-g", "5", "-r", str(RATE)]
        run("ffmpeg", "-i", folder / "source.mp4", *options, *encoding, folder / f"{name}.mp4")
    return {name: folder / f"{name}.mp4" for name in variants}


@pytest.fixture(scope="module")
def server(tmp_path_factory, trained):
    with running(server := ServiceProcess(tmp_path_factory.mktemp("rtsp"), flags=["--log-level=debug"])):
        with Client(server.address) as client:
            trained.install(client, "fire")
        yield server
    assert PASSWORD not in server.log.read_text()


@pytest.fixture
def camera(clips):
    with Rtsp() as rtsp, Camera(rtsp, clips["calm"]) as camera:
        yield camera


def command(server, *words):
    return [sys.executable, "-m", "kernelgate", "watch", *words, "--json", "--gateway", server.address]


class Watch:
    def __init__(self, output):
        self._output, self._read = output, 0

    def lines(self):
        return [json.loads(line) for line in self._output.read_text().splitlines(keepends=True) if line.endswith("\n")]

    def next(self, **fields):
        """The first line with these fields, after the last one that was found."""

        def find():
            return [n for n, line in enumerate(self.lines()) if n >= self._read and fields.items() <= line.items()]

        self._read = wait_for(find, f"a line with {fields}")[0] + 1
        return self.lines()[self._read - 1]

    def skip(self):
        self._read = len(self.lines())


@contextmanager
def watching(server, folder, *words):
    """At the end SIGTERM stops it cleanly, and the password is in nothing that it wrote."""
    with (folder / "lines").open("w") as out, (folder / "errors").open("w") as errors:
        process = subprocess.Popen(command(server, *words, "--out", "out"), cwd=folder, stdout=out, stderr=errors)
    try:
        yield Watch(folder / "lines")
        process.terminate()
        assert process.wait(60) == 0
    finally:
        process.kill()
        process.wait()
        print((folder / "errors").read_text())
    assert "Traceback" not in (folder / "errors").read_text()
    for path in folder.rglob("*"):
        assert PASSWORD.encode() not in path.name.encode() + (path.read_bytes() if path.is_file() else b"")


@contextmanager
def failure(kind, camera):
    if kind == "the server hangs":
        with frozen(camera.rtsp.process.pid):
            yield
    else:
        (camera.rtsp.kill if kind == "the server is killed" else camera.stop)()
        yield
    camera.kill()
    camera.rtsp.start()
    camera.start()


def test_a_lost_stream_is_an_outage_and_never_clear(server, camera, tmp_path):
    with watching(server, tmp_path, "fire", camera.rtsp.url) as watch:
        for kind in ("the server is killed", "the server hangs", "the stream ends cleanly"):
            watch.next(state="clear")
            watch.skip()
            with failure(kind, camera):
                outage = watch.next(event="outage")
                assert (outage["state"], outage["source"]) == ("cannot_assess", f"rtsp://{camera.rtsp.address}")
                assert watch.lines()[-1] == outage
            watch.next(event="resumed")
        watch.next(state="clear")
    seconds = [line["seconds"] for line in watch.lines() if "frame" in line]
    assert seconds == sorted(seconds)


def test_sound_with_no_pictures_is_an_outage(server, clips, tmp_path):
    with Rtsp() as rtsp, Camera(rtsp, clips["gaps"]), watching(server, tmp_path, "fire", rtsp.url) as watch:
        assert watch.next(event="outage")["state"] == "cannot_assess"
        watch.next(event="resumed")


def test_an_outage_is_not_counted_as_an_empty_road_and_the_camera_may_return_at_another_size(
    server, camera, clips, tmp_path
):
    with watching(server, tmp_path, camera.rtsp.url, "--line", "gate=100,0,100,130", "--interval", "1") as watch:
        watch.next(frame=2 * RATE)
        with failure("the server is killed", camera):
            watch.next(event="outage")
            camera.clip = clips["small"]
            time.sleep(3)  # so that a whole interval goes unseen
        watch.next(event="resumed")
        for _ in range(RATE):
            watch.next(objects=[])
    rows = list(csv.DictReader((tmp_path / "out/camera.counts.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert all(0 <= float(row["seen_share"]) <= 1 for row in rows)
    assert {(row["count"], float(row["seen_share"]) > 0) for row in rows} == {("0", True), ("", False)}


def test_a_slow_gateway_gets_the_newest_frame_and_the_drops_are_counted(server, camera, tmp_path):
    before = metric(server, "kernelgate_dropped_frames_total")
    with watching(server, tmp_path, camera.rtsp.url) as watch:
        watch.next(frame=RATE)
        with frozen(server.process.pid):
            time.sleep(4)
            last = watch.lines()[-1]
        watch.next(frame=last["frame"] + RATE)
    frames = [line for line in watch.lines() if "dropped" in line]
    after = frames[last["frame"] + 2]  # the one between was in flight
    assert after["dropped"] > RATE
    assert after["seconds"] - last["seconds"] > 1
    dropped = sum(line["dropped"] for line in frames)
    assert metric(server, "kernelgate_dropped_frames_total") - before >= dropped
    assert f"dropped {dropped:,} to keep up" in (tmp_path / "errors").read_text()


def test_a_gateway_that_dies_is_an_outage_too(server, camera, tmp_path):
    with watching(server, tmp_path, "fire", camera.rtsp.url) as watch:
        watch.next(state="clear")
        crash(server)
        try:
            outage = watch.next(event="outage")
        finally:
            revive(server)
        assert (outage["state"], "gateway" in outage["reason"]) == ("cannot_assess", True)
        watch.next(event="resumed")
        watch.next(state="clear")


def test_a_camera_that_cannot_be_opened_is_named_without_its_password(server, camera):
    def refusal(url):
        done = subprocess.run(command(server, url), capture_output=True, text=True, timeout=200)
        assert (done.returncode, done.stdout, PASSWORD in done.stderr) == (1, "", False)
        return done.stderr

    assert "401 unauthorized" in refusal(camera.rtsp.url.replace("viewer", "stranger"))
    camera.rtsp.kill()
    assert f"'rtsp://{camera.rtsp.address}': connection refused" in refusal(camera.rtsp.url)
