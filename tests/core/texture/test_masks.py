"""Tiles, clean-up, objects and areas."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from kernelgate_core.errors import InputError
from kernelgate_core.texture import model as model_module
from kernelgate_core.texture import objects
from kernelgate_core.texture.areas import class_areas
from kernelgate_core.texture.cleanup import Cleanup, Segmentation
from kernelgate_core.texture.descriptor import Descriptor, View
from kernelgate_core.texture.frame import Frame
from kernelgate_core.texture.tiles import tiles
from kernelgate_core.texture.window import Window
from tests.core.texture.pictures import membranes, mosaic


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 10), st.integers(3, 30))
def test_cores_cover_the_image_once_and_keep_their_halo(height, width, halo, core):
    covered, numbers = np.zeros((height, width), int), np.arange(height * width).reshape(height, width)
    for tile in tiles(height, width, core + 2 * halo, halo):
        covered[tile.core] += 1
        assert np.array_equal(numbers[tile.outer][tile.inner], numbers[tile.core])
        for inner, outer, length in zip(tile.core, tile.outer, (height, width), strict=True):
            assert (outer.start, outer.stop) == (max(inner.start - halo, 0), min(inner.stop + halo, length))
    assert (covered == 1).all()


@pytest.mark.parametrize(("trained", "draw"), [("from_pixels", mosaic), ("classic", mosaic), ("from_masks", membranes)])
def test_tiles_leave_no_seams(trained, draw, request, monkeypatch):
    model, image = request.getfixturevalue(trained).model, draw(3, (61, 450))[0]
    image = (image * np.linspace(0.7, 1, 450)).astype(np.uint8)  # a window for each tile would undo this slope
    whole = model.segment(image)
    monkeypatch.setattr(model_module, "TILE_SIDE", 352)
    tiled = model.segment(image, workers=2)
    assert (whole.classes != tiled.classes).mean() < 0.002
    assert abs(whole.confidence.astype(int) - tiled.confidence).mean(axis=0).max() < 3  # of 255, in the worst column


def test_a_piece_is_described_as_in_the_whole_image():
    image, window = mosaic(shape=(64, 96))[0], Window(0, 255, False, False)
    descriptor, piece = Descriptor(("position",), 2, 2, "contrast"), (slice(16, 64), slice(32, 96))
    whole = descriptor.view(image, Frame.of(image), window)
    part = descriptor.view(image[piece], Frame.of(image).at(piece), window)
    np.testing.assert_allclose(part.planes, whole.planes[:, 8:, 16:])
    np.testing.assert_allclose(descriptor.describe(part), descriptor.describe(whole)[:, 4:, 8:])


def test_a_deep_image_on_another_scale_is_refused_but_not_a_dark_blank_or_padded_one():
    image, window = mosaic()[0].astype(np.uint16) * 6 + 400, Window(500, 1900, True, False)
    for other in (image * 16, image / np.float32(65_535)):
        with pytest.raises(InputError, match="from 500 to 1900; save them on one scale"):
            window.check_scale(other)
    for fair in (image, image // 50, np.zeros((9, 9), np.float32), np.pad(image, 80, constant_values=65_535)):
        window.check_scale(fair)


def test_a_hot_pixel_does_not_darken_the_picture_of_a_deep_image():
    pixels = np.array([[0, 500, 1200, 1900, 65_535]], np.uint16)
    assert Window(500, 1900, True, False).visible(pixels).tolist() == [[0, 0, 127, 255, 255]]


@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (33, 7, 3)])
def test_any_small_image_gets_a_mask(from_pixels, shape):
    result = from_pixels.model.segment(np.full(shape, 9, np.uint8))
    assert result.classes.shape == result.confidence.shape == shape[:2]
    assert result.confidence.min() >= 127


@given(st.integers(0, 99), st.integers(1, 25), st.integers(1, 25), st.integers(1, 120))
def test_areas_are_scipys_whatever_the_strips(seed, height, width, strip):
    classes = np.random.default_rng(seed).integers(0, 3, (height, width), dtype=np.uint8)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(objects, "STRIP_PIXELS", strip)
        areas, by_sides = class_areas(classes, 4), objects.Objects(classes, 0, neighbours=4)
    for index, area in enumerate(areas):
        expected = np.bincount(ndimage.label(classes == index, np.ones((3, 3)))[0].ravel())[1:]
        assert (area.pixels, sorted(area.object_pixels)) == ((classes == index).sum(), sorted(expected))
    assert len(by_sides.sizes) == ndimage.label(classes == 0)[1]


@pytest.mark.parametrize(
    ("rule", "sizes"),
    [
        ({}, [4, 96, 100]),
        ({"largest_hole": 4}, [4, 100, 100]),
        ({"smallest_object": 5}, [96, 100]),
        ({"weakest_object": 0.3}, [96]),
    ],
)
def test_rules_for_whole_objects(rule, sizes, monkeypatch):
    monkeypatch.setattr(objects, "STRIP_PIXELS", 120)
    mask = Segmentation(np.zeros((20, 40), np.uint8), np.full((20, 40), 250, np.uint8))
    mask.classes[2:12, 2:12] = mask.classes[2:12, 20:30] = mask.classes[16:18, 5:7] = 1
    mask.classes[5:7, 5:7], mask.confidence[2:12, 20:30] = 0, 140
    before = mask.classes.copy()
    Cleanup((0, 0), target=1, **rule).tidy(mask)
    assert sorted(class_areas(mask.classes, 2)[1].object_pixels) == sizes
    assert np.array_equal(mask.confidence < 128, mask.classes != before)


def test_a_border_moves_to_the_edge_in_the_image():
    image = np.tile(np.arange(64) >= 30, (16, 1)).astype(np.float32)
    right = np.tile(1 / (1 + np.exp(7.5 - np.arange(16, dtype=np.float32))), (4, 1))  # a half at column 32
    cells, view = np.stack([1 - right, right]), View(image[None], Frame.of(image), 1, 4)
    assert Cleanup((0, 0)).decide(cells, view, image.shape).classes[8].argmax() == 32
    assert Cleanup((0, 0), edges=2).decide(cells, view, image.shape).classes[8].argmax() == 30
    assert Cleanup((0, -1)).decide(cells, view, image.shape).classes[8].argmax() == 36


def test_a_clear_object_is_cut_higher_than_a_faint_one():
    x = np.arange(200, dtype=np.float32)
    log_odds = np.tile(np.maximum(8 - abs(x - 50) / 2, 2 - abs(x - 150) / 8), (4, 1))  # each is 32 cells wide
    cells, view = 1 / (1 + np.exp([log_odds, -log_odds])), View(np.zeros((1, 8, 400), np.float32), None, 1, 2)
    classes = Cleanup((0, 0), target=1, peak_share=0.6).decide(cells, view, (8, 400)).classes
    assert class_areas(classes, 2)[1].object_pixels // 16 == pytest.approx([18, 32], abs=1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: replace(model, values=(1, 1)),
        lambda model: replace(model, cleanup=Cleanup((0, 0, 0))),
        lambda model: replace(model, descriptor=Descriptor(("rings",), 1, 2)),
        lambda model: replace(model, classifier=replace(model.classifier, calibration=None)),
        lambda model: replace(model.cleanup, smoothing=1e9),
        lambda model: replace(model.cleanup, log_odds=(0, float("nan"))),
        lambda model: replace(model.descriptor, parts=("glcm",) * 1000),
        lambda model: replace(model.window, high=model.window.low),
    ],
)
def test_a_model_whose_parts_do_not_fit_is_refused(from_pixels, damage):
    with pytest.raises(ValueError, match=r"must|needs|empty"):
        damage(from_pixels.model)
