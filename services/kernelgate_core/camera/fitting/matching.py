"""Holding a detector's answers against the truth, for its threshold and for its report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from kernelgate_core.arrays import Doubles, Floats, Ints
from kernelgate_core.camera.detector import BACKGROUND, Detector, contenders
from kernelgate_core.camera.fitting.scenes import Scene
from kernelgate_core.camera.patches import cut
from kernelgate_core.imaging.boxes import overlaps
from kernelgate_core.imaging.decode import to_rgb
from kernelgate_core.imaging.preview import preview
from kernelgate_core.measures import MISTAKES_SHOWN, confusion_matrix, confusion_report, precision_recall
from kernelgate_core.report import Mistake, Report

MATCH = 0.5  # the intersection over union at which a box has found an object
_THRESHOLDS = np.linspace(-6, 12, 181)


@dataclass(frozen=True)
class Outcome:
    """A scene's contenders, the likeliest first, whatever the threshold."""

    scene: Scene
    boxes: Floats
    labels: Ints
    odds: Doubles
    objects: Ints  # the object that each was the first to find, or -1

    @property
    def truth(self) -> Ints:
        return np.append(self.scene.labels, 0)[self.objects]


def outcome(detector: Detector, scene: Scene) -> Outcome:
    regions = detector.regions(scene.grey)
    boxes, labels, odds = contenders(regions.boxes, detector.classifier.score(regions.descriptors))
    shared, objects = overlaps(boxes, scene.boxes), np.full(len(boxes), -1)
    for i, row in enumerate(shared):
        if row.max(initial=0) >= MATCH:
            objects[i] = row.argmax()
            shared[:, objects[i]] = 0
    return Outcome(scene, boxes, labels, odds, objects)


def best_threshold(outcomes: Sequence[Outcome]) -> float:
    """The log-odds with the best F-measure. Counting softly puts it in the middle of a gap, not at an edge."""
    odds, found = np.concatenate([o.odds for o in outcomes]), np.concatenate([o.objects >= 0 for o in outcomes])
    if not found.any():
        return 0.0
    accepted = expit(odds - _THRESHOLDS[:, None])
    f_measures = 2 * (accepted @ found) / (accepted.sum(axis=1) + sum(len(o.scene.labels) for o in outcomes))
    return float(_THRESHOLDS[f_measures.argmax()])


def detection_report(
    method: str, classes: Sequence[str], outcomes: Sequence[Outcome], thresholds: Sequence[float]
) -> Report:
    """Figures for scenes that each have their threshold. A hit needs the right place and the right class."""
    answers: list[tuple[int, int, float, Scene, Floats, int]] = []  # truth, said, score, scene, box, object
    for o, threshold in zip(outcomes, thresholds, strict=True):
        said, scores, truth = o.odds > threshold, expit(o.odds - threshold), o.truth
        answers += [(truth[i], o.labels[i], scores[i], o.scene, o.boxes[i], o.objects[i]) for i in np.flatnonzero(said)]
        for k in np.setdiff1d(np.arange(len(o.scene.labels)), o.objects[said]):
            answers.append((o.scene.labels[k], 0, 1 - scores[o.objects == k].sum(), o.scene, o.scene.boxes[k], k))

    counts = confusion_matrix(*np.array([answer[:2] for answer in answers], int).reshape(-1, 2).T, len(classes))
    hits, said_count, objects = int(counts.trace()), int(counts[:, 1:].sum()), int(counts[1:].sum())
    odds = np.concatenate([o.odds for o in outcomes])
    right = np.concatenate([o.truth == o.labels for o in outcomes])
    wrong = sorted((answer for answer in answers if answer[0] != answer[1]), key=lambda answer: -answer[2])
    by_class = confusion_report(method, classes, counts)
    return Report(
        method,
        {
            "f_measure": 2 * hits / (said_count + objects),
            "precision": hits / max(said_count, 1),
            "recall": hits / objects,
            "false_alarms_per_image": int(counts[0].sum()) / len(outcomes),
        },
        classes=tuple(figures for figures in by_class.classes if figures.label != BACKGROUND),
        confusion=by_class.confusion,
        curve=precision_recall(odds, right, objects),
        mistakes=tuple(
            Mistake(
                scene.object_sources[k] if scene.object_sources and k >= 0 else scene.source,
                classes[truth],
                classes[label],
                float(score),
                preview(to_rgb(cut(scene.grey, box))),
            )
            for truth, label, score, scene, box, k in wrong[:MISTAKES_SHOWN]
        ),
    )
