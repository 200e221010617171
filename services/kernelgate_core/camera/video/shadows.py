"""Cast shadows among the pixels that differ from the background.

A shadow is a wide patch that is darker than the ground, keeps its colour but for the sky's blue, and adds no edge to
it. Windows and dark paint look the same, so whatever lies between an object's own colours and edges is spared.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numba import njit

from kernelgate_core.arrays import Bytes
from kernelgate_core.camera.video import masks

_DARKEST, _LIGHTEST = 0.05, 1.05  # as a share of the ground's brightness
_TINT_LEVELS, _TINT_SHARE, _SKY_SHARE = 6.0, 0.05, 0.3  # allowed in grey levels, and as shares of the brightness
_EDGE_LEVELS, _EDGE_SHARE = 8.0, 0.08
_LEAST_PATCH, _LEAST_BODY = 50, 10  # pixels
_PENUMBRA = 4
_MOST_OUTLINE = 0.85
_SHARP_LEVELS = 20.0


def cast_shadows(frame: Bytes, background: Bytes, blobs: Sequence[masks.Outline]) -> Bytes:
    changed = masks.filled(blobs, frame.shape)
    unlike, edged = _signs_of_objects(frame, background, changed)
    flat = masks.larger(masks.opened(changed & ~(unlike | edged), 2), _LEAST_PATCH)
    if not flat.any():
        return flat
    penumbra = masks.grown(flat, _PENUMBRA) & ~masks.shrunk(changed, _PENUMBRA)
    solid = masks.closed(masks.despeckled((unlike | (edged & ~penumbra)) & masks.shrunk(changed, 1)), 3)
    bodies = masks.filled([cv2.convexHull(outline) for outline in masks.outlines(solid, _LEAST_BODY)], frame.shape)
    flat = masks.larger(masks.opened(flat & ~bodies, 1), _LEAST_PATCH)
    shadows = masks.grown(flat, _PENUMBRA + 2) & changed & ~bodies
    shadows |= _tips(changed & ~shadows, masks.grown(shadows, 1), bodies & unlike)
    dark_objects = [blob for blob in blobs if _nothing_casts(blob, shadows, frame, background)]
    return shadows & ~masks.filled(dark_objects, frame.shape)


def _tips(rest: Bytes, near_shadows: Bytes, solid: Bytes) -> Bytes:
    """The ends of shadows that were too narrow to be flat: what adjoins one and shows no colour of its own."""
    count, numbered = cv2.connectedComponents(rest)
    labels = np.asarray(numbered, np.int32)
    adjoining, coloured = (
        np.bincount(labels[(m & rest).view(np.bool_)], minlength=count) for m in (near_shadows, solid)
    )
    return np.take(((adjoining > 0) & (coloured == 0)).view(np.uint8), labels)


def _nothing_casts(blob: masks.Outline, shadows: Bytes, frame: Bytes, background: Bytes) -> bool:
    """Whether a blob is shadow all round, although it is too sharp for a cloud's and lies wholly in view."""
    x, y = blob[:, 0].T
    return bool(
        shadows[y, x].mean() > _MOST_OUTLINE
        and min(x.min(), y.min(), frame.shape[1] - 1 - x.max(), frame.shape[0] - 1 - y.max()) > 0
        and masks.contrast(frame, blob) > masks.contrast(background, blob) + _SHARP_LEVELS
    )


@njit(cache=True, nogil=True, fastmath=True)
def _signs_of_objects(frame: Bytes, background: Bytes, changed: Bytes) -> tuple[Bytes, Bytes]:
    """The changed pixels whose colour no shadow gives, and those on an edge that the ground lacks."""
    unlike, edged = np.zeros_like(changed), np.zeros_like(changed)
    for y in range(1, changed.shape[0] - 1):
        for x in range(1, changed.shape[1] - 1):
            if not changed[y, x]:
                continue
            green = frame[y, x, 1] + 4.0  # the offset keeps the ratios of near-black pixels steady
            light = green / (background[y, x, 1] + 4.0)
            redder = frame[y, x, 0] + 4.0 - light * (background[y, x, 0] + 4.0)
            bluer = frame[y, x, 2] + 4.0 - light * (background[y, x, 2] + 4.0)
            slack, sky = _TINT_LEVELS + _TINT_SHARE * green, _SKY_SHARE * green * max(1 - light, 0)
            tinted = not (-slack - sky < redder < slack and -slack < bluer < slack + sky)
            unlike[y, x] = tinted or not _DARKEST < light < _LIGHTEST
            explained = _EDGE_LEVELS + _EDGE_SHARE * green + 1.5 * light * _slope(background, y, x)
            edged[y, x] = _slope(frame, y, x) > explained
    return unlike, edged


@njit(cache=True, nogil=True, inline="always")
def _slope(image: Bytes, y: int, x: int) -> float:
    across: float = float(image[y, x + 1, 1]) - image[y, x - 1, 1]
    down: float = float(image[y + 1, x, 1]) - image[y - 1, x, 1]
    return abs(across) + abs(down)
