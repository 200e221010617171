import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelgate_core.imaging.averaging import averaged

PIXELS = np.random.default_rng(0).integers(0, 256, (60, 60, 3), np.uint8)
SIDES = st.integers(1, 60)


@settings(deadline=None, derandomize=True)
@given(SIDES, SIDES, SIDES, SIDES)
def test_averaging_gives_opencvs_areas(rows, columns, width, height):
    crop = PIXELS[:rows, :columns]
    expected = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(averaged(crop, width, height).astype(int), expected, atol=1)


def test_averaging_leaves_its_input_writable():
    pixels = PIXELS.copy()
    assert averaged(pixels, 7, 9).flags.writeable
    assert pixels.flags.writeable
