"""Parts of a camera's view that a stream ignores."""

from collections.abc import Sequence

import cv2
import numpy as np

from kernelgate_core.arrays import Flags, Floats

Zone = Floats
"""A polygon's corners, (corners, 2), as x and y in pixels of the frame."""


def zone_mask(zones: Sequence[Zone], frame_shape: tuple[int, ...], shape: tuple[int, ...]) -> Flags:
    """The ignored pixels of a frame that was resized to `shape`."""
    mask = np.zeros(shape[:2], np.uint8)
    ratio = np.array([shape[1] / frame_shape[1], shape[0] / frame_shape[0]])
    for zone in zones:
        cv2.fillPoly(mask, [np.rint(zone * ratio).astype(np.int32)], 1)
    return mask.view(np.bool_)
