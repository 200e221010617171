import csv
import json
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import av
import numpy as np
import pytest
from PIL import Image

from kernelgate import BusyError, InputError, Line
from tests import films
from tests.core.files import png


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    return films.road(tmp_path_factory.mktemp("road") / "road.mp4")


@pytest.fixture(scope="module")
def blaze(tmp_path_factory):
    return films.blaze(tmp_path_factory.mktemp("blaze") / "blaze.mp4")


def crossings(lines):
    return [(c["line"], c["direction"], c["label"]) for line in lines for c in line["crossings"]]


def test_a_recording_gives_counts_a_video_a_grid_and_masks(kernelgate, trained, road, tmp_path):
    trained("camera-classify")
    flags = ["--line", "gate=240,100,240,270", "--interval", 6, "--start-time", "2026-03-02 07:30:00"]
    lines = kernelgate.lines("watch", "camera-classify", road, *flags, "--out", "out", "--masks", "masks")
    assert [line["frame"] for line in lines] == list(range(100))
    assert crossings(lines) == [("gate", "right", "car"), ("gate", "left", "bus")]
    rows = list(csv.DictReader((tmp_path / "out/road.counts.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 2 * 2 * 3
    assert [
        (r["start"], r["direction"], r["class"], r["count"], r["seen_share"]) for r in rows if r["count"] != "0"
    ] == [
        ("2026-03-02 07:30:00", "right", "car", "1", "1.0"),
        ("2026-03-02 07:30:06", "left", "bus", "1", "0.6667"),
    ]
    with av.open(tmp_path / "out/road.annotated.mp4") as video:
        assert (video.streams.video[0].codec.name, len(list(video.decode(video=0)))) == ("h264", 100)
    assert Image.open(tmp_path / "out/road.grid.png").size == (480, 270)
    moving = np.asarray(Image.open(tmp_path / "masks/000035.png")) > 0
    assert moving.shape == (270, 480)
    assert moving[155:210, 190:300].sum() > 0.9 * moving.sum() > 1000


def test_a_detector_tracks_its_own_class(kernelgate, trained, road):
    trained("camera-detect")
    lines = kernelgate.lines("watch", "camera-detect", road, "--line", "gate=240,100,240,210")
    assert crossings(lines) == [("gate", "right", "car")]


def test_with_no_model_each_track_gets_a_folder_of_crops(kernelgate, road, tmp_path):
    lines = kernelgate.lines(
        "watch", road, "--line", "gate=240,100,240,270", "--ignore", "0,208,480,270", "--save-crops", "crops"
    )
    assert crossings(lines) == [("gate", "right", "")]
    [track] = (tmp_path / "crops" / "unsorted").iterdir()
    assert 3 <= len(list(track.glob("*.png"))) <= 8


def test_a_fire_is_one_event_with_evidence_that_is_posted_until_it_arrives(kernelgate, trained, blaze, tmp_path):
    trained("fire")
    posts = []

    class Flaky(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(
                (self.headers["Idempotency-Key"], json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            )
            self.send_response(204 if len(posts) > 2 else 503)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Flaky) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{receiver.server_port}/hook"
        [event] = kernelgate.lines("watch", "fire", blaze, "--events", "--out", "out", "--on-event", url)
        receiver.shutdown()
    assert event["event"] == "fire"
    assert 1 <= event["first_seen_seconds"] < event["confirmed_seconds"] < 6
    assert [Image.open(tmp_path / path).size for path in event["evidence"]] == [(320, 240)] * 2
    assert posts == [(posts[0][0], event)] * 3


def test_a_covered_camera_is_an_event_and_adds_no_line_among_the_frames(kernelgate, trained, tmp_path):
    trained("fire")
    covered = films.film(tmp_path / "covered.mp4", [Image.new("RGB", (64, 48))] * 60)
    [event] = kernelgate.lines("watch", "fire", covered, "--events")
    assert (event["event"], event["state"], "covered" in event["reason"]) == ("blind", "cannot_assess", True)
    assert [line["frame"] for line in kernelgate.lines("watch", "fire", covered)] == list(range(60))


def test_a_fire_in_an_ignored_zone_stays_quiet(kernelgate, trained, blaze):
    trained("fire")
    assert {line["state"] for line in kernelgate.lines("watch", "fire", blaze, "--ignore", "60,40,260,240")} == {
        "clear"
    }


def test_streams_are_limited_in_number_and_their_places_come_back(deployment, client):
    frame = np.zeros((60, 80, 3), np.uint8)
    with ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(client.camera.watch(None)).send(frame, 0)
        with pytest.raises(BusyError, match="4 video streams"):
            client.camera.watch(None).send(frame, 0)
    deadline = time.monotonic() + 30
    while deployment.metric("kernelgate_streams"):
        assert time.monotonic() < deadline


@pytest.mark.parametrize(
    ("settings", "seconds"),
    [({"lines": [Line("dot", 1, 1, 1, 1)]}, 0), ({"ignore": [[(0, 0)]]}, 0), ({}, float("nan"))],
)
def test_a_bad_setup_or_frame_is_refused(client, settings, seconds):
    with client.camera.watch(None, **settings) as stream, pytest.raises(InputError):
        stream.send(np.zeros((60, 80, 3), np.uint8), seconds)


@pytest.mark.parametrize("form", [np.asarray, png])
def test_a_line_outside_the_frame_is_refused(client, form):
    with client.camera.watch(None, lines=[Line("low", 0, 70, 80, 70)]) as stream:
        with pytest.raises(InputError, match="'low' is outside the frame, which is 80 by 60"):
            stream.send(form(np.zeros((60, 80, 3), np.uint8)), 0)
        assert stream.send(form(np.zeros((80, 60, 3), np.uint8)), 0).crossings == ()
