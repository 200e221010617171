"""Small JPEG copies of images, for people to look at."""

import cv2

from kernelgate_core.arrays import Bytes
from kernelgate_core.imaging.transforms import shrink

THUMBNAIL_SIDE = 160


def preview(rgb: Bytes, longest_side: int = THUMBNAIL_SIDE) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(shrink(rgb, longest_side), cv2.COLOR_RGB2BGR))[1].tobytes()
