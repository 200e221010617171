"""Choosing the threshold and the clean-up, by the Dice score of held-out masks."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from kernelgate_core.arrays import Floats
from kernelgate_core.texture.cleanup import Cleanup
from kernelgate_core.texture.descriptor import Descriptor, View
from kernelgate_core.texture.fitting.labels import UNLABELLED, Labels
from kernelgate_core.texture.fitting.learner import Learner, Plan, Siblings
from kernelgate_core.texture.fitting.scoring import count_pixels, mean_dice
from kernelgate_core.texture.model import probabilities

_MOST_CELLS = 3_000_000  # times classes, in all held-out masks
_LEAST_GAIN = 0.002  # in mean Dice; a step that gains less is left out
_ODDS_STEPS = (1.0, 0.5, 0.25)
_MOST_THRESHOLDS = 6


@dataclass(frozen=True)
class _HeldOut:
    cells: Floats  # (classes, rows, columns), each from the classifier that did not learn from its fold
    view: View
    truth: Labels

    def dice(self, cleanup: Cleanup) -> float:
        mask = cleanup.decide(self.cells, self.view, self.truth.shape)
        cleanup.tidy(mask)
        return mean_dice(count_pixels(self.truth, mask.classes, len(self.cells)))


def choose_cleanup(learner: Learner, plan: Plan, siblings: Siblings) -> Cleanup:
    """Change one setting at a time. Strokes keep clear of borders and hard places, so only masks can judge."""
    samples, scenes, classes = learner.samples, learner.scenes.all, len(plan.cleanup.log_odds)
    masks = [scene for scene in np.unique(samples.scenes[samples.folds >= 0]).tolist() if scenes[scene].full]
    if not learner.recipe.adapts or not masks or time.monotonic() > learner.run.deadline:
        return plan.cleanup
    cells = classes * sum(scenes[scene].labels.size for scene in masks) / plan.descriptor.cell**2
    masks = masks[:: int(np.ceil(cells / _MOST_CELLS))]
    held = learner.each("validating", lambda scene: _hold_out(learner, scene, plan.descriptor, siblings), masks)

    @cache
    def score(cleanup: Cleanup) -> float:
        return float(np.mean(learner.each("cleaning up", lambda one: held[one].dice(cleanup), range(len(held)))))

    def improved(best: Cleanup, others: list[Cleanup], gain: float) -> Cleanup:
        if time.monotonic() > learner.run.deadline:
            return best
        other = max(others, key=score)
        return other if score(other) > score(best) + gain else best

    areas = sum(np.bincount(one.truth[one.truth != UNLABELLED], minlength=classes) for one in held)
    rarest_first = np.argsort(areas)[: min(classes - 1, _MOST_THRESHOLDS)]

    def thresholded(best: Cleanup) -> Cleanup:
        for step in np.repeat(_ODDS_STEPS, 3 if classes == 2 else 1):
            for move in step * np.eye(classes)[rarest_first]:
                moved = [replace(best, log_odds=tuple((best.log_odds + way * move).tolist())) for way in (1, -1)]
                best = improved(best, moved, _LEAST_GAIN / 10)
        return best

    best = thresholded(replace(plan.cleanup, target=int(rarest_first[0]) if classes == 2 else 0))
    for name, values in _steps(plan.descriptor, classes):
        best = improved(best, [replace(best, **{name: value}) for value in values], _LEAST_GAIN)
    return thresholded(best)


def _hold_out(learner: Learner, scene: int, descriptor: Descriptor, siblings: Siblings) -> _HeldOut:
    view, folds, known = learner.view(scene, descriptor), learner.split.folds[scene], learner.samples.folds
    features, of_cells = descriptor.describe(view), folds[:: descriptor.cell, :: descriptor.cell]
    cells = np.empty((len(learner.scenes.legend.values), *of_cells.shape), np.float32)
    for fold in np.unique(of_cells).tolist():
        cells[:, of_cells == fold] = probabilities(siblings(fold), features[:, of_cells == fold])
    validated = np.isin(folds, np.unique(known[known >= 0]))
    return _HeldOut(cells, view, np.where(validated, learner.scenes.all[scene].labels, UNLABELLED))


def _steps(descriptor: Descriptor, classes: int) -> Iterator[tuple[str, list[Any]]]:
    """Each setting of the clean-up, and the values to try."""
    yield "smoothing", [0, 1, 2, 4]
    yield "consensus", [0, 2, 4]
    yield "edges", [0, 1, 3]
    if classes == 2:
        sizes = [cells * descriptor.cell**2 for cells in (8, 64, 512)]
        yield "weakest_object", [0.05, 0.3, 0.7]
        yield "largest_hole", sizes
        yield "smallest_object", sizes
