import cv2
import numpy as np
import pytest

from tests.core.camera.road import empty_road, patch, shows_only, watch, with_car

ROAD = empty_road()


def shaded(area, light, softness=1):
    cover = np.zeros(ROAD.shape[:2], np.float32)
    cover[area] = 1
    return ROAD * (1 + cv2.GaussianBlur(cover, (0, 0), softness)[..., None] * np.subtract(light, 1))


def last_of(frame):
    return watch([ROAD] * 10 + [frame])[-1]


@pytest.mark.parametrize("light", [(0.7, 0.7, 0.7), (0.33, 0.35, 0.42), (0.15, 0.17, 0.21)])
@pytest.mark.parametrize("paint", [(200, 40, 40), (230, 230, 230)])
def test_a_shadow_twice_the_cars_size_is_removed_and_the_window_kept(light, paint):
    seen = last_of(with_car(shaded(patch(100, 70, 40, 56), light), 100, paint=paint))
    assert shows_only(seen, (100, 56, 40, 24))
    assert seen.moving[patch(102, 58, 36, 20)].all()


def test_a_shadow_does_not_join_two_cars():
    frame = with_car(with_car(shaded(patch(70, 58, 80, 22), 0.35), 40), 140)
    assert shows_only(last_of(frame), (40, 56, 40, 24), (140, 56, 40, 24))


@pytest.mark.parametrize("paint", [(15, 15, 15), (50, 50, 50), (80, 80, 80)])
def test_a_car_of_a_shadows_colour_is_kept(paint):
    assert shows_only(last_of(with_car(ROAD, 100, paint=paint)), (100, 56, 40, 24))


def test_a_clouds_shadow_is_no_object():
    assert shows_only(last_of(shaded(patch(70, 50, 90, 60), 0.6, softness=8)))


def test_the_shadow_of_something_out_of_view_is_no_object():
    assert shows_only(last_of(shaded(patch(0, 56, 50, 30), 0.35)))
