"""The colour and texture of a patch, as histograms."""

import cv2
import numpy as np
from numba import njit

from kernelgate_core.arrays import Bytes, Floats
from kernelgate_core.imaging.lbp import LBP_BINS, lbp_histograms


def _bins(*edges: int) -> Bytes:
    """The bin of each byte value."""
    return np.digitize(np.arange(256), edges).astype(np.uint8)


_HUE = _bins(3, 7, 11, 15, 20, 25, 31, 45, 85, 135, 165, 175) % 12  # in units of 2°, finest from red to yellow
_VALUE = _bins(80, 160, 230)
_RED = _bins(100, 160, 200, 230, 248)
_BLUE = _bins(40, 90, 160)
_EDGE = _bins(5, 12, 27, 55, 110)
_CHANNEL_EDGE = _bins(5, 14, 35, 80)

_COLOURS, _FLAME_COLOURS, _EDGED_COLOURS = 12 * 4 * 4, 6 * 8 * 4, 6 * 4 * 6
_CHANNEL_EDGES, _GRAINS = 5 * 5 * 5, 5 * 6 * 3
APPEARANCE_WEIGHTS = (0.8, 0.8, 0.8, 1.0, 1.0, 1.3, 1.0, 1.4, 1.2)  # texture is a surer cue than colour
APPEARANCE_BLOCKS = (_COLOURS, _FLAME_COLOURS, _EDGED_COLOURS, *[_CHANNEL_EDGES] * 2, *[_GRAINS] * 2, *[LBP_BINS] * 2)
_BLOCK_STARTS = np.cumsum((0, *APPEARANCE_BLOCKS[:-1]))


def appearance(patch: Bytes, inside: Bytes) -> Floats:
    """The square roots of the histograms in `APPEARANCE_BLOCKS`, for an RGB patch and the mask of its region."""
    grey = np.asarray(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY), np.uint8)
    half = np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    hsv = np.asarray(cv2.cvtColor(patch, cv2.COLOR_RGB2HSV), np.uint8)
    near = np.asarray(cv2.dilate(inside, np.ones((5, 5), np.uint8)), np.uint8)
    histograms = (
        *_count_colours(patch, hsv, _slopes(grey), inside, near),
        *_count_channel_edges(_slopes(patch), near),
        *_count_grains(*_structure_tensor(grey), near),
        lbp_histograms(grey, 1, 4)[0],
        lbp_histograms(half, 1, 6)[0],
    )
    counts = np.concatenate(histograms)
    totals = np.maximum(np.add.reduceat(counts, _BLOCK_STARTS), 1).repeat(APPEARANCE_BLOCKS)
    return np.asarray(np.sqrt(counts / totals))


def _slopes(image: Bytes) -> Bytes:
    wide = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    return np.asarray(
        cv2.add(cv2.absdiff(wide[1:-1, 2:], wide[1:-1, :-2]), cv2.absdiff(wide[2:, 1:-1], wide[:-2, 1:-1]))
    )


@njit(cache=True, nogil=True)
def _count_colours(rgb: Bytes, hsv: Bytes, slopes: Bytes, inside: Bytes, near: Bytes) -> tuple[Floats, Floats, Floats]:
    """The colours of the patch, those of the region, and those near it by the strength of their edge."""
    colours = np.zeros(_COLOURS, np.float32)
    flame = np.zeros(_FLAME_COLOURS, np.float32)
    edged = np.zeros(_EDGED_COLOURS, np.float32)
    for y in range(near.shape[0]):
        for x in range(near.shape[1]):
            colours[(_HUE[hsv[y, x, 0]] * 4 + (hsv[y, x, 1] >> 6)) * 4 + _VALUE[hsv[y, x, 2]]] += 1
            if near[y, x]:
                red, green = _RED[rgb[y, x, 0]], rgb[y, x, 1]
                flame[(red * 8 + (green >> 5)) * 4 + _BLUE[rgb[y, x, 2]]] += inside[y, x]
                edged[(red * 4 + (green >> 6)) * 6 + _EDGE[slopes[y, x]]] += 1
    return colours, flame, edged


@njit(cache=True, nogil=True)
def _count_channel_edges(slopes: Bytes, near: Bytes) -> tuple[Floats, Floats]:
    """The three channels' edge strengths together, in the patch and near the region.

    They tell light from paint: across a flame, red stays at its ceiling while green changes.
    """
    counts = np.zeros((2, _CHANNEL_EDGES), np.float32)
    for y in range(near.shape[0]):
        for x in range(near.shape[1]):
            red_and_green = _CHANNEL_EDGE[slopes[y, x, 0]] * 5 + _CHANNEL_EDGE[slopes[y, x, 1]]
            counts[near[y, x], red_and_green * 5 + _CHANNEL_EDGE[slopes[y, x, 2]]] += 1
    return counts[0] + counts[1], counts[1]


def _structure_tensor(grey: Bytes) -> tuple[Floats, Floats, Floats]:
    """Local means of the products of the gradients, in grey levels a pixel: xx, yy and xy."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (np.asarray(cv2.blur(a * b, (7, 7)), np.float32) for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    return xx, yy, xy


@njit(cache=True, nogil=True)
def _count_grains(xx: Floats, yy: Floats, xy: Floats, near: Bytes) -> tuple[Floats, Floats]:
    """How straight, how upright and how strong the grain is, in the patch and near the region.

    Buildings and horizons are straight; flames curl.
    """
    counts = np.zeros((2, _GRAINS), np.float32)
    for y in range(0, xx.shape[0], 2):
        for x in range(0, xx.shape[1], 2):
            energy, lean = xx[y, x] + yy[y, x], xx[y, x] - yy[y, x]
            order = np.sqrt(lean**2 + 4 * xy[y, x] ** 2)
            coherence, cosine = order / (energy + 2e-3), lean / (order + 1e-9)  # of twice the gradient's angle
            straight = (coherence > 0.3) + (coherence > 0.55) + (coherence > 0.75) + (coherence > 0.9)
            upright = (cosine > -0.97) + (cosine > -0.7) + (cosine > 0) + (cosine > 0.7) + (cosine > 0.97)
            counts[near[y, x], (straight * 6 + upright) * 3 + (energy > 9) + (energy > 144)] += 1
    return counts[0] + counts[1], counts[1]
