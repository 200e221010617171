import math

import numpy as np
import pytest

from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.video.traffic import Traffic
from kernelgate_core.errors import InputError
from kernelgate_core.imaging.boxes import Box


def car(x, y=0, label="car", score=0.9, width=40):
    return Detection(Box(x, y, width, 24), label, score)


def follow(frames, fps=10, traffic=None):
    traffic = traffic or Traffic([])
    return [traffic.update(detections, index / fps)[0] for index, detections in enumerate(frames)]


def numbers(frames):
    return {one.track for objects in frames for one in objects}


@pytest.mark.parametrize("fps", [1, 5, 25, 120])
@pytest.mark.parametrize("scale", [0.3, 10])
def test_a_car_keeps_its_track_at_any_frame_rate_and_size(fps, scale):
    jitter = np.random.default_rng(0).normal(0, 1, (6 * fps, 4))
    boxes = [Box(*scale * (noise + np.array([60 * i / fps, 0, 40, 24]))) for i, noise in enumerate(jitter)]
    frames = follow([[Detection(box, "car", 1)] for box in boxes], fps)
    assert [[one.track for one in objects] for objects in frames[2:]] == [[0]] * (len(boxes) - 2)


def test_a_blip_gets_no_track():
    assert not numbers(follow([[car(0)], [car(0)], [], [], [], [car(0)], []]))


def test_a_track_outlasts_a_short_gap_but_not_a_long_one():
    assert numbers(follow([[] if 10 <= i < 15 else [car(6 * i)] for i in range(40)])) == {0}
    assert numbers(follow([[] if 10 <= i < 30 else [car(6 * i)] for i in range(40)])) == {0, 1}


def test_the_label_is_voted_over_the_tracks_life():
    labels = ["bus", "car", "car", "car", "car", "car", "bus", "bus"]
    [last] = follow([[car(6 * i, label=label, score=0.8)] for i, label in enumerate(labels)])[-1]
    assert (last.label, last.score) == ("car", pytest.approx(0.5))


def test_a_track_waits_for_a_label_and_unlabelled_boxes_cast_no_vote():
    frames = follow([[car(0, 99)]] + [[car(6 * i, label="bus" if i == 4 else "")] for i in range(8)])
    assert [[(one.label, one.score) for one in objects] for objects in frames] == [[]] * 5 + [[("bus", 0.9)]] * 4


def test_cars_that_pass_through_one_region_keep_their_tracks_and_labels():
    frames = []
    for i in range(50):
        east, west = 5 * i, 250 - 5 * i
        merged = car(min(east, west), label="lorry", width=abs(east - west) + 40)
        frames.append([merged] if abs(east - west) < 44 else [car(east), car(west, label="van")])
    seen = follow(frames)
    assert numbers(seen) == {0, 1}
    assert [(one.track, one.label, one.box.x) for one in seen[-1]] == [(0, "car", 245), (1, "van", 5)]


def test_numbers_go_on_after_a_reset():
    traffic = Traffic([], first_track=7)
    assert numbers(follow([[car(0)]] * 3, traffic=traffic)) == {7}
    assert traffic.update([car(0)], 0.3, reset=True) == ([], [])
    assert numbers(traffic.update([car(0)], seconds)[0] for seconds in (0.4, 0.5)) == {8}
    assert traffic.next_track == 9


@pytest.mark.parametrize("seconds", [math.nan, math.inf])
def test_a_time_must_be_finite(seconds):
    with pytest.raises(InputError, match="finite"):
        Traffic([]).update([], seconds)
