"""Local binary patterns: which of a pixel's eight neighbours are brighter than it."""

import numpy as np
from numba import njit

from kernelgate_core.arrays import Bytes, Floats

LBP_BINS = 59  # one for each pattern with at most two changes around the ring, and one for the rest

_CODES = np.arange(256, dtype=np.uint8)
_UNIFORM = np.bitwise_count(_CODES ^ (_CODES << 1 | _CODES >> 7)) <= 2
_BIN_OF_CODE = np.where(_UNIFORM, np.cumsum(_UNIFORM) - 1, LBP_BINS - 1).astype(np.uint8)
_RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))


@njit(cache=True, nogil=True)
def lbp_histograms(grey: Bytes, cells: int, threshold: int) -> Floats:
    """The share of each pattern in each cell of a square grid, (cells * cells, LBP_BINS).

    A neighbour counts when it is more than `threshold` brighter, which keeps noise out of flat areas.
    """
    height, width = grey.shape[0] - 2, grey.shape[1] - 2
    counts = np.zeros((cells * cells, LBP_BINS), np.float32)
    codes = np.empty(max(width, 0), np.uint8)
    columns = np.arange(width) * cells // max(width, 1)
    for y in range(height):
        codes[:] = 0
        centres = grey[y + 1, 1:]
        for bit, (dy, dx) in enumerate(_RING):
            neighbours = grey[y + 1 + dy, 1 + dx :]
            for x in range(width):
                codes[x] |= (neighbours[x] > centres[x] + threshold) << bit
        first = y * cells // height * cells
        for x in range(width):
            counts[first + columns[x], _BIN_OF_CODE[codes[x]]] += 1
    for cell in counts:
        cell /= max(cell.sum(), 1)
    return counts
