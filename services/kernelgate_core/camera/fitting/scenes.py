"""Images with boxes: what a detector learns from and is measured on, whichever layout the data came in."""

from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Bytes, Doubles, Floats, Ints
from kernelgate_core.imaging.boxes import overlaps


@dataclass(frozen=True)
class Scene:
    grey: Bytes
    boxes: Floats  # (objects, 4)
    labels: Ints  # (objects,), indices into the classes, of which 0 is the background
    fold: int
    source: str  # the file, or what the scene was made of
    object_sources: tuple[str, ...] = ()  # each object's own file, if it had one

    def nearest(self, boxes: Floats) -> tuple[Doubles, Ints]:
        """For each box, its greatest intersection over union with an object, and that object's label."""
        shared = np.column_stack([np.zeros(len(boxes)), overlaps(boxes, self.boxes)])
        return shared.max(axis=1), np.append(0, self.labels)[shared.argmax(axis=1)]


@dataclass(frozen=True)
class Scenes:
    classes: tuple[str, ...]  # the background first
    scenes: tuple[Scene, ...]
    kind: str  # what a report calls them
    context: float  # how much around an object is real and worth learning from, as for `Scanner`
    notes: tuple[str, ...] = ()
