"""Training and evaluating texture models."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.report import Report
from kernelgate_core.run import Progress, Run, Setting, Trained
from kernelgate_core.texture.fitting.choice import choose_plan
from kernelgate_core.texture.fitting.labels import UNLABELLED, Labels, Legend, pair_files, values_in
from kernelgate_core.texture.fitting.learner import Learner, Plan
from kernelgate_core.texture.fitting.recipes import RECIPES
from kernelgate_core.texture.fitting.refinement import refine
from kernelgate_core.texture.fitting.samples import split_scenes
from kernelgate_core.texture.fitting.scenes import read_scenes
from kernelgate_core.texture.fitting.scoring import measure
from kernelgate_core.texture.model import TextureModel

_PROBE_SIDE = 128


def train(data: Dataset, run: Run) -> Trained[TextureModel]:
    """Choose a plan without one fold, measure it on that fold, and then fit it on everything."""
    recipe = RECIPES[run.options.recipe]
    run = run.preferring(recipe.optimizer)
    scenes = read_scenes(data, run)
    classes = scenes.legend.names
    split = split_scenes(scenes.all, len(classes), run.options)
    samples = split.samples[split.samples.thinned(recipe.pixels(len(classes)), run.options.seed)]
    everything = Learner(scenes, split, samples, recipe, run)

    if (samples.folds < 0).all():
        plan, trials = choose_plan(everything)
        report = Report(
            f"Not measured: there are too few separate {split.unit} to hold any out.", {"measured_pixels": 0}
        )
    else:
        unseen = int(samples.folds[samples.folds >= 0].min())
        blind = everything.only(samples.folds != unseen)
        plan, trials = choose_plan(blind)
        plan, stage = refine(blind, plan)
        run.progress(Progress("measuring"))
        held_out = (
            (_page_name(scene.path, scene.page), scene.pixels, np.where(folds == unseen, scene.labels, UNLABELLED))
            for scene, folds in zip(scenes.all, split.folds, strict=True)
        )
        report = measure(blind.assemble(plan, stage), held_out, run.workers, f"of {split.unit} that no choice saw")

    model, notes = everything.fit(plan), list(scenes.notes)
    if scarce := [name for k, name in enumerate(classes) if len(set(samples.folds[samples.labels == k].tolist())) < 3]:
        notes.append(
            f"Too few separate {split.unit} to validate well: {', '.join(scarce)}. Give each class five or more."
        )
    corner = scenes.all[0].pixels[:_PROBE_SIDE, :_PROBE_SIDE].copy()
    return Trained(
        model,
        replace(report, trials=trials, notes=tuple(notes)),
        _settings(plan, model) | {"pixels": len(samples.labels)},
        lambda reloaded: tuple(vars(reloaded.segment(corner)).values()),
    )


def evaluate(model: TextureModel, data: Dataset, run: Run) -> Report:
    """Figures on every labelled pixel. The value 0 means what it meant in training."""
    (pairs, notes), legend = pair_files(data), Legend(model.values, model.classes)

    def pages() -> Iterator[tuple[str, Pixels, Labels]]:
        for done, pair in enumerate(pairs, 1):
            for page, (pixels, values) in enumerate(pair.pages(data)):
                if unknown := values_in(values, pair.labels) - {0, *model.values}:
                    known = ", ".join(map(str, model.values))
                    raise InputError(f"{pair.labels} has the value {min(unknown)}, and the model knows {known}.")
                yield _page_name(pair.image, page), pixels, legend.labels(values)
            run.progress(Progress("measuring", done, len(pairs)))

    return replace(measure(model, pages(), run.workers, "of the given images"), notes=tuple(notes))


def _page_name(path: str, page: int) -> str:
    return f"{path}, page {page + 1}" if page else path


def _settings(plan: Plan, model: TextureModel) -> dict[str, Setting]:
    cleanup = vars(plan.cleanup) | {"log_odds": " ".join(f"{odds:g}" for odds in plan.cleanup.log_odds)}
    return {
        "parts": " ".join(plan.descriptor.parts),
        "features": model.classifier.features,
        "shrink": plan.descriptor.shrink,
        "stride": plan.descriptor.stride,
        "window_low": model.window.low,
        "window_high": model.window.high,
        "kernel": plan.candidate.kernel.name,
        "C": plan.candidate.cost,
        "gamma": plan.candidate.kernel.gamma,
        "vectors": len(model.classifier.machine.vectors),
        "context": plan.context,
        **cleanup,
    }
