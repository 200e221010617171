"""Choosing the context stage and the clean-up, by the Dice score of held-out masks."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kernelgate_core.arrays import Floats
from kernelgate_core.texture.cleanup import Cleanup
from kernelgate_core.texture.descriptor import Descriptor
from kernelgate_core.texture.fitting.labels import UNLABELLED, Labels
from kernelgate_core.texture.fitting.learner import Learner, Plan, Stage
from kernelgate_core.texture.fitting.scoring import count_pixels, mean_dice
from kernelgate_core.texture.model import MAX_CONTEXT_CLASSES

_MOST_CELLS = 1_500_000  # in held-out masks; the context stage needs those of all scenes
_LEAST_GAIN = 0.002  # in mean Dice; a step that gains less is left out
_ODDS_STEPS = (1.0, 0.5, 0.25)


@dataclass(frozen=True)
class _HeldOut:
    cells: Floats
    brightness: Floats
    truth: Labels


def refine(learner: Learner, plan: Plan) -> tuple[Plan, Stage]:
    """The better plan and its last stage. Strokes avoid borders and hard places, so only masks can judge."""
    stage, scenes, validated = learner.stage(plan), learner.scenes.all, learner.samples.folds >= 0
    masks = [scene for scene in np.unique(learner.samples.scenes[validated]).tolist() if scenes[scene].full]
    if not learner.recipe.refines or not masks or time.monotonic() > learner.run.deadline:
        return plan, stage
    cells = sum(scenes[scene].labels.size for scene in masks) / plan.descriptor.cell**2
    masks = masks[:: int(np.ceil(cells / _MOST_CELLS))]
    plan, score = _choose_cleanup(learner, plan, stage, masks)
    few_classes = len(plan.cleanup.log_odds) <= MAX_CONTEXT_CLASSES
    if cells <= _MOST_CELLS and few_classes and all(scene.full for scene in scenes):
        second = learner.stage(plan, stage)
        wider, wider_score = _choose_cleanup(learner, replace(plan, context=True), second, masks)
        if wider_score > score + _LEAST_GAIN:
            return wider, second
    return plan, stage


def _choose_cleanup(learner: Learner, plan: Plan, stage: Stage, masks: list[int]) -> tuple[Plan, float]:
    descriptor, folds = plan.descriptor, np.unique(learner.samples.folds[learner.samples.folds >= 0])

    def hold_out(scene: int) -> _HeldOut:
        truth = np.where(np.isin(learner.split.folds[scene], folds), learner.scenes.all[scene].labels, UNLABELLED)
        return _HeldOut(learner.held_out(scene, descriptor, stage), learner.planes(scene, descriptor)[0], truth)

    held = dict(zip(masks, learner.each("validating", hold_out, masks), strict=True))
    areas = sum(np.bincount(one.truth[one.truth >= 0], minlength=len(one.cells)) for one in held.values())
    scores: dict[Cleanup, float] = {}

    def score(cleanup: Cleanup) -> float:
        if cleanup not in scores:
            dice = learner.each("choosing the clean-up", lambda scene: _dice(held[scene], cleanup, descriptor), masks)
            scores[cleanup] = float(np.mean(dice))
        return scores[cleanup]

    def improved(best: Cleanup, others: list[Cleanup], gain: float) -> Cleanup:
        if time.monotonic() > learner.run.deadline:
            return best
        other = max(others, key=score)
        return other if score(other) > score(best) + gain else best

    def thresholded(best: Cleanup) -> Cleanup:
        classes = len(best.log_odds)
        for step in _ODDS_STEPS if classes <= MAX_CONTEXT_CLASSES else ():
            for move in step * np.eye(classes)[classes == 2 :]:
                for _ in range(3):
                    moved = [replace(best, log_odds=tuple((best.log_odds + s * move).tolist())) for s in (1, -1)]
                    best = improved(best, moved, _LEAST_GAIN / 4)
        return best

    best = thresholded(replace(plan.cleanup, target=int(np.argmin(areas)) if len(plan.cleanup.log_odds) == 2 else 0))
    for name, values in _steps(descriptor, len(best.log_odds)):
        best = improved(best, [replace(best, **{name: value}) for value in values], _LEAST_GAIN)  # type: ignore[arg-type]
    best = thresholded(best)
    return replace(plan, cleanup=best), score(best)


def _steps(descriptor: Descriptor, classes: int) -> Iterator[tuple[str, list[float]]]:
    """Each setting of the clean-up, and the values to try."""
    yield "smoothing", [0, 1, 2, 4]
    yield "consensus", [0, 3]
    yield "edges", [0, 1, 3]
    if classes == 2:
        sizes = [cells * descriptor.cell**2 for cells in (0, 8, 64, 512)]
        yield "weakest_object", [0, 0.05, 0.3, 0.7]
        yield "largest_hole", [*sizes]
        yield "smallest_object", [*sizes]


def _dice(held: _HeldOut, cleanup: Cleanup, descriptor: Descriptor) -> float:
    mask = cleanup.decide(held.cells, held.brightness, descriptor, held.truth.shape)
    cleanup.tidy(mask)
    return mean_dice(count_pixels(held.truth, mask.classes, len(held.cells)))
