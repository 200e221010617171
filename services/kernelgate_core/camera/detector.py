"""The `camera-detect` model: a linear scan proposes boxes, and a kernel SVM judges each."""

from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Bytes, Doubles, Floats, Ints
from kernelgate_core.camera.appearance import Appearance
from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.patches import cut, to_grey
from kernelgate_core.camera.scanner import Scanner
from kernelgate_core.camera.suppression import leaders
from kernelgate_core.errors import InputError
from kernelgate_core.imaging.boxes import Box
from kernelgate_core.imaging.regions import Regions
from kernelgate_core.svm.classifier import Classifier, Scores

BACKGROUND = "background"

# Two boxes show one object when they share this much of their union, or this much of the smaller.
_OVERLAP, _COVER = 0.3, 0.7


@dataclass(frozen=True)
class Detector:
    scanner: Scanner
    appearance: Appearance
    classifier: Classifier  # its first class is the background
    threshold: float = 0.0  # the log-odds against the background that a detection needs, which then scores 0.5

    def __post_init__(self) -> None:
        if self.classifier.classes[0] != BACKGROUND or not self.classifier.calibration:
            raise ValueError(f"a detector's classifier is calibrated, and its first class is '{BACKGROUND}'")
        if self.appearance.features != self.classifier.features or not abs(self.threshold) <= 100:
            raise ValueError("the descriptor or the threshold does not fit the classifier")
        if self.appearance.colour or self.appearance.shape == "outline":
            raise ValueError("a detector's descriptor works on grey images")

    def describe(self, rgb: Bytes) -> Regions:
        """The places that may hold an object."""
        height, width = rgb.shape[:2]
        if not (self.scanner.smallest.round() <= (width, height)).all(axis=1).any():
            least = " × ".join(f"{side:.0f}" for side in min(self.scanner.smallest, key=np.prod))
            raise InputError(
                f"The image has {width} × {height} pixels, and the smallest object that this model finds has {least};"
                " send a larger image."
            )
        return self.regions(to_grey(rgb))

    def regions(self, grey: Bytes) -> Regions:
        boxes, _ = self.scanner.propose(grey)
        return Regions(boxes, self.appearance.describe([cut(grey, box) for box in boxes]))

    def conclude(self, regions: Regions, scores: Scores) -> list[Detection]:
        """One detection for each object, the surest first."""
        return [
            Detection(Box(*box.tolist()), scores.classes[label], float(1 / (1 + np.exp(self.threshold - odds))))
            for box, label, odds in zip(*contenders(regions.boxes, scores), strict=True)
            if odds > self.threshold
        ]


def contenders(boxes: Floats, scores: Scores) -> tuple[Floats, Ints, Doubles]:
    """The boxes that no likelier one suppresses, their likeliest object class, and their log-odds of being one."""
    values = np.maximum(scores.values, np.finfo(np.float32).tiny)
    odds = np.log(values[:, 1:].sum(axis=1) / values[:, 0])
    order = np.argsort(-odds, kind="stable")
    kept = order[leaders(boxes[order].astype(np.float32), _OVERLAP, _COVER, len(order)) == np.arange(len(order))]
    return boxes[kept], values[kept, 1:].argmax(axis=1) + 1, odds[kept]
