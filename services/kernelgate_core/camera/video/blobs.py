"""From changed pixels to blobs, and from blobs to one box an object."""

import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from kernelgate_core.arrays import Flags, Floats
from kernelgate_core.camera.video import masks
from kernelgate_core.imaging.boxes import areas, intersections

LEAST_AREA = 12  # pixels
MOST_OBJECTS = 100  # in a frame; the largest are kept
_HALO = 0.25  # blur and compression spread this share of a strong change to the pixels around it
_SURE_CHANGE = 2.0
_LEAST_NOTCH = 4.0  # pixels
_NECK = 1.2  # the widest neck, over the depth of the two notches that form it
_LEAST_PART, _LEAST_PART_SHARE = 100, 0.12  # pixels, and a share of the blob: not a head or a mirror
_MOST_NOTCHES = 6
_CRUMB_SHARE, _CRUMB_REACH = 0.15, 0.25  # of the larger object's area, and of its width and height


def changed_blobs(change: Floats, watched: Flags) -> list[masks.Outline]:
    """Patches where `change` is above 1, and somewhere well above."""
    halo = _HALO * cv2.dilate(change, np.ones((7, 7), np.uint8))
    smooth = cv2.GaussianBlur(np.minimum(change / np.maximum(halo, 1), 2.5), (3, 3), 0)
    mask = masks.closed(masks.despeckled(((smooth > 1) & watched).view(np.uint8)), 2)
    return [blob for blob in masks.outlines(mask, LEAST_AREA) if smooth[_around(blob)].max() > _SURE_CHANGE]


def object_boxes(blobs: Sequence[masks.Outline]) -> Floats:
    """A box for each object, (objects, 4). A crumb beside a far larger object is its reflection, wheel or mirror."""
    boxes = np.array([cv2.boundingRect(part) for blob in blobs for part in _parts(blob)], np.float32).reshape(-1, 4)
    boxes = boxes[np.argsort(-areas(boxes), kind="stable")[:MOST_OBJECTS]]
    reach = _CRUMB_REACH * boxes[:, 2:]
    beside = intersections(boxes, np.hstack([boxes[:, :2] - reach, boxes[:, 2:] + 2 * reach])) > 0
    crumbs = (beside & (areas(boxes)[:, None] < _CRUMB_SHARE * areas(boxes))).any(axis=1)
    kept: Floats = boxes[~crumbs]
    return kept


def _parts(blob: masks.Outline) -> list[masks.Outline]:
    """A blob cut at its necks: two objects that touch leave a deep notch on either side of the contact."""
    area = cv2.contourArea(blob)
    if area < 2 * _LEAST_PART:
        return [blob]
    points = blob[:, 0]
    cuts = [
        (math.dist(points[first], points[second]) / (2 * min(depth, other_depth)), *sorted((first, second)))
        for (depth, first), (other_depth, second) in itertools.combinations(_notches(blob), 2)
    ]
    for width, first, second in sorted(cuts):
        if width > _NECK:
            break
        one, other = blob[first : second + 1], np.concatenate([blob[second:], blob[: first + 1]])
        if min(cv2.contourArea(one), cv2.contourArea(other)) >= max(_LEAST_PART, _LEAST_PART_SHARE * area):
            return _parts(one) + _parts(other)
    return [blob]


def _notches(blob: masks.Outline) -> list[tuple[float, int]]:
    """The depth and the index of the innermost point under each side of the convex hull, deepest first."""
    # The hull of an outline that touches itself comes out of order, which convexityDefects refuses.
    defects = cv2.convexityDefects(blob, np.sort(cv2.convexHull(blob, returnPoints=False), axis=0))
    if defects is None:
        return []
    notches = [(depth / 256, int(index)) for _, _, index, depth in defects.reshape(-1, 4).tolist()]  # 8 fractional bits
    return sorted((notch for notch in notches if notch[0] >= _LEAST_NOTCH), reverse=True)[:_MOST_NOTCHES]


def _around(blob: masks.Outline) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(blob)
    return np.s_[top : top + height, left : left + width]
