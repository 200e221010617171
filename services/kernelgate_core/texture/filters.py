"""Small operations on planes, (height, width), and on stacks of them."""

from collections.abc import Sequence
from typing import TypeVar, cast

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Floats

Plane = TypeVar("Plane", Bytes, Floats)


def blur(plane: Floats, sigma: float) -> Floats:
    """A Gaussian that ends at three deviations, mirrored at the borders."""
    side = 2 * round(3 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(plane, (side, side), sigma, borderType=cv2.BORDER_REFLECT))


def blur_each(planes: Floats, sigma: float) -> Floats:
    return np.stack([blur(plane, sigma) for plane in planes])


def cell_means(values: Floats, side: int) -> Floats:
    """The mean of each square cell of (height, width, ...); the last row and column fill up the last cells."""
    if side == 1:
        return values
    height, width = values.shape[:2]
    if height % side or width % side:
        values = np.asarray(cv2.copyMakeBorder(values, 0, -height % side, 0, -width % side, cv2.BORDER_REPLICATE))
    return np.asarray(cv2.resize(values, (-(-width // side), -(-height // side)), interpolation=cv2.INTER_AREA))


def enlarge(plane: Plane, factor: int, shape: tuple[int, ...]) -> Plane:
    """From cells of `factor` pixels a side back to an image of this shape, by linear interpolation."""
    large = cv2.resize(plane, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
    return cast("Plane", large[: shape[0], : shape[1]])


def shifted(plane: Floats, offsets: Sequence[Sequence[int]]) -> list[Floats]:
    """For each offset (down, right), what every pixel finds there. The border's values go on outside."""
    reach, (height, width) = int(np.abs(offsets).max()), plane.shape
    padded = np.pad(plane, reach, mode="edge")
    return [padded[reach + down :, reach + right :][:height, :width] for down, right in offsets]
