"""Fitting the scanner: a window in the shape of each class, and a linear SVM that mining makes choosy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from kernelgate_core.arrays import Bytes, Floats, Reals
from kernelgate_core.camera.fitting.mining import hard_negatives, objects, random_negatives
from kernelgate_core.camera.fitting.scenes import Scene, Scenes
from kernelgate_core.camera.scanner import Scanner, Template
from kernelgate_core.imaging.hog import Hog
from kernelgate_core.imaging.transforms import Size, mirror, resize
from kernelgate_core.run import Progress, Run

MINING_ROUNDS = 5
_WINDOW_CELLS = 96
_SMALLER = 0.75  # objects are sought from this share of the size of the smaller training objects
_MAX_ZOOM = 2.0
_NEGATIVES = 1000  # drawn at first, and then added by each round
_POSITIVES = 1000
_COST = 0.01
_POSITIVE_WEIGHT = 1500  # all positives together count as this many negatives, however few they are
_LENIENCE = 0.8  # added to each margin, so that the second stage also sees the near misses


@dataclass(frozen=True)
class Window:
    """A window that a recipe fixes. Images are stretched so that the objects' usual shape fills it."""

    size: Size
    hog: Hog


def blank_scanner(source: Scenes, window: Window | None) -> Scanner:
    """A scanner with a template of zeros for each class, whose windows and first level suit the objects."""
    sizes = np.concatenate([scene.boxes[:, 2:] for scene in source.scenes]) * source.context
    labels = np.concatenate([scene.labels for scene in source.scenes])
    aspects = np.array([np.median(np.divide(*sizes[labels == k].T)) for k in range(1, labels.max() + 1)])
    aspects = aspects.clip(1 / 8, 8)
    usual = aspects[np.bincount(labels).argmax() - 1]
    small = _SMALLER * np.quantile(np.sqrt(sizes.prod(axis=1)), 0.05)

    if window:
        hog, cells = window.hog, np.array(window.size) / window.hog.cell
    else:
        hog = Hog(cell=int(np.clip(small / _WINDOW_CELLS**0.5, 4, 6)))
        cells = np.sqrt(_WINDOW_CELLS * np.array([usual, 1 / usual])).round()
    side = hog.cell * np.sqrt(cells.prod())
    small = np.clip(small, side / _MAX_ZOOM, side)
    zoom = cells * hog.cell / (small * np.sqrt([usual, 1 / usual]))
    shapes = (cells * np.sqrt([aspects / usual, usual / aspects]).T).round().clip(3, 32).astype(int)
    blanks = tuple(Template(np.zeros((high - 1, wide - 1, hog.depth), np.float32), 0.0) for wide, high in shapes)
    return Scanner(hog, blanks, (float(zoom[0]), float(zoom[1])), source.context)


def fit_scanner(blank: Scanner, scenes: Sequence[Scene], run: Run) -> Scanner:
    """Start from random windows as negatives, then add the windows that the scanner wrongly likes best.

    Each round scans other scenes, since a fixed camera shows the same false windows in every one.
    """
    seed, classes = run.options.seed, range(len(blank.templates))

    def describe(k: int, crops: Sequence[Bytes]) -> Floats:
        size, length = blank.templates[k].window(blank.hog), blank.templates[k].weights.size
        blocks = [blank.hog.blocks(resize(crop, size)).transpose(1, 2, 0) for crop in crops]
        return np.array(blocks, np.float32).reshape(len(crops), length)

    labelled = objects(blank, scenes, _POSITIVES * len(classes), seed)
    positives, negatives = [], []
    for k in classes:
        crops = [lesson.crop for lesson in labelled if lesson.label == k + 1]
        positives.append(describe(k, [*crops, *map(mirror, crops)]))
        drawn = random_negatives(blank, scenes, blank.smallest[k : k + 1], _NEGATIVES, seed)
        negatives.append(describe(k, [lesson.crop for lesson in drawn]))

    scanner = replace(blank, templates=tuple(map(_fit_template, blank.templates, positives, negatives)))
    for done in range(MINING_ROUNDS):
        run.progress(Progress("mining", done, MINING_ROUNDS))
        few = scenes[done % len(scenes) :: MINING_ROUNDS]
        found = run.each(scanner.windows, [scene.grey for scene in few])
        for k in classes:
            mined = hard_negatives(scanner, few, [of_scene[k] for of_scene in found], _NEGATIVES)
            negatives[k] = np.vstack([negatives[k], describe(k, [lesson.crop for lesson in mined])])
        problems = list(zip(scanner.templates, positives, negatives, strict=True))
        scanner = replace(blank, templates=tuple(run.each(lambda problem: _fit_template(*problem), problems)))
    return scanner


def _fit_template(start: Template, positives: Floats, negatives: Floats) -> Template:
    """A linear SVM with the squared hinge loss, solved in the primal."""
    rows = np.vstack([positives, negatives])
    centre = rows.mean(axis=0)
    rows -= centre
    counts = [len(positives), len(negatives)]
    signs = np.repeat([1.0, -1.0], counts)
    costs = _COST * np.repeat([_POSITIVE_WEIGHT / len(positives), 1], counts)

    def loss(line: Reals) -> tuple[float, Reals]:
        weights = line[:-1]
        shortfall = np.maximum(1 - signs * (rows @ weights.astype(np.float32) + line[-1]), 0)
        pull = (-2 * costs * shortfall * signs).astype(np.float32)
        return float(weights @ weights / 2 + costs @ shortfall**2), np.append(weights + pull @ rows, pull.sum())

    guess = np.append(start.weights, 0.0)
    line = minimize(loss, guess, jac=True, method="L-BFGS-B", options={"maxiter": 60, "ftol": 1e-4}).x
    bias = line[-1] - centre @ line[:-1] + _LENIENCE
    return Template(line[:-1].reshape(start.weights.shape).astype(np.float32), float(bias))
