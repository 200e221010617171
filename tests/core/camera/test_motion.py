import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelgate_core.camera.video import masks
from kernelgate_core.camera.video.blobs import MOST_OBJECTS, object_boxes
from kernelgate_core.camera.video.motion import MotionFinder
from tests.core.camera.road import HEIGHT, WIDTH, empty_road, filmed, shows_only, watch, with_car

ROAD = empty_road()
LEAD_IN = [ROAD] * 10


def drive(road=ROAD, stop=100):
    return [with_car(road, x) for x in range(20, stop + 1, 8)]


def resets(observations):
    return [index for index, seen in enumerate(observations) if seen.status == "reset"]


@pytest.mark.parametrize("scale", [1, 2, 5.3])
def test_boxes_are_in_the_frames_pixels(scale):
    seen = watch(cv2.resize(frame, None, fx=scale, fy=scale) for frame in LEAD_IN + drive(stop=44))[-1]
    assert shows_only(seen, np.multiply((44, 56, 40, 24), scale))
    assert max(seen.moving.shape) <= 320


@pytest.mark.parametrize("noise", [0, 3, 25])
def test_an_empty_road_shows_nothing_however_noisy(noise):
    seen = watch([ROAD] * 30, noise=noise)
    assert not resets(seen)
    assert all(shows_only(one) for one in seen[10:])


def test_a_car_in_the_first_frames_leaves_no_ghost():
    seen = watch([with_car(ROAD, 20)] * 40 + drive(stop=140))
    assert shows_only(seen[-1], (140, 56, 40, 24))


def test_a_car_that_stands_is_an_object_for_two_minutes_and_leaves_no_ghost():
    seen = watch(LEAD_IN + [with_car(ROAD, 100)] * 250 + [ROAD] * 3, fps=2)
    assert shows_only(seen[240], (100, 56, 40, 24))
    assert shows_only(seen[259])
    assert shows_only(seen[-1])


def test_a_drift_of_light_is_followed_without_a_reset():
    frames = LEAD_IN + drive()
    seen = watch(frame * (1 - index * np.array([0.02, 0.025, 0.03])) for index, frame in enumerate(frames))
    assert not resets(seen)
    assert shows_only(seen[-1], (100, 56, 40, 24))


@pytest.mark.parametrize(
    "after", [ROAD * 0.5, ROAD + 90, empty_road(1).transpose(1, 0, 2).reshape(ROAD.shape), np.roll(ROAD, 24, axis=0)]
)
def test_a_sudden_change_of_light_or_view_is_one_reset(after):
    seen = watch(LEAD_IN + [after] * 5 + drive(after))
    assert resets(seen) == [len(LEAD_IN)]
    assert shows_only(seen[len(LEAD_IN)])
    assert shows_only(seen[-1], (100, 56, 40, 24))


def test_a_stream_that_starts_black_recovers():
    seen = watch([ROAD * 0] * 5 + LEAD_IN + drive())
    assert resets(seen) == [5]
    assert shows_only(seen[-1], (100, 56, 40, 24))


def test_shake_is_taken_out():
    rng, frames, boxes = np.random.default_rng(0), [], []
    for index in range(20):
        move = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), rng.uniform(-0.7, 0.7), 1)
        move[:, 2] += rng.uniform(-4, 4, 2)
        frame = with_car(ROAD, 8 * index) if index > 9 else ROAD
        frames.append(cv2.warpAffine(frame, move, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT))
        boxes.append([(*(move @ (8 * index, 56, 1)), 40, 24)] * (index > 9))
    seen = watch(frames)
    assert not resets(seen)
    assert all(shows_only(one, *box) for one, box in zip(seen, boxes, strict=True))


def test_a_gap_in_time_does_not_put_a_passing_car_into_the_background():
    finder = MotionFinder()
    for index in range(30):
        finder.find(filmed(ROAD), index / 10)
    assert [len(finder.find(filmed(with_car(ROAD, 100)), seconds).boxes) for seconds in (3600, 3600.1, 0)] == [1, 1, 1]


def test_cars_that_touch_at_a_corner_are_two_objects():
    seen = watch([*LEAD_IN, with_car(with_car(ROAD, 60, 48), 94, 70, paint=(40, 40, 200))])
    assert shows_only(seen[-1], (60, 48, 40, 24), (94, 70, 40, 24))


def test_a_crumb_is_dropped_only_beside_a_far_larger_object():
    mask = np.zeros((100, 200), np.uint8)
    mask[20:60, 20:80] = mask[63:69, 40:46] = mask[63:69, 150:156] = 1
    assert object_boxes(masks.outlines(mask, 1)).tolist() == [[20, 20, 60, 40], [150, 63, 6, 6]]


def test_a_frame_has_a_bounded_number_of_objects():
    dots = np.tile(np.pad(np.ones((5, 5), np.uint8), 3), (20, 20))
    assert len(object_boxes(masks.outlines(dots, 1))) == MOST_OBJECTS


@given(st.integers(1, 700), st.integers(1, 60), st.booleans(), st.integers(0, 99))
def test_frames_of_any_shape_give_boxes_inside_them(long, short, upright, seed):
    shape, rng, finder = (long, short) if upright else (short, long), np.random.default_rng(seed), MotionFinder()
    ground = rng.integers(0, 256, (*shape, 3), np.uint8)
    for index in range(4):
        frame = ground.copy()
        frame[rng.integers(shape[0]) :, rng.integers(shape[1]) :][:20, :20] = rng.integers(256)
        boxes = finder.find(frame, index / 10).boxes
        assert (boxes >= 0).all()
        assert (boxes[:, :2] + boxes[:, 2:] <= np.add(shape[::-1], 0.01)).all()
