"""Operations on masks: images of bytes that are 1 inside and 0 outside."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from cv2.typing import MatLike

from kernelgate_core.arrays import Bytes

Outline = MatLike
"""The pixels around a blob, (pixels, 1, 2), as x and y."""


@cache
def _disc(radius: int) -> MatLike:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def grown(mask: Bytes, radius: int) -> Bytes:
    return np.asarray(cv2.dilate(mask, _disc(radius)))


def shrunk(mask: Bytes, radius: int) -> Bytes:
    return np.asarray(cv2.erode(mask, _disc(radius)))


def closed(mask: Bytes, radius: int) -> Bytes:
    return shrunk(grown(mask, radius), radius)


def opened(mask: Bytes, radius: int) -> Bytes:
    return grown(shrunk(mask, radius), radius)


def despeckled(mask: Bytes) -> Bytes:
    return np.asarray(cv2.medianBlur(mask, 3))


def outlines(mask: Bytes, least_area: float) -> list[Outline]:
    found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [outline for outline in found if cv2.contourArea(outline) >= least_area]


def filled(blobs: Sequence[Outline], shape: tuple[int, ...]) -> Bytes:
    mask = np.zeros(shape[:2], np.uint8)
    for outline in blobs:  # in one call, overlaps would cancel
        cv2.fillPoly(mask, [outline], 1)
    return mask


def larger(mask: Bytes, least_area: float) -> Bytes:
    """The mask without its small blobs or any holes."""
    return filled(outlines(mask, least_area), mask.shape)


def contrast(image: Bytes, outline: Outline) -> float:
    """The mean step in an image's levels across an outline."""
    x, y = outline[:, 0].T
    height, width = image.shape[:2]
    across = cv2.absdiff(image[y, np.maximum(x - 2, 0)], image[y, np.minimum(x + 2, width - 1)])
    down = cv2.absdiff(image[np.maximum(y - 2, 0), x], image[np.minimum(y + 2, height - 1), x])
    return float(np.maximum(across, down).mean())
