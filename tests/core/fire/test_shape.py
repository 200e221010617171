import cv2
import numpy as np
import pytest

from kernelgate_core.fire.shape import shape_features


def polygon(corners, size):
    mask = np.zeros((size + 1, size + 1), np.uint8)
    cv2.fillPoly(mask, [np.rint(np.array(corners) * size).astype(np.int32)], 1)
    x, y, width, height = cv2.boundingRect(mask)
    return mask[y : y + height, x : x + width]


TURN = np.linspace(0, 2 * np.pi, 90)
CROSS = [(1, 0), (2, 0), (2, 1), (3, 1), (3, 2), (2, 2), (2, 3), (1, 3), (1, 2), (0, 2), (0, 1), (1, 1)]
TRIANGLE = 2 * np.pi / (1 + 5**0.5) ** 2

# circularity, rectangularity, centroid, roughness
KNOWN = {
    "disc": (np.c_[np.cos(TURN), np.sin(TURN)] / 2 + 0.5, (1, np.pi / 4, 0.5, 0)),
    "square": ([(0, 0), (1, 0), (1, 1), (0, 1)], (np.pi / 4, 1, 0.5, 0)),
    "tilted bar": ([(0, 0.2), (0.2, 0), (1, 0.8), (0.8, 1)], (4 * np.pi * 4 / 100, 1, 0.5, 0)),
    "triangle": ([(0, 1), (1, 1), (0.5, 0)], (TRIANGLE, 0.5, 1 / 3, 0)),
    "hanging triangle": ([(0, 0), (1, 0), (0.5, 1)], (TRIANGLE, 0.5, 2 / 3, 0)),
    "cross": (np.array(CROSS) / 3, (4 * np.pi * 5 / 144, 5 / 8, 0.5, 1 - (4 + 4 * 2**0.5) / 12)),
}


@pytest.mark.parametrize("size", [60, 150, 600])
@pytest.mark.parametrize("name", KNOWN)
def test_known_shapes_have_their_values_at_any_size(name, size):
    corners, expected = KNOWN[name]
    assert list(shape_features(polygon(corners, size)).values()) == pytest.approx(expected, abs=0.05)


def test_any_mask_gives_values_between_0_and_1():
    rng = np.random.default_rng(0)
    masks = [
        np.ones((1, 1)),
        np.ones((1, 500)),
        np.eye(400),
        *(rng.random(rng.integers(3, 200, 2)) < 0.6 for _ in range(30)),
    ]
    for mask in masks:
        assert all(0 <= value <= 1 for value in shape_features(mask.astype(np.uint8)).values())
