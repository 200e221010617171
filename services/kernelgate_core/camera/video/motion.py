"""The moving objects in the frames of a fixed camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Flags, Floats
from kernelgate_core.camera.video import masks
from kernelgate_core.camera.video.blobs import LEAST_AREA, object_boxes
from kernelgate_core.camera.video.clock import Clock
from kernelgate_core.camera.video.scene import Scene
from kernelgate_core.imaging.zones import Zone, zone_mask

WORKING_SIDE = 320  # frames shrink until their longer side is this; the lengths of the later stages are in such pixels
_LONGEST_STEP_SECONDS = 0.5  # the frame after a gap says no more about the background than any other


@dataclass(frozen=True)
class Motion:
    mask: Flags  # at the working size
    boxes: Floats  # (objects, 4), in pixels of the frame
    reset: bool = False


class MotionFinder:
    """One stream's background, and what differs from it."""

    def __init__(self, zones: Sequence[Zone] = ()) -> None:
        self._zones = zones
        self._clock = Clock()
        self._scene: Scene | None = None
        self._shape: tuple[int, ...] = ()

    def find(self, rgb: Bytes, seconds: float) -> Motion:
        frame, step = _working_size(rgb), min(self._clock.step(seconds), _LONGEST_STEP_SECONDS)
        if self._scene and rgb.shape == self._shape and (mask := self._scene.objects(frame, step)) is not None:
            blobs = masks.outlines(mask, LEAST_AREA)
            scale = np.tile(np.divide(rgb.shape[1::-1], frame.shape[1::-1], dtype=np.float32), 2)
            moving = masks.filled(blobs, mask.shape).view(np.bool_) & self._scene.watched
            return Motion(moving, object_boxes(blobs) * scale)
        reset = self._scene is not None
        self._scene, self._shape = Scene(frame, ~zone_mask(self._zones, rgb.shape, frame.shape)), rgb.shape
        return Motion(np.zeros(frame.shape[:2], np.bool_), np.zeros((0, 4), np.float32), reset)


def _working_size(rgb: Bytes) -> Bytes:
    # Halving averages every pixel, at a fraction of the cost of one INTER_AREA step.
    while (side := max(rgb.shape[:2])) > WORKING_SIDE:
        ratio = max(0.5, WORKING_SIDE / side)
        rgb = np.asarray(cv2.resize(rgb, [max(round(n * ratio), 1) for n in rgb.shape[1::-1]]))
    return np.require(rgb, requirements=["C", "W"])
