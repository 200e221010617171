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
_EDGE = _bins(5, 12, 27, 55, 110)
_CHANNEL_EDGE = _bins(5, 14, 35, 80)

_COLOURS, _EDGED_COLOURS, _CHANNEL_EDGES, _GRAINS = 12 * 4 * 4, 6 * 4 * 6, 5 * 5 * 5, 5 * 6 * 3
APPEARANCE_BLOCKS = (_COLOURS, _EDGED_COLOURS, _CHANNEL_EDGES, _GRAINS, LBP_BINS, LBP_BINS)


def appearance(patch: Bytes, inside: Bytes) -> Floats:
    """The square roots of the histograms in `APPEARANCE_BLOCKS`, for an RGB patch and the mask of its region."""
    grey = np.asarray(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY))
    half = np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    hsv = np.asarray(cv2.cvtColor(patch, cv2.COLOR_RGB2HSV))
    near = np.asarray(cv2.dilate(inside, np.ones((5, 5), np.uint8)))
    histograms = (
        *_count_colours(patch, hsv, grey, near),
        _count_grains(*_structure_tensor(grey)),
        lbp_histograms(grey, 1, 4)[0],
        lbp_histograms(half, 1, 6)[0],
    )
    return np.sqrt(np.concatenate([counts / max(counts.sum(), 1) for counts in histograms], dtype=np.float32))


@njit(cache=True, nogil=True, inline="always")
def _slope(plane: Bytes, y: int, x: int) -> int:
    across = np.int32(plane[y, x + 1]) - np.int32(plane[y, x - 1])
    down = np.int32(plane[y + 1, x]) - np.int32(plane[y - 1, x])
    return min(int(abs(across) + abs(down)), 255)


@njit(cache=True, nogil=True)
def _count_colours(rgb: Bytes, hsv: Bytes, grey: Bytes, near: Bytes) -> tuple[Floats, Floats, Floats]:
    """Colours; colours by edge strength near the region; and the three channels' edge strengths together.

    The last tells light from paint: across a flame red stays at its ceiling while green changes.
    """
    colours = np.zeros(_COLOURS, np.float32)
    edged = np.zeros(_EDGED_COLOURS, np.float32)
    channels = np.zeros(_CHANNEL_EDGES, np.float32)
    red, green, blue = rgb[:, :, 0], rgb[:, :, 1], rgb[:, :, 2]
    for y in range(1, grey.shape[0] - 1):
        for x in range(1, grey.shape[1] - 1):
            colours[(_HUE[hsv[y, x, 0]] * 4 + (hsv[y, x, 1] >> 6)) * 4 + _VALUE[hsv[y, x, 2]]] += 1
            red_and_green = _CHANNEL_EDGE[_slope(red, y, x)] * 5 + _CHANNEL_EDGE[_slope(green, y, x)]
            channels[red_and_green * 5 + _CHANNEL_EDGE[_slope(blue, y, x)]] += 1
            if near[y, x]:
                edged[(_RED[red[y, x]] * 4 + (green[y, x] >> 6)) * 6 + _EDGE[_slope(grey, y, x)]] += 1
    return colours, edged, channels


def _structure_tensor(grey: Bytes) -> list[Floats]:
    """Local means of the products of the gradients, in grey levels a pixel: xx, yy and xy."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    return [np.asarray(cv2.blur(product, (7, 7))) for product in (dx * dx, dy * dy, dx * dy)]


@njit(cache=True, nogil=True)
def _count_grains(xx: Floats, yy: Floats, xy: Floats) -> Floats:
    """How straight, how upright and how strong the grain is. Buildings and horizons are straight; flames curl."""
    counts = np.zeros(_GRAINS, np.float32)
    for y in range(0, xx.shape[0], 2):
        for x in range(0, xx.shape[1], 2):
            energy, lean = xx[y, x] + yy[y, x], xx[y, x] - yy[y, x]
            order = np.sqrt(lean**2 + 4 * xy[y, x] ** 2)
            coherence, cosine = order / (energy + 2e-3), lean / (order + 1e-9)  # of twice the gradient's angle
            straight = (coherence > 0.3) + (coherence > 0.55) + (coherence > 0.75) + (coherence > 0.9)
            upright = (cosine > -0.97) + (cosine > -0.7) + (cosine > 0) + (cosine > 0.7) + (cosine > 0.97)
            counts[(straight * 6 + upright) * 3 + (energy > 9) + (energy > 144)] += 1
    return counts
