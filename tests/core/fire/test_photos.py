from dataclasses import replace

import cv2
import numpy as np
import pytest

from kernelgate_core.fire import obstacles
from kernelgate_core.fire.candidates import MAX_REGIONS, find_candidates, heat_of
from kernelgate_core.imaging.boxes import overlaps
from tests.core.fire.scenes import room, with_bar, with_flame, with_lamp

RNG = np.random.default_rng


def test_a_white_core_belongs_to_its_region():
    [found] = find_candidates(heat_of(with_lamp(with_lamp(room()), radius=10, colour=(255, 255, 255))))
    assert found.mask.sum() == pytest.approx(np.pi * 21**2, rel=0.1)


def test_the_strongest_regions_are_kept():
    rgb = room()
    for i in range(10):
        rgb = with_lamp(rgb, 15 + 23 * i, 90, 3 + (i == 7) * 5)
    found = find_candidates(heat_of(rgb))
    assert len(found) == MAX_REGIONS
    assert found[0].x == pytest.approx(15 + 23 * 7 - 8, abs=1)


def test_only_the_flame_is_returned_with_its_box_and_features(model):
    answer = model.assess(with_lamp(with_flame(room(50), RNG(0)), 30, 30, 12))
    [region] = answer.regions
    assert answer.verdict == "fire"
    assert overlaps(np.array([region.box]), np.array([[95, 62, 50, 56]])) > 0.5
    assert region.score > 0.5 > region.features["centroid"]


@pytest.mark.parametrize("picture", [room(51), with_lamp(room(52)), with_bar(room(53))])
def test_rooms_lamps_and_bars_are_not_fire(model, picture):
    answer = model.assess(picture)
    assert (answer.verdict, answer.regions, answer.reason) == ("no_fire", (), "")
    assert answer.score < 0.5


def test_the_answer_does_not_depend_on_the_size(model):
    rgb = with_flame(room(54), RNG(1))
    small, large = model.assess(rgb), model.assess(cv2.resize(rgb, None, fx=8, fy=8))
    assert large.score == pytest.approx(small.score, abs=0.1)
    assert np.divide(large.regions[0].box, 8) == pytest.approx(small.regions[0].box, abs=2)


def test_a_small_flame_is_found_in_a_large_frame(model):
    answer = model.assess(with_flame(room(55, 1920, 1080), RNG(2), 1500, 800, 40))
    assert answer.verdict == "fire"
    assert answer.regions[0].box == pytest.approx((1505, 802, 30, 38), abs=5)


def test_concluding_needs_no_descriptors(model):
    regions = model.describe(with_flame(room(56), RNG(3)))
    scores = model.classifier.score(regions.descriptors)
    bare = replace(regions, descriptors=np.zeros((0, 0), np.float32))
    assert model.conclude(bare, scores) == model.conclude(regions, scores)


def stamped(rgb):
    return cv2.putText(rgb.astype(np.uint8), "12:30:05", (5, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 0), 1)


GREY = np.repeat(room(57)[..., 2:], 3, axis=2)
BLOCKED = {
    "black": (np.zeros((180, 240, 3)), obstacles.COVERED),
    "noisy dark with a clock": (stamped(RNG(0).normal(20, 6, (180, 240, 3)).clip(0)), obstacles.COVERED),
    "light through a finger": (
        np.linspace((250, 90, 20), (180, 40, 10), 180)[:, None].repeat(240, 1),
        obstacles.COVERED,
    ),
    "grey": (GREY, obstacles.MONOCHROME),
    "tinted, with a clock": (stamped(GREY * (1, 0.85, 1)), obstacles.MONOCHROME),
    "one pixel": (np.full((1, 1, 3), (255, 150, 30)), obstacles.TOO_SMALL),
    "a strip": (np.full((20, 5000, 3), (255, 150, 30)), obstacles.TOO_SMALL),
}


@pytest.mark.parametrize("name", BLOCKED)
def test_a_blocked_view_cannot_be_assessed(model, name):
    picture, reason = BLOCKED[name]
    answer = model.assess(picture.astype(np.uint8))
    assert (answer.verdict, answer.reason) == ("cannot_assess", reason)


def test_a_flame_in_a_dark_room_is_fire(model):
    assert model.assess(with_flame(np.zeros((180, 240, 3), np.uint8), RNG(4), size=32)).verdict == "fire"


def test_the_verdict_follows_the_score_on_any_picture(model):
    rng = RNG(5)
    for _ in range(20):
        blotches = rng.integers(0, 256, (*rng.integers(1, 30, 2), 3), np.uint8)
        rgb = cv2.resize(blotches, rng.integers(1, 900, 2).tolist())
        answer = model.assess(rgb)
        assert (answer.verdict == "fire") == (answer.score >= 0.5) == bool(answer.regions)
        assert np.isfinite(model.describe(rgb).descriptors).all()
