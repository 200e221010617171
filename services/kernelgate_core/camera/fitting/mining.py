"""Choosing the crops that a detector learns from: its objects, and the places that it mistakes for them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from kernelgate_core.arrays import Bytes, Floats, Ints
from kernelgate_core.camera.appearance import Appearance
from kernelgate_core.camera.fitting.scenes import Scene
from kernelgate_core.camera.patches import mirror
from kernelgate_core.camera.scanner import Scanner
from kernelgate_core.camera.suppression import leaders
from kernelgate_core.run import Run
from kernelgate_core.svm.fitting.folds import sample_rows
from kernelgate_core.svm.fitting.train import Examples

# By its intersection over union with an object, a box below the first is background, and above the second the object.
MISFRAMED, WELL_FRAMED = 0.4, 0.65

_OBJECTS = 1000
_HARD_NEGATIVES, _RANDOM_NEGATIVES = 2000, 300
_NEAR_TWINS = 0.6  # intersection over union

Result = TypeVar("Result")


def each_scene(work: Callable[[Scene], Result], scenes: Sequence[Scene], run: Run) -> list[Result]:
    with ThreadPoolExecutor(run.workers) as pool:
        return list(pool.map(work, scenes))


def object_crops(scenes: Sequence[Scene], limit: int, seed: int) -> tuple[list[Bytes], Ints, Ints]:
    """The crops, labels and scene numbers of at most `limit` objects, with rare classes kept whole."""
    crops = [crop for scene in scenes for crop in scene.crops(scene.boxes)]
    labels = np.concatenate([scene.labels for scene in scenes])
    homes = np.repeat(np.arange(len(scenes)), [len(scene.labels) for scene in scenes])
    used = sample_rows(labels, limit, seed)
    return [crops[i] for i in used], labels[used], homes[used]


def hardest(found: Sequence[tuple[Floats, Floats]], limit: int) -> list[Floats]:
    """Of each scene's boxes and falling margins, the boxes that are among the `limit` best of all, less near twins."""
    distinct = [leaders(boxes, _NEAR_TWINS, 1.0, limit) == np.arange(len(boxes)) for boxes, _ in found]
    margins = np.concatenate([margins[kept] for (_, margins), kept in zip(found, distinct, strict=True)])
    chosen = np.zeros(len(margins), bool)
    chosen[np.argsort(-margins, kind="stable")[:limit]] = True
    by_scene = np.split(chosen, np.cumsum([kept.sum() for kept in distinct])[:-1])
    return [boxes[kept][best] for (boxes, _), kept, best in zip(found, distinct, by_scene, strict=True)]


def second_stage_examples(
    scanner: Scanner, appearance: Appearance, scenes: Sequence[Scene], classes: tuple[str, ...], run: Run
) -> Examples:
    """Objects as labelled and as the scanner frames them, against its false proposals and a few random boxes."""
    rng = np.random.default_rng(run.options.seed)
    crops, labels, homes = object_crops(scenes, _OBJECTS, run.options.seed)
    taught = list(zip(map(mirror, crops), labels.tolist(), homes.tolist(), strict=True))

    framed, false = [], []
    proposals = each_scene(lambda scene: scanner.propose(scene.grey), scenes, run)
    for home, (scene, (boxes, margins)) in enumerate(zip(scenes, proposals, strict=True)):
        overlap, nearest = scene.nearest(boxes)
        good = overlap > WELL_FRAMED
        framed += [(crop, label, home) for crop, label in zip(scene.crops(boxes[good]), nearest[good], strict=True)]
        false.append((boxes[overlap < MISFRAMED], margins[overlap < MISFRAMED]))
    if framed:
        taught += [framed[i] for i in sample_rows(np.array([f[1] for f in framed]), _OBJECTS, run.options.seed)]

    for home, (scene, boxes) in enumerate(zip(scenes, hardest(false, _HARD_NEGATIVES), strict=True)):
        drawn = scene.random_boxes(rng.choice(scanner.smallest), -(-_RANDOM_NEGATIVES // len(scenes)), rng)
        boxes = np.vstack([boxes, drawn[scene.nearest(drawn)[0] < MISFRAMED]])
        taught += [(crop, 0, home) for crop in scene.crops(boxes)]

    folds, homes = np.array([scene.fold for scene in scenes]), np.array([home for _, _, home in taught])
    groups = folds[homes] if len(np.unique(folds)) >= 3 else homes
    rows = appearance.describe([crop for crop, _, _ in taught])
    return Examples(rows, np.array([label for _, label, _ in taught]), classes, groups)
