"""The two verbs of the `texture` task."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError
from kernelgate_core.report import Report
from kernelgate_core.run import Progress, Run, Setting, Trained
from kernelgate_core.texture.fitting.choice import choose_plan
from kernelgate_core.texture.fitting.labels import UNLABELLED, Legend, pair_files, values_in
from kernelgate_core.texture.fitting.learner import Learner, Plan
from kernelgate_core.texture.fitting.recipes import RECIPES
from kernelgate_core.texture.fitting.refinement import choose_cleanup
from kernelgate_core.texture.fitting.samples import split_scenes
from kernelgate_core.texture.fitting.scenes import read_scenes
from kernelgate_core.texture.fitting.scoring import Labelled, measure
from kernelgate_core.texture.model import TextureModel

_PROBE_SIDE = 128


def train(data: Dataset, run: Run) -> Trained[TextureModel]:
    """Choose a plan without one fold, measure it on that fold, and then fit it on everything."""
    recipe = RECIPES[run.options.recipe]
    run = run.preferring(recipe.optimizer)
    scenes = read_scenes(data, run)
    split = split_scenes(scenes.all, len(scenes.legend.values), run.options)
    chosen = split.samples.thinned(recipe.pixels(len(scenes.legend.values)), run.options.seed)
    everything = Learner(scenes, split, chosen, recipe, run)
    plan, report = _validate(everything)
    model = everything.model(plan, everything.fit(plan))
    corner = scenes.all[0].pixels[:_PROBE_SIDE, :_PROBE_SIDE].copy()
    return Trained(
        model,
        replace(report, notes=(*scenes.notes, *split.notes, *_cautions(everything, plan, report))),
        _settings(plan, model) | {"pixels": len(chosen)},
        lambda reloaded: tuple(vars(reloaded.segment(corner)).values()),
    )


def evaluate(model: TextureModel, data: Dataset, run: Run) -> Report:
    """Figures on every labelled pixel. The value 0 means what it meant in training."""
    (pairs, notes), legend = pair_files(data), Legend(model.values, model.classes)

    def pages() -> Iterator[Labelled]:
        for done, pair in enumerate(pairs, 1):
            for page, (pixels, values) in enumerate(pair.pages(data)):
                if unknown := values_in(values, pair.labels) - {0, *model.values}:
                    known = ", ".join(map(str, model.values))
                    raise InputError(f"{pair.labels} has the value {min(unknown)}, and the model knows {known}.")
                yield Labelled(pair.image, page, pixels, legend.labels(values))
            run.progress(Progress("measuring", done, len(pairs)))

    return replace(measure(model, pages(), run.workers, "of the given images"), notes=tuple(notes))


def _validate(everything: Learner) -> tuple[Plan, Report]:
    split, samples = everything.split, everything.samples
    if not samples.can_validate:
        method = f"Not measured: there are too few separate {split.unit} to hold out some of each class."
        return choose_plan(everything)[0], Report(method, {})
    unseen = samples.fullest_fold
    blind = everything.only(np.flatnonzero(samples.folds != unseen))
    plan, trials = choose_plan(blind)
    siblings = blind.fit(plan)
    plan = replace(plan, cleanup=choose_cleanup(blind, plan, siblings))
    blind.run.progress(Progress("measuring"))
    held_out = (
        Labelled(scene.path, scene.page, scene.pixels, np.where(own == unseen, scene.labels, UNLABELLED), scene.frame)
        for scene, own in zip(blind.scenes.all, split.folds, strict=True)
    )
    report = measure(blind.model(plan, siblings), held_out, blind.run.workers, f"of {split.unit} that no choice saw")
    return plan, replace(report, trials=trials)


def _cautions(learner: Learner, plan: Plan, report: Report) -> Iterator[str]:
    samples, names = learner.samples, learner.scenes.legend.names
    if scarce := [name for k, name in enumerate(names) if len(np.unique(samples.folds[samples.labels == k])) < 3]:
        classes = ", ".join(f"'{name}'" for name in scarce)
        yield f"There are too few separate {learner.split.unit} of {classes} to validate on; give each class five."
    if absent := [f"'{figures.label}'" for figures in report.classes if not figures.examples]:
        yield f"The figures leave out {', '.join(absent)}, of which no pixel was held out."
    if "position" in plan.descriptor.parts or plan.descriptor.levelling != "none":
        yield "The model uses a pixel's position or its image's overall brightness, so give it whole images, not crops."
    if plan.cleanup.weakest_object:
        yield f"Objects of '{names[plan.cleanup.target]}' are dropped when much weaker than their image's strongest."


def _settings(plan: Plan, model: TextureModel) -> dict[str, Setting]:
    cleanup = vars(plan.cleanup) | {"log_odds": " ".join(f"{odds:g}" for odds in plan.cleanup.log_odds)}
    return {
        "parts": " ".join(plan.descriptor.parts),
        "features": model.classifier.features,
        "shrink": plan.descriptor.shrink,
        "stride": plan.descriptor.stride,
        "levelling": plan.descriptor.levelling,
        "window_low": model.window.low,
        "window_high": model.window.high,
        "kernel": plan.candidate.kernel.name,
        "C": plan.candidate.cost,
        "gamma": plan.candidate.kernel.gamma,
        "vectors": len(model.classifier.machine.vectors),
        **cleanup,
    }
