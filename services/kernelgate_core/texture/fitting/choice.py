"""Choosing the descriptor, the kernel, C and gamma by cross-validation on the samples."""

import time
from dataclasses import dataclass, replace

import numpy as np

from kernelgate_core.arrays import Doubles, Floats
from kernelgate_core.report import Trial
from kernelgate_core.search.loop import Fitness, search
from kernelgate_core.svm.fitting.tuning import Candidate, Objective, kernel_names, tune
from kernelgate_core.svm.kernels import Kernel
from kernelgate_core.texture.cleanup import Cleanup
from kernelgate_core.texture.descriptor import Descriptor
from kernelgate_core.texture.fitting.learner import Learner, Plan
from kernelgate_core.texture.fitting.machines import MOST_LANDMARK_CLASSES, fit_machines
from kernelgate_core.texture.fitting.recipes import Family

_ROWS, _EXACT_ROWS, _LANDMARKS = 6000, 1200, 250  # a smaller problem than the final one, to compare candidates on
_MAX_FITS, _PATIENCE = 32, 12
_USUAL_COST, _USUAL_GAMMA = 10.0, 0.25  # gamma times the number of standardized features


@dataclass(frozen=True)
class _Screened:
    descriptor: Descriptor
    family: Family
    rows: Floats
    score: float


def choose_plan(learner: Learner) -> tuple[Plan, tuple[Trial, ...]]:
    classes = len(learner.scenes.legend.values)
    limit = _ROWS if classes <= MOST_LANDMARK_CLASSES else _EXACT_ROWS
    learner = replace(learner, samples=learner.samples[learner.samples.thinned(limit, learner.run.options.seed)])
    best = _choose_descriptor(learner)
    if learner.recipe.refines and learner.samples.can_validate and all(scene.full for scene in learner.scenes.all):
        best = _drop_parts(learner, best)
    learner.keep_only(best.descriptor)
    candidate, trials = _choose_candidate(learner, _scaled(learner, best.rows))
    cleanup = Cleanup((0.0,) * classes, best.family.smoothing, best.family.consensus)
    return Plan(best.descriptor, candidate, cleanup), trials


def _choose_descriptor(learner: Learner) -> _Screened:
    """Go through each family's scales until they get worse."""
    tried: list[_Screened] = []
    for family in learner.recipe.families:
        last = -np.inf
        for descriptor in family.descriptors:
            if tried and (time.monotonic() > learner.run.deadline or not learner.samples.can_validate):
                break
            rows = learner.rows(descriptor)
            tried.append(_Screened(descriptor, family, rows, _screen(learner, rows)))
            learner.keep_only(max(tried, key=lambda screened: screened.score).descriptor)
    return max(tried, key=lambda screened: screened.score)


def _drop_parts(learner: Learner, best: _Screened) -> _Screened:
    """Leave out, one after the other, each part that the score is better without."""
    for part in reversed(best.descriptor.parts[1:]):
        if time.monotonic() > learner.run.deadline:
            break
        rows = best.rows[:, np.array(best.descriptor.names(learner.scenes.window.colour)) != part]
        if (score := _screen(learner, rows)) > best.score:
            parts = tuple(other for other in best.descriptor.parts if other != part)
            best = _Screened(replace(best.descriptor, parts=parts), best.family, rows, score)
    return best


def _choose_candidate(learner: Learner, rows: Floats) -> tuple[Candidate, tuple[Trial, ...]]:
    samples, run = learner.samples, learner.run
    if not learner.recipe.refines or not samples.can_validate:
        return tune(rows, samples.labels, samples.folds, run)
    tried: list[tuple[Candidate, Fitness]] = []
    few = samples.thinned(_LANDMARKS, run.options.seed)
    for name in kernel_names(run.options.kernel):
        space = Objective(name, rows[few], samples.labels[few], samples.folds[few])

        def objective(point: Doubles, space: Objective = space) -> Fitness:
            machines = fit_machines(rows, samples.labels, samples.folds, space.candidate(point), _LANDMARKS)
            return Fitness(machines.score(), machines.support_vectors)

        found = search(objective, space.dimensions, run, _MAX_FITS, _PATIENCE)
        tried += [(space.candidate(point), fitness) for point, fitness in found]
    trials = tuple(
        Trial(c.kernel.name, {"C": c.cost, "gamma": c.kernel.gamma}, fit.score, fit.support_vectors) for c, fit in tried
    )
    return max(tried, key=lambda pair: pair[1].merit)[0], trials


def _screen(learner: Learner, rows: Floats) -> float:
    """The score of these features with a usual C and gamma."""
    if not learner.samples.can_validate:
        return 0
    usual = Candidate(Kernel("rbf", _USUAL_GAMMA / rows.shape[1]), _USUAL_COST)
    return fit_machines(
        _scaled(learner, rows), learner.samples.labels, learner.samples.folds, usual, _LANDMARKS
    ).score()


def _scaled(learner: Learner, rows: Floats) -> Floats:
    return np.asarray(learner.recipe.scaler(rows).apply(rows), np.float32)
