"""Views in which a fire could go unseen."""

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes

TOO_SMALL = "The image is under 16 pixels on a side, which is too small to assess."
COVERED = "The view has almost no detail: the camera is covered, or it is too dark."
MONOCHROME = "The view has no colour, as from an infrared camera, and flames are found by their colour."
FROZEN = "The picture has stopped changing: the camera or its recorder is frozen."
UNTIMED = "The frames are over 3 seconds apart or their timestamps stand still, so flicker cannot be measured."

_SMALLEST_SIDE = 16
_GRID = (96, 64)
_MIDDLE = slice(10, -10)  # rows of the grid; a clock or a caption outside them has detail where the view has none
_DETAIL = 10  # levels between neighbours on the grid
_CHROMA = 3  # levels of Cr or Cb
_FEWEST_DETAILED, _FEWEST_COLOURED = 12, 40  # cells of the grid
_FREEZE_GRID = (320, 240)
_CODEC_NOISE = 2  # levels
_FROZEN_SECONDS = 5.0


def obstacle_in(rgb: Bytes) -> str:
    """Why one image cannot be assessed, or nothing."""
    if min(rgb.shape[:2]) < _SMALLEST_SIDE:
        return TOO_SMALL
    # Sampling, then averaging by a whole factor, takes out sensor noise at a cost that no image size changes.
    sampled = cv2.resize(rgb, (3 * _GRID[0], 3 * _GRID[1]), interpolation=cv2.INTER_NEAREST)
    small = cv2.GaussianBlur(cv2.resize(sampled, _GRID, interpolation=cv2.INTER_AREA)[_MIDDLE], (3, 3), 0)
    contrast = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    if np.count_nonzero(contrast > _DETAIL) < 3 * _FEWEST_DETAILED:
        return COVERED

    # An infrared picture may be tinted, so colour is what is left after a straight line through brightness.
    planes = cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb).reshape(-1, 3).T.astype(np.float32, order="C")
    planes -= planes.mean(axis=1, keepdims=True)
    luma, chroma = planes[0], planes[1:]
    colour = np.abs(chroma - np.outer(chroma @ luma / max(luma @ luma, 1), luma)).max(axis=0)
    return MONOCHROME if np.count_nonzero(colour > _CHROMA) < _FEWEST_COLOURED else ""


class FreezeWatch:
    """Notices when a stream repeats one picture. A live sensor's noise changes even a view where nothing moves."""

    def __init__(self) -> None:
        self._picture: Bytes = np.zeros((*_FREEZE_GRID[::-1], 3), np.uint8)
        self._since = np.inf

    def frozen(self, rgb: Bytes, seconds: float) -> bool:
        # Pixels are sampled, since averaging would hide the noise.
        picture = np.asarray(cv2.resize(rgb, _FREEZE_GRID, interpolation=cv2.INTER_NEAREST), np.uint8)
        if seconds < self._since or cv2.norm(picture, self._picture, cv2.NORM_INF) > _CODEC_NOISE:
            self._picture, self._since = picture, seconds
        return seconds - self._since >= _FROZEN_SECONDS
