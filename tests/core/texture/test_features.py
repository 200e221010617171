"""Co-occurrence statistics, curvelets and the other parts of a descriptor."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

from kernelgate_core.texture import curvelet
from kernelgate_core.texture.descriptor import PARTS, Descriptor
from kernelgate_core.texture.frame import Frame
from kernelgate_core.texture.glcm import STATISTICS, directions, glcm_statistics
from kernelgate_core.texture.window import Window
from tests.core.texture.pictures import mosaic

WINDOW = Window(0, 255, deep=False, colour=True)


def describe(parts, pixels, stride=2, levelling="none"):
    descriptor = Descriptor(parts, 1, stride, levelling)
    return descriptor.describe(descriptor.view(pixels, Frame.of(pixels), WINDOW))


@given(
    seed=st.integers(0, 99),
    levels=st.sampled_from([2, 16, 32]),
    used=st.integers(1, 32),
    shape=st.tuples(st.integers(1, 20), st.integers(1, 20)),
    window=st.integers(5, 16),
    stride=st.sampled_from([1, 2, 4]),
    distance=st.integers(1, 3),
)
def test_glcm_statistics_are_scikit_images(seed, levels, used, shape, window, stride, distance):
    rng = np.random.default_rng(seed)
    grey = rng.integers(0, min(used, levels), shape, dtype=np.uint8)
    ours = glcm_statistics(grey, levels, window, directions(distance), stride)
    padded = np.pad(grey, ((window - stride) // 2, window), mode="symmetric")
    for row, column in [(0, 0), np.array(ours.shape[2:]) - 1, rng.integers(ours.shape[2:])]:
        patch = padded[row * stride :, column * stride :][:window, :window]
        for found, (down, right) in zip(ours[..., row, column], directions(distance), strict=True):
            matrix = graycomatrix(patch, [np.hypot(down, right)], [np.arctan2(down, right)], levels, True, True)
            assert found == pytest.approx([graycoprops(matrix, name).item() for name in STATISTICS], 1e-5, 1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (37, 61), (65, 130)])
def test_the_curvelet_transform_inverts_at_any_size(shape):
    padded = curvelet.pad(np.random.default_rng(0).random(shape, np.float32))
    plan = curvelet.plan(*padded.shape)
    assert plan.backward(plan.forward(padded)) == pytest.approx(padded, abs=1e-3)
    assert curvelet.plan(*padded.shape) is plan


def test_curvelets_tell_direction_and_period_apart():
    y, x = np.indices((64, 64), np.float32)
    waves = [np.sin(x * 2.2), np.sin(y * 2.2), np.sin(x * 0.7), np.sin(y * 0.7), np.sin((x + 0.7 * y) * 0.7)]
    assert len({curvelet.curvelet_magnitudes(wave, 4)[:, 8, 8].argmax() for wave in waves}) == len(waves)


def test_curvelet_magnitudes_lie_where_their_cause_does():
    image = np.zeros((64, 64), np.float32)
    image[20:24, 40:44] = 1
    strongest = curvelet.curvelet_magnitudes(image, 4).sum(axis=0).argmax()
    assert divmod(strongest, 16) == (5, 10)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize(("shape", "value"), [((1, 1), 0), ((21, 38), 255), ((21, 38, 3), 77)])
def test_flat_patches_give_finite_features(part, shape, value):
    features = describe((part,), np.full(shape, value, np.uint8), levelling="contrast")
    assert features.shape == (PARTS[part].features, -(-shape[0] // 2), -(-shape[1] // 2))
    assert features.dtype == np.float32
    assert np.isfinite(features).all()


def test_structure_does_not_depend_on_left_and_right():
    image, parts = mosaic(shape=(64, 64))[0], ("derivatives", "contrast", "lines", "rings", "rays", "position")
    np.testing.assert_allclose(describe(parts, image[:, ::-1])[..., ::-1], describe(parts, image), atol=2e-3)


@pytest.mark.parametrize(("levelling", "offset"), [("gain", 0), ("contrast", 40)])
def test_levelling_undoes_a_change_of_exposure(levelling, offset):
    image = mosaic(shape=(64, 64))[0] // 2 * 2
    dim, bright = (describe(("rings",), pixels, levelling=levelling) for pixels in (image // 2 + offset, image))
    np.testing.assert_allclose(dim, bright, atol=1e-5)
