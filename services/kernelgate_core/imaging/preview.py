"""Small JPEG copies of images, for people to look at."""

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes

THUMBNAIL_SIDE = 160


def shrink(image: Bytes, longest_side: int) -> Bytes:
    """The image at no more than this size."""
    height, width = image.shape[:2]
    ratio = longest_side / max(height, width)
    if ratio >= 1:
        return image
    size = (max(1, round(width * ratio)), max(1, round(height * ratio)))
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def preview(rgb: Bytes, longest_side: int = THUMBNAIL_SIDE) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(shrink(rgb, longest_side), cv2.COLOR_RGB2BGR))[1].tobytes()
