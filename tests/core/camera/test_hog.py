import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelgate_core.camera.patches import cut
from kernelgate_core.camera.scanner import MAX_PROPOSALS, Scanner, Template
from kernelgate_core.camera.suppression import distinct
from kernelgate_core.imaging.boxes import overlaps
from kernelgate_core.imaging.hog import Hog
from kernelgate_core.imaging.transforms import resize

hogs = st.builds(Hog, st.integers(2, 9), st.integers(2, 18), st.booleans(), st.sampled_from(["l2", "l2-hys"]))


def noise(width, height, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8)


def by_definition(hog, grey):
    padded = np.pad(grey.astype(float), 1, "edge")
    rows, columns = np.array(grey.shape) // hog.cell
    used = np.s_[: rows * hog.cell, : columns * hog.cell]
    dx, dy = (padded[1:-1, 2:] - padded[1:-1, :-2])[used], (padded[2:, 1:-1] - padded[:-2, 1:-1])[used]
    angles = np.arctan2(dy, dx) / (2 * np.pi if hog.signed else np.pi) * hog.bins
    apart = (angles - np.arange(hog.bins)[:, None, None]) % hog.bins
    votes = np.hypot(dx, dy) * (1 - np.minimum(apart, hog.bins - apart)).clip(0)

    def tents(count):
        return (1 - np.abs((np.arange(count * hog.cell) + 0.5) / hog.cell - 0.5 - np.arange(count)[:, None])).clip(0)

    cells = tents(rows) @ votes @ tents(columns).T
    blocks = np.concatenate([cells[:, :-1, :-1], cells[:, :-1, 1:], cells[:, 1:, :-1], cells[:, 1:, 1:]])
    blocks /= np.linalg.norm(blocks, axis=0)
    blocks = blocks.clip(0, 0.2 if hog.norm == "l2-hys" else 1)
    return blocks / np.linalg.norm(blocks, axis=0)


@given(hogs, st.integers(18, 50), st.integers(18, 50))
def test_hog_follows_its_definition(hog, width, height):
    grey = noise(width, height)
    assert hog.blocks(grey).shape == hog.shape(width, height)
    np.testing.assert_allclose(hog.blocks(grey), by_definition(hog, grey), atol=0.01)


def test_the_published_window_has_3780_values():
    assert Hog().blocks(noise(64, 128)).size == 3780


def test_flat_and_tiny_images_give_no_gradients():
    assert not Hog().blocks(np.full((32, 32), 90, np.uint8)).any()
    assert Hog().blocks(noise(15, 1)).size == 0


def test_only_a_signed_hog_sees_a_negative_differently():
    grey = noise(32, 32)
    np.testing.assert_allclose(Hog().blocks(grey), Hog().blocks(255 - grey), atol=1e-4)
    assert not np.allclose(Hog(signed=True).blocks(grey), Hog(signed=True).blocks(255 - grey), atol=0.05)


@pytest.mark.parametrize(("rows", "columns"), [(9, 7), (150, 130), (3, 20), (20, 2)])
def test_a_template_gives_each_window_its_dot_product(rows, columns):
    rng = np.random.default_rng(0)
    template = Template(rng.normal(size=(4, 3, 8)).astype(np.float32), 0.5)
    blocks = rng.random((8, rows, columns), np.float32)
    margins = template.margins(blocks)
    assert margins.shape == (max(rows - 3, 0), max(columns - 2, 0))
    if margins.size:
        windows = np.lib.stride_tricks.sliding_window_view(blocks, (4, 3), (1, 2))
        np.testing.assert_allclose(margins, np.einsum("dyxij,ijd->yx", windows, template.weights) + 0.5, atol=1e-4)


def test_a_scanner_that_likes_everything_still_bounds_its_proposals():
    scanner = Scanner(Hog(), (Template(np.zeros((2, 2, 36), np.float32), 1.0),), (1.0, 1.0))
    assert len(scanner.propose(noise(640, 480))[0]) == MAX_PROPOSALS


@given(st.integers(0, 40), st.floats(0.1, 0.9))
def test_suppression_drops_just_the_boxes_that_overlap_a_kept_earlier_one(count, limit):
    boxes = np.random.default_rng(count).uniform(5, 30, (count, 4)).astype(np.float32)
    kept = distinct(boxes, limit)
    np.testing.assert_array_equal(kept, ~(np.tril(overlaps(boxes, boxes) > limit, -1) & kept).any(axis=1))


@given(st.tuples(st.integers(-30, 30), st.integers(-30, 30), st.integers(0, 30), st.integers(0, 30)))
def test_a_box_beyond_the_image_repeats_its_edge(box):
    grey, (x, y, width, height) = noise(12, 9), box
    expected = np.pad(grey, 60, "edge")[60 + y :, 60 + x :][: max(height, 1), : max(width, 1)]
    np.testing.assert_array_equal(cut(grey, np.array(box, np.float32)), expected)


def test_shrinking_averages_fine_stripes_away():
    stripes = np.tile(np.array([0, 200], np.uint8), (400, 200))
    assert np.abs(resize(stripes, (37, 41)) - 100.0).max() <= 1
