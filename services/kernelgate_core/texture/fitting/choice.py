"""Choosing the descriptor, the kernel, C and gamma by cross-validation on the samples."""

import time
from dataclasses import replace

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.report import Trial
from kernelgate_core.search.loop import Fitness, search
from kernelgate_core.svm.fitting.tuning import Candidate, Objective, best_of, tune
from kernelgate_core.svm.kernels import Kernel, KernelName, kernel_names
from kernelgate_core.texture.cleanup import Cleanup
from kernelgate_core.texture.descriptor import Descriptor
from kernelgate_core.texture.fitting.learner import Learner, Plan
from kernelgate_core.texture.fitting.machines import MOST_LANDMARK_CLASSES, fit_machines
from kernelgate_core.texture.fitting.recipes import Family

_ROWS, _EXACT_ROWS, _LANDMARKS = 8000, 1200, 250  # a smaller problem than the final one, to compare candidates on
_MAX_FITS, _PATIENCE = 32, 12
_USUAL_COST, _USUAL_GAMMA = 10.0, 0.25  # gamma times the number of standardized features

# Differences in the score
_LEAST_GAIN = 0.001
_SPARSE_PENALTY_A_FAMILY = 0.02  # few pixels score noisily


def choose_plan(learner: Learner) -> tuple[Plan, tuple[Trial, ...]]:
    classes, recipe = len(learner.scenes.legend.values), learner.recipe
    limit = _ROWS if classes <= MOST_LANDMARK_CLASSES else _EXACT_ROWS
    learner = learner.only(learner.samples.thinned(limit, learner.run.options.seed))
    families = [
        family.in_colour() if recipe.adapts and learner.scenes.window.colour else family for family in recipe.families
    ]
    masks = all(scene.full for scene in learner.scenes.all)
    family, descriptor, samples = families[0], families[0].descriptors[0], learner.samples
    if not recipe.adapts:
        candidate, trials = tune(learner.scaled(descriptor), samples.labels, samples.folds, learner.run)
    elif samples.can_validate:
        family, descriptor = _choose_scale(learner, families, masks)
        descriptor = _choose_parts(learner, descriptor) if masks else descriptor
        candidate, trials = _choose_candidate(learner, descriptor)
    else:
        candidate, trials = _usual(descriptor, kernel_names(learner.run.options.kernel)[0]), ()
    cleanup = Cleanup((0.0,) * classes, family.smoothing, family.consensus, family.edges)
    return Plan(descriptor, candidate, cleanup, noisy_copies=masks and family.ignores_noise), trials


def _choose_scale(learner: Learner, families: list[Family], masks: bool) -> tuple[Family, Descriptor]:
    merits: dict[tuple[Family, Descriptor], float] = {}
    for rank, family in enumerate(families):
        before = -np.inf
        for descriptor in family.descriptors:
            penalty = family.octave_penalty * np.log2(descriptor.shrink) + _SPARSE_PENALTY_A_FAMILY * rank
            ceiling = 1 if masks else 1 - penalty
            if merits and (ceiling <= max(merits.values()) or time.monotonic() > learner.run.deadline):
                continue
            merit = merits[family, descriptor] = _screen(learner, descriptor) - (1 - ceiling)
            if masks and merit < before:  # masks score reliably, so the scales after this one will be worse still
                break
            before = merit
    return max(merits, key=merits.__getitem__)


def _choose_parts(learner: Learner, best: Descriptor) -> Descriptor:
    """Try what relies on whole images, if whole images are held out to judge it; then try without each part."""
    score = _screen(learner, best)

    def consider(other: Descriptor) -> None:
        nonlocal best, score
        if time.monotonic() < learner.run.deadline and (its := _screen(learner, other)) > score + _LEAST_GAIN:
            best, score = other, its

    if learner.split.whole_images:
        consider(replace(best, levelling="gain"))
        consider(replace(best, levelling="contrast"))
        consider(replace(best, parts=(*best.parts, "position")))
    for part in reversed(best.parts[1:]):
        consider(replace(best, parts=tuple(other for other in best.parts if other != part)))
    return best


def _choose_candidate(learner: Learner, descriptor: Descriptor) -> tuple[Candidate, tuple[Trial, ...]]:
    rows, samples, run = learner.scaled(descriptor), learner.samples, learner.run
    few = samples.thinned(_LANDMARKS, run.options.seed)
    tried: list[tuple[Candidate, Fitness]] = []
    for name in kernel_names(run.options.kernel):
        space = Objective(name, rows[few], samples.labels[few], samples.folds[few])

        def objective(point: Doubles, space: Objective = space) -> Fitness:
            machines = fit_machines(rows, samples.labels, samples.folds, space.candidate(point), _LANDMARKS)
            return Fitness(machines.score(), machines.support_vectors)

        found = search(objective, space.dimensions, run, _MAX_FITS, _PATIENCE)
        tried += [(space.candidate(point), fitness) for point, fitness in found]
    return best_of(tried)


def _screen(learner: Learner, descriptor: Descriptor) -> float:
    rows, samples = learner.scaled(descriptor), learner.samples
    return fit_machines(rows, samples.labels, samples.folds, _usual(descriptor), _LANDMARKS).score()


def _usual(descriptor: Descriptor, kernel: KernelName = "rbf") -> Candidate:
    return Candidate(Kernel(kernel, _USUAL_GAMMA / descriptor.features, coef0=float(kernel == "poly")), _USUAL_COST)
