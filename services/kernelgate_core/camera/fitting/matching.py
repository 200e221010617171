"""Holding a detector's answers against the truth, and choosing its threshold by them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from kernelgate_core.arrays import Doubles, Floats, Ints
from kernelgate_core.camera.detector import Detector
from kernelgate_core.camera.fitting.scenes import Scene
from kernelgate_core.imaging.boxes import overlaps

MATCH = 0.5  # the intersection over union at which a box has found an object
_THRESHOLDS = [tenths / 10 for tenths in range(-60, 200)]
_SLOPES = [tenths / 10 for tenths in range(1, 21)]


@dataclass(frozen=True)
class Outcome:
    """A scene's contenders, the likeliest first, whatever the threshold."""

    scene: Scene
    boxes: Floats
    labels: Ints
    evidence: Doubles
    objects: Ints  # the object that each was the first to find, or -1

    @property
    def truth(self) -> Ints:
        return np.append(self.scene.labels, 0)[self.objects]


def outcome(detector: Detector, scene: Scene) -> Outcome:
    regions = detector.regions(scene.grey)
    boxes, labels, evidence = detector.contenders(regions, detector.classifier.score(regions.descriptors))
    shared, objects = overlaps(boxes, scene.boxes), np.full(len(boxes), -1)
    for i, row in enumerate(shared):
        if row.max(initial=0) >= MATCH:
            objects[i] = row.argmax()
            shared[:, objects[i]] = 0
    return Outcome(scene, boxes, labels, evidence, objects)


def operating_point(outcomes: Sequence[Outcome]) -> tuple[float, float]:
    """The threshold with the best F-measure, and the slope that makes scores the likeliest chances of a hit."""
    evidence = np.concatenate([o.evidence for o in outcomes])
    found = np.concatenate([o.objects >= 0 for o in outcomes])
    if not found.any():
        return float(np.clip(evidence.max(initial=0), 0, _THRESHOLDS[-1])), 1.0
    objects = sum(len(o.scene.labels) for o in outcomes)

    def f_measure(threshold: float) -> float:
        accepted = expit(evidence - threshold)  # counting softly finds the middle of a gap, not its edge
        return float(2 * (accepted @ found) / (accepted.sum() + objects))

    threshold = max(_THRESHOLDS, key=f_measure)
    agreement = np.where(found, 1, -1) * (evidence - threshold)
    return threshold, max(_SLOPES, key=lambda slope: float(log_expit(slope * agreement).sum()))
