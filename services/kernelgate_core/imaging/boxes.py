"""Upright rectangles, in pixels from the top left corner."""

from typing import NamedTuple

import numpy as np

from kernelgate_core.arrays import Reals


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def areas(boxes: Reals) -> Reals:
    return boxes[:, 2] * boxes[:, 3]


def intersections(boxes: Reals, others: Reals) -> Reals:
    """The area that each box shares with each other one, (boxes, 4) and (others, 4) -> (boxes, others)."""
    first = np.maximum(boxes[:, None, :2], others[:, :2])
    last = np.minimum((boxes[:, :2] + boxes[:, 2:])[:, None], others[:, :2] + others[:, 2:])
    shared: Reals = (last - first).clip(0).prod(axis=2)
    return shared


def overlaps(boxes: Reals, others: Reals) -> Reals:
    """Intersection over union, (boxes, others)."""
    shared = intersections(boxes, others)
    return shared / np.maximum(areas(boxes)[:, None] + areas(others) - shared, 1e-9)
