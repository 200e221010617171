"""Fitting a model by a plan, on one set of samples."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from kernelgate_core.arrays import Flags, Floats
from kernelgate_core.run import Progress, Run
from kernelgate_core.svm.classifier import Classifier
from kernelgate_core.svm.fitting.folds import FOLDS, NEVER_VALIDATED
from kernelgate_core.svm.fitting.tuning import Candidate
from kernelgate_core.texture.cleanup import Cleanup
from kernelgate_core.texture.descriptor import Descriptor
from kernelgate_core.texture.fitting.machines import fit_machines
from kernelgate_core.texture.fitting.recipes import Recipe
from kernelgate_core.texture.fitting.samples import Samples, Split
from kernelgate_core.texture.fitting.scenes import Scenes
from kernelgate_core.texture.model import TILES_AT_ONCE, TextureModel, probabilities, with_context

Result = TypeVar("Result")

LANDMARKS = 600
_KEPT_BYTES = 400_000_000  # of features, so that they are not computed again


@dataclass(frozen=True)
class Plan:
    """All that validation chooses."""

    descriptor: Descriptor
    candidate: Candidate
    cleanup: Cleanup
    context: bool = False


@dataclass(frozen=True)
class Stage:
    """A classifier, and its siblings that each did not learn from one fold."""

    classifier: Classifier
    without: Callable[[int], Classifier]
    after: "Stage | None" = None


@dataclass(frozen=True)
class Learner:
    scenes: Scenes
    split: Split
    samples: Samples  # those of the split that may be learned from
    recipe: Recipe
    run: Run
    _features: dict[tuple[int, Descriptor], Floats] = field(default_factory=dict)

    def only(self, chosen: Flags) -> Self:
        return replace(self, samples=self.samples[chosen])

    @property
    def used_scenes(self) -> list[int]:
        return sorted(set(self.samples.scenes.tolist()))

    def each(self, stage: str, job: Callable[[int], Result], scenes: Iterable[int]) -> list[Result]:
        """Do a job for each scene, on the run's threads."""
        scenes, results = list(scenes), []
        with ThreadPoolExecutor(min(self.run.workers, TILES_AT_ONCE)) as pool:
            for result in pool.map(job, scenes):
                results.append(result)
                self.run.progress(Progress(stage, len(results), len(scenes)))
        return results

    def planes(self, scene: int, descriptor: Descriptor) -> Floats:
        return self.scenes.window.planes(self.scenes.all[scene].pixels, descriptor.shrink)

    def features(self, scene: int, descriptor: Descriptor) -> Floats:
        if (features := self._features.get((scene, descriptor))) is None:
            features = descriptor.describe(self.planes(scene, descriptor))
            if features.nbytes + sum(kept.nbytes for kept in list(self._features.values())) <= _KEPT_BYTES:
                self._features[scene, descriptor] = features
        return features

    def keep_only(self, descriptor: Descriptor) -> None:
        for key in [key for key in self._features if key[1] != descriptor]:
            del self._features[key]

    def rows(self, descriptor: Descriptor, after: Stage | None = None) -> Floats:
        """(samples, features), with the context of an earlier stage if one is given."""

        def read(scene: int) -> Floats:
            return self.samples.read(scene, self._inputs(scene, descriptor, after), descriptor.cell)

        return np.concatenate(self.each("describing", read, self.used_scenes))

    def stage(self, plan: Plan, after: Stage | None = None) -> Stage:
        rows, names = self.rows(plan.descriptor, after), self.scenes.legend.names
        scaler, candidate = self.recipe.scaler(rows), plan.candidate
        if after:  # the kernel's width follows the number of features
            gamma = candidate.kernel.gamma * after.classifier.features / rows.shape[1]
            candidate = replace(candidate, kernel=replace(candidate.kernel, gamma=gamma))
        self.run.progress(Progress("fitting"))
        scaled = np.asarray(scaler.apply(rows), np.float32)
        machines = fit_machines(scaled, self.samples.labels, self.samples.folds, candidate, LANDMARKS)
        return Stage(machines.classifier(names, scaler), lambda fold: machines.classifier(names, scaler, fold), after)

    def held_out(self, scene: int, descriptor: Descriptor, stage: Stage) -> Floats:
        """(classes, rows, columns): each cell's probabilities, from the machines that did not learn its fold."""
        features = self._inputs(scene, descriptor, stage.after)
        folds = self.split.folds[scene][:: descriptor.cell, :: descriptor.cell]
        cells = np.empty((len(self.scenes.legend.values), *folds.shape), np.float32)
        for fold in range(NEVER_VALIDATED, FOLDS):
            if (own := folds == fold).any():
                cells[:, own] = probabilities(stage.without(fold), features[:, own])
        return cells

    def fit(self, plan: Plan) -> TextureModel:
        first = self.stage(plan)
        return self.assemble(plan, self.stage(plan, first) if plan.context else first)

    def assemble(self, plan: Plan, last: Stage) -> TextureModel:
        first, context = (last.after.classifier, last.classifier) if last.after else (last.classifier, None)
        return TextureModel(
            self.scenes.legend.values, self.scenes.window, plan.descriptor, first, context, plan.cleanup
        )

    def _inputs(self, scene: int, descriptor: Descriptor, after: Stage | None) -> Floats:
        features = self.features(scene, descriptor)
        return with_context(features, self.held_out(scene, descriptor, after)) if after else features
