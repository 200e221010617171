"""Choosing the crops that a detector learns from: its objects, and the places that it mistakes for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernelgate_core.arrays import Bytes, Floats
from kernelgate_core.camera.fitting.scenes import Scene
from kernelgate_core.camera.scanner import Scanner
from kernelgate_core.camera.suppression import distinct
from kernelgate_core.imaging.transforms import mirror
from kernelgate_core.run import Run
from kernelgate_core.svm.fitting.folds import sample_rows

# By its intersection over union with an object, a box below the first is background, and above the second the object.
_MISFRAMED, _WELL_FRAMED = 0.4, 0.65
_NEAR_TWINS = 0.6  # intersection over union
_OBJECTS, _HARD_NEGATIVES, _RANDOM_NEGATIVES = 1000, 2000, 300  # for the second stage


class Lesson(NamedTuple):
    crop: Bytes
    label: int
    scene: int  # an index into the scenes that it was taken from


def objects(scanner: Scanner, scenes: Sequence[Scene], limit: int, seed: int) -> list[Lesson]:
    """At most `limit` of the labelled objects."""
    return _sample(_lessons(scanner, scenes, [scene.boxes for scene in scenes]), limit, seed)


def random_negatives(
    scanner: Scanner, scenes: Sequence[Scene], smallest: Floats, count: int, seed: int
) -> list[Lesson]:
    """About `count` boxes from anywhere but on an object, of one to three times one of the sizes in `smallest`."""
    rng, each, drawn = np.random.default_rng(seed), -(-count // len(scenes)), []
    for scene in scenes:
        sizes = rng.choice(smallest, each) * 3 ** rng.random((each, 1))
        boxes = np.hstack([rng.random((each, 2)) * (scene.grey.shape[::-1] - sizes), sizes]).astype(np.float32)
        drawn.append(boxes[scene.nearest(boxes)[0] < _MISFRAMED])
    return _lessons(scanner, scenes, drawn)


def hard_negatives(
    scanner: Scanner, scenes: Sequence[Scene], found: Sequence[tuple[Floats, Floats]], limit: int
) -> list[Lesson]:
    """Of each scene's boxes and falling margins, the `limit` best of all that frame no object, less near twins."""
    false = []
    for scene, (boxes, margins) in zip(scenes, found, strict=True):
        kept = np.flatnonzero(scene.nearest(boxes)[0] < _MISFRAMED)[: 4 * limit]
        kept = kept[distinct(boxes[kept], _NEAR_TWINS)]
        false.append((boxes[kept], margins[kept]))
    margins = np.concatenate([margins for _, margins in false])
    chosen = np.isin(np.arange(len(margins)), np.argsort(-margins, kind="stable")[:limit])
    by_scene = np.split(chosen, np.cumsum([len(boxes) for boxes, _ in false])[:-1])
    return _lessons(scanner, scenes, [boxes[best] for (boxes, _), best in zip(false, by_scene, strict=True)])


def second_stage_lessons(scanner: Scanner, scenes: Sequence[Scene], run: Run) -> list[Lesson]:
    """Objects mirrored, and as the scanner frames them, against its false proposals and a few random boxes."""
    seed, proposals = run.options.seed, run.each(lambda scene: scanner.propose(scene.grey), scenes)
    framed = [
        boxes[scene.nearest(boxes)[0] > _WELL_FRAMED] for scene, (boxes, _) in zip(scenes, proposals, strict=True)
    ]
    return [
        *(lesson._replace(crop=mirror(lesson.crop)) for lesson in objects(scanner, scenes, _OBJECTS, seed)),
        *_sample(_lessons(scanner, scenes, framed), _OBJECTS, seed),
        *hard_negatives(scanner, scenes, proposals, _HARD_NEGATIVES),
        *random_negatives(scanner, scenes, scanner.smallest, _RANDOM_NEGATIVES, seed),
    ]


def _lessons(scanner: Scanner, scenes: Sequence[Scene], boxes: Sequence[Floats]) -> list[Lesson]:
    """Each scene's boxes, labelled as the object that they frame well, or else as background."""
    lessons = []
    for number, (scene, of_scene) in enumerate(zip(scenes, boxes, strict=True)):
        overlap, nearest = scene.nearest(of_scene)
        crops, labels = scanner.crops(scene.grey, of_scene), np.where(overlap > _WELL_FRAMED, nearest, 0).tolist()
        lessons += [Lesson(crop, label, number) for crop, label in zip(crops, labels, strict=True)]
    return lessons


def _sample(lessons: Sequence[Lesson], limit: int, seed: int) -> list[Lesson]:
    """Rare classes stay whole."""
    return [lessons[i] for i in sample_rows(np.array([lesson.label for lesson in lessons]), limit, seed)]
