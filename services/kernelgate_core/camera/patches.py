"""Cutting boxes out of an image."""

import numpy as np

from kernelgate_core.arrays import Bytes, Floats, Reals


def whole(image: Bytes) -> Floats:
    """The one box that covers an image, (1, 4)."""
    return np.array([[0, 0, image.shape[1], image.shape[0]]], np.float32)


def cut(image: Bytes, box: Reals) -> Bytes:
    """The pixels of a box, at least one. Where it leaves the image, the edge is repeated."""
    x, y, width, height = box.tolist()
    left, top = round(x), round(y)
    right, bottom = max(round(x + width), left + 1), max(round(y + height), top + 1)
    if left >= 0 and top >= 0 and right <= image.shape[1] and bottom <= image.shape[0]:
        return image[top:bottom, left:right]
    rows = np.arange(top, bottom).clip(0, image.shape[0] - 1)
    columns = np.arange(left, right).clip(0, image.shape[1] - 1)
    inside = image[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return np.asarray(inside.take(rows - rows[0], axis=0).take(columns - columns[0], axis=1))


def grown(boxes: Floats, factor: float) -> Floats:
    """Boxes with the same centres and `factor` times the sides."""
    return np.hstack([boxes[:, :2] + boxes[:, 2:] * (1 - factor) / 2, boxes[:, 2:] * factor])
