"""Magnitudes of the uniform discrete curvelet transform, on a grid, for an image of any size."""

from functools import lru_cache

import numpy as np
from curvelets.numpy import UDCT

from kernelgate_core.arrays import Floats

WEDGES = (3, 3, 6, 6)  # for each of two directions, from the coarsest scale to the finest

_MARGIN = 32  # mirrored pixels on each side, since the transform wraps around
# The transform is wrong, silently, unless its decimation divides each side. A long step also keeps plans few.
_SIDE_STEP = 64


@lru_cache(maxsize=16)
def plan(height: int, width: int) -> UDCT:
    return UDCT((height, width), angular_wedges_config=np.array([WEDGES, WEDGES]).T)


def pad(image: Floats) -> Floats:
    """The image, mirrored out to a size that the transform is right for."""
    margins = [(_MARGIN, _MARGIN + -(side + 2 * _MARGIN) % _SIDE_STEP) for side in image.shape]
    return np.pad(image, margins, mode="symmetric")


def curvelet_magnitudes(image: Floats, stride: int) -> Floats:
    """(bands, rows, columns): each band's mean magnitude around each cell of `stride` pixels a side."""
    padded = pad(image)
    bands = []
    for scale in plan(*padded.shape).forward(padded)[1:]:
        for wedges in scale:
            magnitudes = np.abs(np.stack(wedges))
            down, across = (
                _resampling(length, length // count, side, stride)
                for length, count, side in zip(padded.shape, magnitudes.shape[1:], image.shape, strict=True)
            )
            bands.append(down @ magnitudes @ across.T)
    return np.concatenate(bands, dtype=np.float32)


@lru_cache(maxsize=64)
def _resampling(length: int, spacing: int, side: int, stride: int) -> Floats:
    """(cells, coefficients): tent weights from coefficients `spacing` pixels apart to the centres of cells."""
    centres = _MARGIN + np.arange(0, side, stride) + (stride - 1) / 2
    weights = np.maximum(1 - abs(centres[:, None] - np.arange(0, length, spacing)) / max(spacing, stride), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
