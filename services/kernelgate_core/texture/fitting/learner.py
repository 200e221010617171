"""Fitting a model by a plan, on one set of samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from kernelgate_core.arrays import Floats, Ints
from kernelgate_core.run import Progress, Run
from kernelgate_core.svm.classifier import Classifier
from kernelgate_core.svm.fitting.tuning import Candidate
from kernelgate_core.texture.cleanup import Cleanup
from kernelgate_core.texture.descriptor import PARTS, Descriptor, View
from kernelgate_core.texture.filters import blur, blur_each
from kernelgate_core.texture.fitting.machines import fit_machines
from kernelgate_core.texture.fitting.recipes import Recipe
from kernelgate_core.texture.fitting.samples import Samples, Split
from kernelgate_core.texture.fitting.scenes import Scenes
from kernelgate_core.texture.model import TILES_AT_ONCE, TextureModel

Result = TypeVar("Result")
Siblings = Callable[[int | None], Classifier]
"""The classifier that did not learn from a fold or, for None, that learned from all."""

LANDMARKS = 600
_NOISY_EVERY = 3  # of so many samples, one is read from the noisy copy


@dataclass(frozen=True)
class Plan:
    """All that validation chooses."""

    descriptor: Descriptor
    candidate: Candidate
    cleanup: Cleanup
    noisy_copies: bool


@dataclass(frozen=True)
class Learner:
    scenes: Scenes
    split: Split
    chosen: Ints  # the split's samples that may be learned from
    recipe: Recipe
    run: Run
    _described: dict[tuple[Descriptor, bool], Floats] = field(default_factory=dict)  # all samples, a part at a time

    @property
    def samples(self) -> Samples:
        return self.split.samples[self.chosen]

    def only(self, among_samples: Ints) -> Self:
        return replace(self, chosen=self.chosen[among_samples])

    def each(self, stage: str, job: Callable[[int], Result], scenes: Sequence[int]) -> list[Result]:
        """Do a job for each scene, on the run's threads."""
        return self.run.limited_to(TILES_AT_ONCE).each(job, scenes, stage)

    def view(self, scene: int, descriptor: Descriptor) -> View:
        return descriptor.view(self.scenes.all[scene].pixels, self.scenes.all[scene].frame, self.scenes.window)

    def rows(self, descriptor: Descriptor, noisy: bool = False) -> Floats:
        """(samples, features). No part is computed twice."""
        keys = {part: (replace(descriptor, parts=(part,)), noisy) for part in descriptor.parts}
        missing = [part for part, key in keys.items() if key not in self._described]

        def read(scene: int) -> list[Floats]:
            view, samples = self.view(scene, descriptor), self.split.samples
            view = _noisier(view, np.random.default_rng([self.run.options.seed, scene])) if noisy else view
            cells = samples[samples.scenes == scene].places(descriptor.cell)
            return [PARTS[part].describe(view)[:, *cells].T for part in missing]

        by_scene = self.each("describing", read, range(len(self.scenes.all))) if missing else []
        for index, part in enumerate(missing):
            self._described[keys[part]] = np.concatenate([parts[index] for parts in by_scene])
        return np.hstack([self._described[key][self.chosen] for key in keys.values()])

    def scaled(self, descriptor: Descriptor) -> Floats:
        rows = self.rows(descriptor)
        return np.asarray(self.recipe.scaler(rows).apply(rows), np.float32)

    def fit(self, plan: Plan) -> Siblings:
        rows, samples = self.rows(plan.descriptor), self.samples
        if plan.noisy_copies:
            rows[::_NOISY_EVERY] = self.rows(plan.descriptor, noisy=True)[::_NOISY_EVERY]
        self.run.progress(Progress("fitting"))
        scaler = self.recipe.scaler(rows)
        scaled = np.asarray(scaler.apply(rows), np.float32)
        machines = fit_machines(scaled, samples.labels, samples.folds, plan.candidate, LANDMARKS)
        return lambda fold: machines.classifier(self.scenes.legend.names, scaler, fold)

    def model(self, plan: Plan, siblings: Siblings) -> TextureModel:
        scenes = self.scenes
        return TextureModel(scenes.legend.values, scenes.window, plan.descriptor, siblings(None), plan.cleanup)


def _noisier(view: View, rng: np.random.Generator) -> View:
    """The view with noise of a random grain, and of up to twice the strength of its own finest detail."""
    strength = rng.uniform(0.5, 2) * float(np.std(view.planes[0] - blur(view.planes[0], 1)))
    noise = blur_each(rng.standard_normal(view.planes.shape, np.float32), rng.uniform(0.3, 0.9))
    return view._replace(planes=view.planes + strength / max(float(noise.std()), 0.1) * noise)
