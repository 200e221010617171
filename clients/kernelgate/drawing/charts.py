"""A report's charts, as SVG files."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kernelgate.report import CurvePoint, Trial

_BLUE, _ORANGE = "#0072b2", "#d55e00"


def convergence(trials: Sequence[Trial]) -> bytes:
    figure, axes = _chart("candidates tried", "cross-validated score")
    scores, numbers = [trial.score for trial in trials], np.arange(1, len(trials) + 1)
    axes.scatter(numbers, scores, 14, _BLUE, alpha=0.5, label="each candidate")
    axes.step(numbers, np.maximum.accumulate(scores), _ORANGE, where="post", label="best so far")
    axes.legend(frameon=False)
    return _svg(figure)


def points_tried(trials: Sequence[Trial], best: Trial) -> bytes:
    """The candidates of the best one's kernel, by their first two parameters."""
    trials = [
        trial for trial in trials if (trial.kernel, trial.parameters.keys()) == (best.kernel, best.parameters.keys())
    ]
    names = (list(best.parameters) * 2)[:2]
    figure, axes = _chart(*names)
    across, up = ([trial.parameters[name] for trial in trials] for name in names)
    figure.colorbar(axes.scatter(across, up, 36, [trial.score for trial in trials]), label="score")
    axes.scatter(
        best.parameters[names[0]], best.parameters[names[1]], s=170, facecolors="none", edgecolors=_ORANGE, linewidths=2
    )
    axes.set(xscale="log", yscale="log")
    return _svg(figure)


def precision_recall(curve: Sequence[CurvePoint]) -> bytes:
    figure, axes = _chart("recall", "precision")
    axes.plot([point.recall for point in curve], [point.precision for point in curve], _BLUE)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    return _svg(figure)


def _chart(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _svg(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return buffer.getvalue()
