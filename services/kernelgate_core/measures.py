"""Reports from the truth and a model's answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kernelgate_core.arrays import Flags, Ints, Reals
from kernelgate_core.report import ClassFigures, Confusion, CurvePoint, Mistake, Report

MISTAKES_SHOWN = 24
CURVE_POINTS = 200

Witness = Callable[[int], tuple[str, bytes, str]]
"""The source, thumbnail and detail of the example with this index."""


def confusion_matrix(truth: Ints, said: Ints, classes: int) -> Ints:
    """Counts, with the true class as the row."""
    return np.bincount(truth * classes + said, minlength=classes**2).reshape(classes, classes)


def mean_recall(counts: Ints) -> float:
    """The mean recall of the classes that have examples in a confusion matrix."""
    examples = counts.sum(axis=1)
    return float(np.mean(counts.diagonal()[examples > 0] / examples[examples > 0]))


def class_figures(label: str, hits: int, said: int, examples: int) -> ClassFigures:
    return ClassFigures(
        label, examples, hits / max(said, 1), hits / max(examples, 1), 2 * hits / max(said + examples, 1)
    )


def confusion_report(method: str, classes: Sequence[str], counts: Ints) -> Report:
    return Report(
        method,
        {"mean_recall": mean_recall(counts), "accuracy": float(counts.trace() / counts.sum())},
        classes=tuple(
            class_figures(label, int(counts[k, k]), int(counts[:, k].sum()), int(counts[k].sum()))
            for k, label in enumerate(classes)
        ),
        confusion=tuple(
            Confusion(classes[truth], classes[said], int(counts[truth, said])) for truth, said in np.argwhere(counts)
        ),
    )


def worst_mistakes(classes: Sequence[str], truth: Ints, probabilities: Reals, witness: Witness) -> tuple[Mistake, ...]:
    """The wrong answers that the model was surest of."""
    said, scores = probabilities.argmax(axis=1), probabilities.max(axis=1)
    wrong = np.flatnonzero(said != truth)
    mistakes = []
    for i in wrong[np.argsort(-scores[wrong], kind="stable")[:MISTAKES_SHOWN]]:
        source, thumbnail, detail = witness(int(i))
        mistakes.append(Mistake(source, classes[truth[i]], classes[said[i]], float(scores[i]), thumbnail, detail))
    return tuple(mistakes)


def classification_report(
    method: str, classes: Sequence[str], truth: Ints, probabilities: Reals, witness: Witness
) -> Report:
    counts = confusion_matrix(truth, probabilities.argmax(axis=1), len(classes))
    report = confusion_report(method, classes, counts)
    mistakes = worst_mistakes(classes, truth, probabilities, witness)
    return replace(report, mistakes=mistakes, score_quantiles=quantiles(probabilities.max(axis=1)))


def quantiles(scores: Reals) -> tuple[float, ...]:
    """The middles of twenty equal shares of the scores."""
    return tuple(np.quantile(scores, np.arange(0.025, 1, 0.05)).tolist()) if len(scores) else ()


def precision_recall(scores: Reals, hit: Flags, targets: int) -> tuple[CurvePoint, ...]:
    """The curve that lowering the threshold traces, where `targets` things could have been found."""
    hits = np.cumsum(hit[np.argsort(-scores, kind="stable")])
    shown = np.unique(np.linspace(0, len(hits) - 1, min(len(hits), CURVE_POINTS)).astype(int))
    return tuple(CurvePoint(float(hits[i] / max(targets, 1)), float(hits[i] / (i + 1))) for i in shown)
