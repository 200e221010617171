"""Training a classifier of regions from the labels of whole photos."""

from collections.abc import Sequence

import numpy as np

from kernelgate_core.arrays import Doubles, Ints
from kernelgate_core.fire.appearance import APPEARANCE_WEIGHTS
from kernelgate_core.fire.fitting.photos import Photos
from kernelgate_core.fire.model import CLASSES, FIRE
from kernelgate_core.fire.recipe import STRENGTH, Recipe
from kernelgate_core.imaging.regions import Regions
from kernelgate_core.run import Run
from kernelgate_core.svm import scaling
from kernelgate_core.svm.fitting.folds import NEVER_VALIDATED, sample_rows
from kernelgate_core.svm.fitting.solver import solve
from kernelgate_core.svm.fitting.train import Examples, Fitted, fit_classifier
from kernelgate_core.svm.machine import kernel_machine

MAX_ROWS = 8000

_WEAKEST_FLAME = 0.1  # of the photo's strongest region
_SHAPE_WEIGHT = 0.5  # beside about 1 for each histogram


def region_examples(photos: Photos, seed: int) -> Examples:
    """Every region of a photo without fire, and the strong regions of a photo with it.

    The weak ones are left out: they are as often a brick wall or a helmet as a flame.
    """
    rows, owners = [], []
    for photo, views in enumerate(photos.views):
        for copy, regions in enumerate(views):
            strengths = regions.measures[STRENGTH]
            only_strong = copy or CLASSES[photos.labels[photo]] == FIRE
            kept = (strengths >= only_strong * _WEAKEST_FLAME) | (strengths == 0)
            rows.append(regions.descriptors[kept])
            owners += [photo] * len(rows[-1])
    labels, groups = photos.labels[owners], photos.groups[owners]
    sample = sample_rows(labels, MAX_ROWS, seed)
    return Examples(np.vstack(rows)[sample], labels[sample], CLASSES, groups[sample])


def fit_regions(examples: Examples, recipe: Recipe, run: Run) -> Fitted:
    if not recipe.appearance:
        return fit_classifier(examples, scaling.standard(examples.rows), run)
    weights = (_SHAPE_WEIGHT, *APPEARANCE_WEIGHTS)
    return fit_classifier(examples, scaling.by_blocks(examples.rows, recipe.blocks, weights), run)


def photo_folds(photos: Photos, examples: Examples, fitted: Fitted) -> Ints:
    """Each photo's fold. Groups that gave no example are dealt out evenly."""
    folds: Ints = np.resize(np.unique(fitted.folds[fitted.folds != NEVER_VALIDATED]), photos.groups.max() + 1)
    folds[examples.groups] = fitted.folds
    return folds[photos.groups]


def held_out_margins(
    views: Sequence[Regions], folds: Ints, examples: Examples, fitted: Fitted, run: Run
) -> dict[int, Doubles]:
    """The margins of all regions of each validated photo, weak ones too, from a machine that did not see its fold."""
    scaler, kernel = fitted.classifier.scaler, fitted.candidate.kernel
    rows = scaler.apply(examples.rows)

    def hold_out(fold: int) -> dict[int, Doubles]:
        train = fitted.folds != fold
        weights, intercepts = solve(kernel.gram(rows[train]), examples.labels[train], fitted.candidate.cost)
        machine = kernel_machine(kernel, rows[train], weights, intercepts)
        return {i: machine.decide(scaler.apply(view.descriptors)) for i, view in enumerate(views) if folds[i] == fold}

    validated = np.unique(folds[folds != NEVER_VALIDATED]).tolist()
    parts = run.limited_to(2).each(hold_out, validated)  # each fit holds a kernel matrix
    return {photo: margins for part in parts for photo, margins in part.items()}
