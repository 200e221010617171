"""What a camera stream hands to the classifier, frame by frame."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes
from kernelgate_core.camera.crops import CropModel
from kernelgate_core.camera.detector import Detector
from kernelgate_core.camera.video.motion import MotionFinder
from kernelgate_core.imaging.regions import Observation, Regions
from kernelgate_core.imaging.zones import Zone

# Classifying costs more than all the rest, and a track's label is a vote to which near-identical frames add little.
# So regions get descriptors on every third frame, or sooner if so many seconds have passed.
_DESCRIBE_FRAMES, _DESCRIBE_SECONDS = 3, 0.25


class CameraObserver:
    """One stream's state. A detector scans each frame; a crop model, or none, is given what moves."""

    def __init__(self, model: Detector | CropModel | None, zones: Sequence[Zone]) -> None:
        self._model, self._zones = model, zones
        self._motion = MotionFinder(zones)
        self._shape: tuple[int, ...] | None = None
        self._passed_over, self._described_at = 0, -math.inf

    def observe(self, rgb: Bytes, seconds: float) -> Observation:
        resized, self._shape = self._shape not in (None, rgb.shape), rgb.shape
        if isinstance(self._model, Detector):
            return Observation(_outside(self._model.describe(rgb), self._zones), "reset" if resized else "analysed")
        motion = self._motion.find(rgb, seconds)
        if self._model is None:
            regions = Regions(motion.boxes, np.zeros((len(motion.boxes), 0), np.float32))
        elif self._describes(seconds):
            regions = self._model.describe_boxes(rgb, motion.boxes)
        else:
            regions = Regions(motion.boxes, np.zeros((0, self._model.classifier.features), np.float32))
        return Observation(regions, "reset" if motion.reset else "analysed", motion.mask)

    def _describes(self, seconds: float) -> bool:
        self._passed_over += 1
        if self._passed_over < _DESCRIBE_FRAMES and abs(seconds - self._described_at) < _DESCRIBE_SECONDS:
            return False
        self._passed_over, self._described_at = 0, seconds
        return True


def _outside(regions: Regions, zones: Sequence[Zone]) -> Regions:
    """The regions whose centres lie in no zone."""
    centres = (regions.boxes[:, :2] + regions.boxes[:, 2:] / 2).tolist()
    kept = np.array([all(cv2.pointPolygonTest(zone, centre, False) < 0 for zone in zones) for centre in centres], bool)
    measures = {name: values[kept] for name, values in regions.measures.items()}
    return Regions(regions.boxes[kept], regions.descriptors[kept], measures, regions.obstacle)
