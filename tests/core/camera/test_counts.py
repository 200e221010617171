import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.video.traffic import Crossing, Line, Traffic
from kernelgate_core.errors import InputError
from kernelgate_core.imaging.boxes import Box
from tests.core.camera.road import crossings_of, empty_road, watch, with_car

GATE = Line("gate", 120, 0, 120, 160)


def crossings(centres, line=GATE, traffic=None):
    """Of a car of 40 by 24 pixels, seen ten times a second; None is a frame that missed it."""
    traffic, found = traffic or Traffic([line]), []
    for index, centre in enumerate(centres):
        detections = [] if centre is None else [Detection(Box(centre[0] - 20, centre[1] - 12, 40, 24), "car", 0.9)]
        found += traffic.update(detections, index / 10)[1]
    return found


def east(start, stop, y=80):
    return [(x, y) for x in range(start, stop, 5 if stop > start else -5)]


@pytest.mark.parametrize(
    ("ends", "start", "stop", "direction"),
    [
        ((120, 0, 120, 160), (20, 80), (220, 80), "right"),
        ((100, 0, 140, 160), (220, 80), (20, 80), "left"),
        ((0, 80, 240, 80), (120, 0), (120, 160), "down"),
        ((0, 120, 240, 40), (120, 160), (120, 0), "up"),
    ],
)
def test_the_direction_is_the_way_across_the_screen(ends, start, stop, direction):
    for line in (Line("gate", *ends), Line("gate", *ends[2:], *ends[:2])):
        assert crossings(np.linspace(start, stop, 30), line) == [Crossing("gate", direction, 0, "car")]


def test_passing_beyond_a_lines_end_is_no_crossing():
    assert not crossings(east(20, 220, y=170))


def test_a_car_that_comes_back_crosses_twice():
    there_and_back = [(120 - 80 * math.cos(turn), 80) for turn in np.linspace(0, 2 * math.pi, 100)]
    assert [crossing.direction for crossing in crossings(there_and_back)] == ["right", "left"]


@given(st.integers(100, 140), st.floats(0, 6), st.integers(0, 99))
def test_a_car_that_jitters_on_the_line_counts_once(place, jitter, seed):
    waiting = np.random.default_rng(seed).uniform(-jitter, jitter, (100, 2)) + np.array([place, 80])
    assert len(crossings([*east(20, place), *waiting, *east(place, 220)])) == 1


@pytest.mark.parametrize("place", [115, 120, 135])
def test_a_standing_car_that_is_lost_for_a_minute_counts_once(place):
    standing = [(place, 80)] * 50 + [None] * 600 + [(place, 80)] * 5
    assert crossings(east(20, place) + standing + east(place, 220)) == [Crossing("gate", "right", 0, "car")]


@pytest.mark.parametrize(("place", "seconds"), [(85, 40), (100, 40), (112, 40), (112, 130)])
def test_a_car_that_waits_or_parks_on_the_line_counts_once(place, seconds):
    road = empty_road()
    path = [-40] * 20 + [*range(-40, place, 4)] + [place] * 3 * seconds + [*range(place, 244, 4)]
    seen = watch((with_car(road, x) for x in path), fps=3)
    assert [crossing.direction for crossing in crossings_of(seen, [GATE], fps=3)] == ["right"]


@pytest.mark.parametrize("cut", range(100, 160, 5))
def test_a_reconnect_never_recounts(cut):
    first = Traffic([GATE])
    before = crossings(east(20, cut), traffic=first)
    after = crossings(east(cut - 5, 220), traffic=Traffic([GATE], first.next_track))
    assert len(before + after) <= 1
    assert all(crossing.track == 1 for crossing in after)


@pytest.mark.parametrize("fps", [3, 10, 30])
def test_cars_in_two_lanes_are_counted_from_pixels(fps):
    road, places = empty_road(), np.arange(-100, 300, 90 / fps)
    seen = watch((with_car(with_car(road, x, 46), 200 - x, 84, paint=(30, 30, 30)) for x in places), fps)
    assert sorted(crossing.direction for crossing in crossings_of(seen, [GATE], fps)) == ["left", "right"]


@pytest.mark.parametrize("ends", [(5, 5, 5, 5), (0, 0, math.nan, 9), (0, 0, math.inf, 9)])
def test_a_line_needs_two_ends(ends):
    with pytest.raises(InputError, match="'gate'"):
        Line("gate", *ends)


@pytest.mark.parametrize(
    ("ends", "met"),
    [
        ((0, 100, 320, 100), True),
        ((-50, 100, 900, 100), True),
        ((320, 0, 320, 240), True),
        ((0, 300, 640, 300), False),
        ((300, -90, 420, 10), False),
    ],
)
def test_whether_a_line_meets_the_frame(ends, met):
    assert Line("gate", *ends).meets(320, 240) == met
