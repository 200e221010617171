"""Training and evaluating `camera-classify`."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernelgate_core.arrays import Bytes, Floats, Ints, Reals
from kernelgate_core.camera.crops import CropModel
from kernelgate_core.camera.fitting.crop_recipes import CLASSIC, DEFAULT, Recipe, ordered
from kernelgate_core.camera.fitting.grouping import runs_of_neighbours
from kernelgate_core.camera.patches import cut
from kernelgate_core.dataset import Dataset, class_folders, read_each
from kernelgate_core.imaging.decode import decode_rgb
from kernelgate_core.imaging.preview import preview
from kernelgate_core.measures import classification_report
from kernelgate_core.report import Report
from kernelgate_core.run import Run, Trained
from kernelgate_core.svm.fitting.folds import assign_folds, reported_fold, sample_rows
from kernelgate_core.svm.fitting.train import Examples, validation_folds

MAX_CROPS = 5000
_LOOSENESS = 0.12  # the share of a side by which each edge of a loose copy may be off
_SCORED_AT_ONCE = 2000


def train(data: Dataset, run: Run) -> Trained[CropModel]:
    return train_recipe(CLASSIC if run.options.recipe == "classic" else DEFAULT, data, run)


def train_recipe(recipe: Recipe, data: Dataset, run: Run) -> Trained[CropModel]:
    """Search and fit without one fold, measure on that fold, then search and fit on everything."""
    folders, seed = class_folders(data, run.options.group_by), run.options.seed
    recipe, classes = ordered(recipe, folders.classes, np.bincount(folders.labels).tolist())
    used = sample_rows(folders.labels, MAX_CROPS, seed)
    paths, labels = [folders.paths[i] for i in used], folders.labels_among(classes)[used]
    groups = runs_of_neighbours(paths, labels, folders.groups[used])
    folds = validation_folds(Examples(np.empty((len(paths), 0)), labels, classes, groups), seed)
    unseen = folds == reported_fold(folds)

    def read(file: bytes) -> Floats:
        crop = decode_rgb(file)
        copies = [_loose(crop, np.random.default_rng([seed, zlib.crc32(file)]))] if recipe.loose_copies else []
        return recipe.appearance.describe([crop, *copies])

    rows = np.array(read_each(data, paths, read, run))  # (crops, copies, features)

    def examples(which: Ints) -> Examples:
        # What is left of two subfolders a class cannot be split again, except crop by crop.
        apart = groups[which] if assign_folds(labels[which], groups[which], seed).max() > 0 else which
        copies = rows.shape[1]
        return Examples(np.vstack(list(rows[which])), labels[which].repeat(copies), classes, apart.repeat(copies))

    trial, _ = recipe.fit(examples(np.flatnonzero(~unseen)), run)
    report = _report(
        f"Measured on {unseen.sum():,} of {len(paths):,} crops, which the search did not see.",
        trial.classifier.classes,
        labels[unseen],
        trial.classifier.score(rows[unseen, 0]).values,
        [paths[i] for i in np.flatnonzero(unseen)],
        data,
    )
    model, stages = recipe.fit(examples(np.arange(len(paths))), run)

    notes = []
    settings = {**stages[0].settings, "features": recipe.appearance.features, "layout": recipe.layout}
    if reduction := stages[0].classifier.reduction:
        settings["components"] = reduction.machines
    if recipe.shape_stage:
        settings |= {f"shape_{name}": value for name, value in stages[1].settings.items()}
        notes.append(f"The class '{classes[0]}' is told from the others by shape alone.")
    if len(paths) < len(folders.paths):
        notes.append(f"A sample of {len(paths):,} of the {len(folders.paths):,} crops was used.")
    sample = decode_rgb(data[paths[0]])
    return Trained(
        model,
        replace(report, trials=stages[0].trials, notes=tuple(notes)),
        settings,
        lambda loaded: loaded.classifier.score(loaded.describe(sample).descriptors).values,
    )


def evaluate(model: CropModel, data: Dataset, run: Run) -> Report:
    folders, classes = class_folders(data), model.classifier.classes
    truth, scores = folders.labels_among(classes), []
    for start in range(0, len(truth), _SCORED_AT_ONCE):
        paths = folders.paths[start : start + _SCORED_AT_ONCE]
        rows = read_each(data, paths, lambda file: model.describe(decode_rgb(file)).descriptors, run)
        scores.append(model.classifier.score(np.vstack(rows)).values)
    return _report(f"Measured on {len(truth):,} crops.", classes, truth, np.vstack(scores), folders.paths, data)


def _report(
    method: str, classes: Sequence[str], truth: Ints, scores: Reals, paths: Sequence[str], data: Dataset
) -> Report:
    return classification_report(
        method, classes, truth, scores, lambda i: (paths[i], preview(decode_rgb(data[paths[i]])), "")
    )


def _loose(crop: Bytes, rng: np.random.Generator) -> Bytes:
    """The crop with each edge moved in or out."""
    size = np.array(crop.shape[1::-1])
    first, last = rng.uniform(-_LOOSENESS, _LOOSENESS, (2, 2)) * size
    return cut(crop, np.append(first, size + last - first))
