"""Fitting the scanner: a window in the shape of each class, and a linear SVM that mining makes choosy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from kernelgate_core.arrays import Bytes, Floats, Reals
from kernelgate_core.camera.fitting.mining import MISFRAMED, each_scene, hardest, object_crops
from kernelgate_core.camera.fitting.scenes import Scene
from kernelgate_core.camera.patches import Size, mirror, resize
from kernelgate_core.camera.scanner import Scanner, Template
from kernelgate_core.imaging.hog import Hog
from kernelgate_core.run import Progress, Run

MINING_ROUNDS = 2
_WINDOW_CELLS = 72
_SMALLER = 0.75  # objects are sought from this share of the size of the smaller training objects
_MAX_ZOOM = 2.0
_NEGATIVES = 1500  # drawn at first, and then added by each round
_POSITIVES = 1000
_COST = 0.01
_LENIENCE = 0.8  # added to each margin, so that the second stage also sees the near misses


@dataclass(frozen=True)
class Window:
    """A window that a recipe fixes. Images are stretched so that the objects' usual shape fills it."""

    size: Size
    hog: Hog


def blank_scanner(scenes: Sequence[Scene], window: Window | None) -> Scanner:
    """A scanner with a template of zeros for each class, whose windows and first level suit the objects."""
    sizes = np.concatenate([scene.boxes[:, 2:] for scene in scenes])
    labels = np.concatenate([scene.labels for scene in scenes])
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
    return Scanner(hog, blanks, (float(zoom[0]), float(zoom[1])))


def fit_scanner(blank: Scanner, scenes: Sequence[Scene], run: Run) -> Scanner:
    """Start from random windows as negatives, then add the windows that the scanner wrongly likes best."""
    rng, classes = np.random.default_rng(run.options.seed), range(len(blank.templates))

    def describe(k: int, crops: Sequence[Bytes]) -> Floats:
        size, length = blank.templates[k].window(blank.hog), blank.templates[k].weights.size
        blocks = [blank.hog.blocks(resize(crop, size)).transpose(1, 2, 0) for crop in crops]
        return np.array(blocks, np.float32).reshape(len(crops), length)

    def false_windows(scanner: Scanner, scene: Scene) -> list[tuple[Floats, Floats]]:
        found = [(*windows, scene.nearest(windows[0])[0] < MISFRAMED) for windows in scanner.windows(scene.grey)]
        return [(boxes[false], margins[false]) for boxes, margins, false in found]

    crops, labels, _ = object_crops(scenes, _POSITIVES * len(classes), run.options.seed)
    of_class = [[crops[i] for i in np.flatnonzero(labels == k + 1)] for k in classes]
    positives = [describe(k, [*of_class[k], *map(mirror, of_class[k])]) for k in classes]
    negatives = []
    for k in classes:
        drawn = [(scene, scene.random_boxes(blank.smallest[k], -(-_NEGATIVES // len(scenes)), rng)) for scene in scenes]
        negatives.append(describe(k, [c for s, b in drawn for c in s.crops(b[s.nearest(b)[0] < MISFRAMED])]))

    scanner = blank
    for done in range(MINING_ROUNDS + 1):
        run.progress(Progress("mining", done, MINING_ROUNDS + 1))
        if done:
            found = each_scene(lambda scene, now=scanner: false_windows(now, scene), scenes, run)
            for k in classes:
                chosen = hardest([of_scene[k] for of_scene in found], _NEGATIVES)
                mined = [crop for scene, boxes in zip(scenes, chosen, strict=True) for crop in scene.crops(boxes)]
                negatives[k] = np.vstack([negatives[k], describe(k, mined)])
        scanner = replace(scanner, templates=tuple(map(_fit_template, scanner.templates, positives, negatives)))
    return scanner


def _fit_template(start: Template, positives: Floats, negatives: Floats) -> Template:
    """A linear SVM with the squared hinge loss, solved in the primal, where both sides weigh the same."""
    rows = np.vstack([positives, negatives])
    centre = rows.mean(axis=0)
    rows -= centre
    counts = [len(positives), len(negatives)]
    signs = np.repeat([1.0, -1.0], counts)
    costs = np.repeat(_COST * _NEGATIVES / np.maximum(counts, 1), counts)

    def loss(line: Reals) -> tuple[float, Reals]:
        weights = line[:-1]
        shortfall = np.maximum(1 - signs * (rows @ weights.astype(np.float32) + line[-1]), 0)
        pull = (-2 * costs * shortfall * signs).astype(np.float32)
        return float(weights @ weights / 2 + costs @ shortfall**2), np.append(weights + pull @ rows, pull.sum())

    guess = np.append(start.weights, 0.0)
    line = minimize(loss, guess, jac=True, method="L-BFGS-B", options={"maxiter": 60, "ftol": 1e-4}).x
    bias = line[-1] - centre @ line[:-1] + _LENIENCE
    return Template(line[:-1].reshape(start.weights.shape).astype(np.float32), float(bias))
