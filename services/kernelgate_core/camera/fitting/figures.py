"""A detector's report: its figures, and the mistakes that it was surest of."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from kernelgate_core.arrays import Floats
from kernelgate_core.camera.detector import BACKGROUND
from kernelgate_core.camera.fitting.matching import Outcome
from kernelgate_core.camera.fitting.scenes import Scene
from kernelgate_core.camera.patches import cut
from kernelgate_core.imaging.decode import to_rgb
from kernelgate_core.imaging.preview import preview
from kernelgate_core.measures import MISTAKES_SHOWN, confusion_matrix, confusion_report, precision_recall
from kernelgate_core.report import Mistake, Report


class _Answer(NamedTuple):
    """A detection, or an object that none found."""

    truth: int
    said: int
    score: float
    scene: Scene
    box: Floats
    found: int  # the index of its object in the scene, or -1

    def mistake(self, classes: Sequence[str]) -> Mistake:
        sources = self.scene.object_sources
        source = sources[self.found] if sources and self.found >= 0 else self.scene.source
        thumbnail = preview(to_rgb(cut(self.scene.grey, self.box)))
        return Mistake(source, classes[self.truth], classes[self.said], float(self.score), thumbnail)


def _answers(o: Outcome, threshold: float, slope: float) -> Iterator[_Answer]:
    said, scores, truth = o.evidence > threshold, expit(slope * (o.evidence - threshold)), o.truth
    for i in np.flatnonzero(said):
        yield _Answer(truth[i], o.labels[i], scores[i], o.scene, o.boxes[i], o.objects[i])
    for k in np.setdiff1d(np.arange(len(o.scene.labels)), o.objects[said]):
        yield _Answer(o.scene.labels[k], 0, 1 - scores[o.objects == k].sum(), o.scene, o.scene.boxes[k], k)


def detection_report(
    method: str, classes: Sequence[str], outcomes: Sequence[Outcome], points: Sequence[tuple[float, float]]
) -> Report:
    """Figures for scenes that each have their `operating_point`. A hit needs the right place and the right class."""
    answers = [answer for o, point in zip(outcomes, points, strict=True) for answer in _answers(o, *point)]
    counts = confusion_matrix(np.array([a.truth for a in answers]), np.array([a.said for a in answers]), len(classes))
    hits, said_count, objects = int(counts.trace()), int(counts[:, 1:].sum()), int(counts[1:].sum())
    evidence = np.concatenate([o.evidence for o in outcomes])
    right = np.concatenate([o.truth == o.labels for o in outcomes])
    wrong = sorted((answer for answer in answers if answer.truth != answer.said), key=lambda answer: -answer.score)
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
        curve=precision_recall(evidence, right, objects),
        mistakes=tuple(answer.mistake(classes) for answer in wrong[:MISTAKES_SHOWN]),
    )
