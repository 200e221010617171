"""Shrinking by the mean of the area under each new pixel, as OpenCV's INTER_AREA does.

OpenCV sums across each row first, a pixel at a time. Summing down first is vectorized, and leaves fewer rows to cross.
"""

import cv2
import numpy as np
from numba import njit

from kernelgate_core.arrays import Bytes, Floats, Ints


def averaged(image: Bytes, width: int, height: int) -> Bytes:
    """A grey or RGB image at this size."""
    halved = image.shape[:2] == (2 * height, 2 * width)  # the one case that OpenCV vectorizes
    if image.ndim == 2 or halved or width > image.shape[1] or height > image.shape[0]:
        return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))
    rows = np.ascontiguousarray(image).reshape(len(image), -1)
    rows.flags.writeable = False  # as a message's pixels are, so that one compiled version serves all
    return _averaged(rows, width, height)


@njit(cache=True, nogil=True)
def _shares(old: int, new: int) -> tuple[Ints, Floats]:
    """For each new pixel along an axis, the first old one in its span, and the share of each in that span."""
    step = old / new
    span = min(int(np.ceil(step)) + (old % new > 0), old)
    firsts, shares = np.empty(new, np.int64), np.empty((new, span), np.float32)
    for i in range(new):
        firsts[i] = min(i * old // new, old - span)
        for k in range(span):
            shares[i, k] = max(min(firsts[i] + k + 1, (i + 1) * step) - max(firsts[i] + k, i * step), 0) / step
    return firsts, shares


@njit(cache=True, nogil=True, fastmath=True)
def _averaged(rows: Bytes, width: int, height: int) -> Bytes:
    (tops, downs), (lefts, acrosses) = _shares(len(rows), height), _shares(rows.shape[1] // 3, width)
    small, sums = np.empty((height, width, 3), np.uint8), np.empty(rows.shape[1], np.float32)
    for y in range(height):
        sums.fill(0)
        for k, share in enumerate(downs[y]):
            row = rows[tops[y] + k]
            for x in range(len(sums)):
                sums[x] += share * np.float32(row[x])
        for x in range(width):
            red = green = blue = np.float32(0)
            for k in range(acrosses.shape[1]):
                at, share = np.uint32(3 * (lefts[x] + k)), acrosses[x, k]  # unsigned, so never tested for wrapping
                red, green, blue = red + share * sums[at], green + share * sums[at + 1], blue + share * sums[at + 2]
            small[y, x, 0], small[y, x, 1], small[y, x, 2] = np.rint(red), np.rint(green), np.rint(blue)
    return small
