"""Choosing the threshold and the clean-up, by the Dice score of held-out masks."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from kernelgate_core.arrays import Doubles, Floats
from kernelgate_core.texture.cleanup import MOST_LOG_ODDS, Cleanup
from kernelgate_core.texture.descriptor import Descriptor, View
from kernelgate_core.texture.fitting.labels import UNLABELLED, Labels
from kernelgate_core.texture.fitting.learner import Learner, Plan, Siblings
from kernelgate_core.texture.fitting.scoring import count_pixels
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
        """The mean over the classes that are labelled or said."""
        mask = cleanup.decide(self.cells, self.view, self.truth.shape)
        cleanup.tidy(mask)
        counts = count_pixels(self.truth, mask.classes, len(self.cells))
        sizes = counts.sum(axis=0) + counts.sum(axis=1)
        return float(np.mean(2 * counts.diagonal()[sizes > 0] / sizes[sizes > 0])) if sizes.any() else 0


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
                best = improved(
                    best, [_moved(best, move), _moved(best, -move)], _LEAST_GAIN / (10 if classes == 2 else 1)
                )
        return best

    best = thresholded(replace(plan.cleanup, target=int(rarest_first[0]) if classes == 2 else 0))
    for name, values, gain in _steps(learner, plan):
        best = improved(best, [replace(best, **{name: value}) for value in values], gain)
    if classes == 2:  # a threshold that rises near peaks can start lower
        lower = [_moved(best, step * np.eye(2)[best.target]) for step in (0.5, 1, 2)]
        best = improved(best, [replace(one, peak_share=share) for one in lower for share in (0.3, 0.6)], _LEAST_GAIN)
    return thresholded(best)


def _moved(cleanup: Cleanup, log_odds: Doubles) -> Cleanup:
    return replace(cleanup, log_odds=tuple((cleanup.log_odds + log_odds).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS).tolist()))


def _hold_out(learner: Learner, scene: int, descriptor: Descriptor, siblings: Siblings) -> _HeldOut:
    view, folds, known = learner.view(scene, descriptor), learner.split.folds[scene], learner.samples.folds
    features, of_cells = descriptor.describe(view), folds[:: descriptor.cell, :: descriptor.cell]
    cells = np.empty((len(learner.scenes.legend.values), *of_cells.shape), np.float32)
    for fold in np.unique(of_cells).tolist():
        cells[:, of_cells == fold] = probabilities(siblings(fold), features[:, of_cells == fold])
    validated = np.isin(folds, np.unique(known[known >= 0]))
    return _HeldOut(cells, view, np.where(validated, learner.scenes.all[scene].labels, UNLABELLED))


def _steps(learner: Learner, plan: Plan) -> Iterator[tuple[str, list[Any], float]]:
    """Each setting of the clean-up, the values to try, and what one must gain."""
    yield "smoothing", [0, 1, 2, 4], _LEAST_GAIN
    yield "consensus", [0, 2, 4], _LEAST_GAIN
    yield "edges", [0, 1, 3], _LEAST_GAIN
    if len(plan.cleanup.log_odds) == 2:
        if learner.split.whole_images:  # this rule drops more from a larger image, so it must gain clearly
            yield "weakest_object", [0.1, 0.3, 0.5], 3 * _LEAST_GAIN
        sizes = [cells * plan.descriptor.cell**2 for cells in (8, 64, 512)]
        yield "largest_hole", sizes, _LEAST_GAIN
        yield "smallest_object", sizes, _LEAST_GAIN
