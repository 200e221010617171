"""An 8-bit image in grey, at another size, or mirrored."""

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes
from kernelgate_core.imaging.averaging import averaged

Size = tuple[int, int]
"""Width and height, in pixels."""


def to_grey(image: Bytes) -> Bytes:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def shrink(image: Bytes, longest_side: int) -> Bytes:
    """The image at no more than this size."""
    height, width = image.shape[:2]
    ratio = longest_side / max(height, width)
    if ratio >= 1:
        return image
    return averaged(image, max(1, round(width * ratio)), max(1, round(height * ratio)))


def resize(image: Bytes, size: Size) -> Bytes:
    """Bilinear steps of at most a half skip no pixel, and are several times faster than averaging areas."""
    while (now := (image.shape[1], image.shape[0])) != size:
        step = max(size[0], (now[0] + 1) // 2), max(size[1], (now[1] + 1) // 2)
        image = np.asarray(cv2.resize(image, step, interpolation=cv2.INTER_LINEAR))
    return image


def mirror(image: Bytes) -> Bytes:
    return np.asarray(cv2.flip(image, 1))
