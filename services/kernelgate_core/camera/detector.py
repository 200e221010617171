"""The `camera-detect` model: a linear scan proposes boxes, and a kernel SVM judges each."""

from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Bytes, Doubles, Floats, Ints
from kernelgate_core.camera.appearance import Appearance
from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.scanner import Scanner
from kernelgate_core.camera.suppression import distinct
from kernelgate_core.errors import InputError
from kernelgate_core.imaging.boxes import Box
from kernelgate_core.imaging.regions import Regions
from kernelgate_core.imaging.transforms import to_grey
from kernelgate_core.svm.classifier import Classifier, Scores

BACKGROUND = "background"

# Two boxes show one object when they share this much of their union, or this much of the smaller.
_OVERLAP, _COVER = 0.3, 0.7


@dataclass(frozen=True)
class Detector:
    scanner: Scanner
    appearance: Appearance
    classifier: Classifier  # its first class is the background
    scan_weight: float = 3.0  # evidence is the classifier's log-odds of an object, plus the scan's margin times this
    threshold: float = 0.0  # the evidence that a detection needs, which scores 0.5
    slope: float = 1.0  # a detection's log-odds of being right, for each unit of evidence past the threshold

    def __post_init__(self) -> None:
        if self.classifier.classes[0] != BACKGROUND or not self.classifier.calibration:
            raise ValueError(f"a detector's classifier is calibrated, and its first class is '{BACKGROUND}'")
        if self.appearance.features != self.classifier.features or self.appearance.needs_colour:
            raise ValueError("a detector's descriptor works on grey images, and fits its classifier")
        if not (0 <= self.scan_weight <= 100 and abs(self.threshold) <= 100 and 0 < self.slope <= 100):
            raise ValueError("the detector's scan weight, threshold or slope is out of range")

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
        """`describe` for a grey image of any size."""
        boxes, margins = self.scanner.propose(grey)
        return Regions(boxes, self.appearance.describe(self.scanner.crops(grey, boxes)), {"margin": margins})

    def conclude(self, regions: Regions, scores: Scores) -> list[Detection]:
        """One detection for each object, the surest first."""
        boxes, labels, evidence = self.contenders(regions, scores)
        return [
            Detection(Box(*box.tolist()), scores.classes[label], float(1 / (1 + np.exp(-self.slope * excess))))
            for box, label, excess in zip(boxes, labels, evidence - self.threshold, strict=True)
            if excess > 0
        ]

    def contenders(self, regions: Regions, scores: Scores) -> tuple[Floats, Ints, Doubles]:
        """The boxes that no likelier one suppresses, the best first, with their likeliest class and evidence."""
        values = np.maximum(scores.values, np.finfo(np.float32).tiny)
        evidence = np.log(values[:, 1:].sum(axis=1) / values[:, 0]) + self.scan_weight * regions.measures["margin"]
        order = np.argsort(-evidence, kind="stable")
        kept = order[distinct(regions.boxes[order], _OVERLAP, _COVER)]
        return regions.boxes[kept], values[kept, 1:].argmax(axis=1) + 1, evidence[kept]
