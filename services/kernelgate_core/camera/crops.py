"""The `camera-classify` model: what a crop shows."""

from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Bytes, Floats, Reals
from kernelgate_core.camera.appearance import Appearance
from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.patches import cut, whole
from kernelgate_core.imaging.boxes import Box
from kernelgate_core.imaging.regions import Regions
from kernelgate_core.svm.classifier import Classifier, Scores


@dataclass(frozen=True)
class ShapeFirst:
    """Two stages: the first values of a row split one class off, and the other values tell the rest apart."""

    by_shape: Classifier  # its first class is the one that is split off
    by_looks: Classifier

    def __post_init__(self) -> None:
        if len(self.by_shape.classes) != 2 or self.by_shape.classes[0] in self.by_looks.classes:
            raise ValueError("the shape stage splits off one class, which the next stage does not have")
        if not (self.by_shape.calibration and self.by_looks.calibration):
            raise ValueError("both stages must be calibrated")

    @property
    def classes(self) -> tuple[str, ...]:
        return self.by_shape.classes[0], *self.by_looks.classes

    @property
    def features(self) -> int:
        return self.by_shape.features + self.by_looks.features

    def score(self, rows: Reals) -> Scores:
        shape, looks = np.hsplit(rows, [self.by_shape.features])
        first, rest = np.hsplit(self.by_shape.score(shape).values, 2)
        return Scores(self.classes, np.hstack([first, rest * self.by_looks.score(looks).values]))


@dataclass(frozen=True)
class CropModel:
    appearance: Appearance
    classifier: Classifier | ShapeFirst

    def __post_init__(self) -> None:
        if self.appearance.features != self.classifier.features:
            raise ValueError("the classifier does not fit the descriptor")

    def describe(self, rgb: Bytes) -> Regions:
        """One region: the whole crop."""
        return self.describe_boxes(rgb, whole(rgb))

    def describe_boxes(self, rgb: Bytes, boxes: Floats) -> Regions:
        """A region for each box of a frame, (boxes, 4)."""
        return Regions(boxes, self.appearance.describe([cut(rgb, box) for box in boxes]))

    def conclude(self, regions: Regions, scores: Scores) -> list[Detection]:
        """Each region with its likeliest class."""
        if not len(scores.values):  # a stream describes its regions on some frames only
            return [Detection(Box(*box), "", 0) for box in regions.boxes.tolist()]
        return [
            Detection(Box(*box.tolist()), scores.classes[winner], float(values[winner]))
            for box, winner, values in zip(regions.boxes, scores.winners, scores.values, strict=True)
        ]
