"""Statistics of the grey-level co-occurrence matrix of every window, from a histogram that slides."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kernelgate_core.arrays import Bytes, Floats, Ints

STATISTICS = ("contrast", "dissimilarity", "homogeneity", "energy", "entropy", "correlation", "mean", "variance")
"""As scikit-image's `graycoprops` defines them, for a symmetric matrix."""

Offset = tuple[int, int]  # rows down, columns right
Cells = NDArray[np.uint16]  # for each pair of pixels, the cell that counts it, in the upper triangle of the matrix

_ONE = 1 << 32  # sums are kept in fixed point, so that sliding leaves no rounding error behind


def directions(distance: int) -> tuple[Offset, ...]:
    return (0, distance), (distance, distance), (distance, 0), (distance, -distance)


def quantize(brightness: Floats, levels: int) -> Bytes:
    """Equal steps between 0 and 1."""
    return (brightness * levels).clip(0, levels - 1).astype(np.uint8)


def glcm_statistics(grey: Bytes, levels: int, window: int, offsets: Sequence[Offset], stride: int = 1) -> Floats:
    """(offsets, statistics, rows, columns) for the window centred on each cell of `stride` pixels a side.

    The image is mirrored at its borders.
    """
    rows, columns = (-(-side // stride) for side in grey.shape)
    padded = np.pad(grey, ((window - stride) // 2, window), mode="symmetric").astype(np.uint16)
    padded = padded[: (rows - 1) * stride + window, : (columns - 1) * stride + window]
    height, width = padded.shape
    statistics = np.empty((len(offsets), len(STATISTICS), rows, columns), np.float32)
    for out, (down, right) in zip(statistics, offsets, strict=True):
        first = padded[: height - down, max(-right, 0) : width - max(right, 0)]
        second = padded[down:, max(right, 0) : width - max(-right, 0)]
        cells = np.minimum(first, second) * np.uint16(levels) + np.maximum(first, second)
        tall, wide = window - down, window - abs(right)
        _pair_moments(cells, _moment_terms(levels), tall, wide, stride, out)
        _cell_moments(np.ascontiguousarray(cells.T), *_count_terms(levels, tall * wide), tall, wide, stride, out)
    return statistics


@cache
def _moment_terms(levels: int) -> Ints:
    """(cells, 5): what a pair adds to the sums of the statistics that are linear in the matrix."""
    i, j = np.divmod(np.arange(levels**2), levels)
    return np.column_stack([(i - j) ** 2, abs(i - j), _ONE // (1 + (i - j) ** 2), i + j, i**2 + j**2])


@cache
def _count_terms(levels: int, pairs: int) -> tuple[Ints, Ints]:
    """Where each cell's count starts in a table, and the table: what one more pair adds to Σn² and Σn·log(n).

    A pair counts once in each of two cells, or twice in one on the diagonal, which has the table's second half.
    """
    n = np.arange(pairs + 1)
    halves = [
        np.column_stack([cells * count**2, np.rint(_ONE * cells * count * np.log(np.maximum(count, 1)))])
        for cells, count in ((2, n), (1, 2 * n))
    ]
    starts = np.eye(levels, dtype=np.int64).ravel() * pairs
    return starts, np.concatenate([np.diff(half, axis=0) for half in halves]).astype(np.int64)


@njit(cache=True, nogil=True)
def _pair_moments(cells: Cells, terms: Ints, tall: int, wide: int, stride: int, out: Floats) -> None:
    """All but energy and entropy, from sums down each column that slide down the image."""
    pairs, width = tall * wide, cells.shape[1]
    columns, running = np.zeros((width, 5), np.int64), np.zeros((width + 1, 5), np.int64)
    for y in range(cells.shape[0]):
        for x in range(width):
            for k in range(5):
                columns[x, k] += terms[cells[y, x], k]
        top = y + 1 - tall
        if top < 0:
            continue
        if top % stride == 0:
            row = top // stride
            for x in range(width):
                for k in range(5):
                    running[x + 1, k] = running[x, k] + columns[x, k]
            for column in range(out.shape[2]):
                left, right = column * stride, column * stride + wide
                contrast = (running[right, 0] - running[left, 0]) / pairs
                total, squares = running[right, 3] - running[left, 3], running[right, 4] - running[left, 4]
                variance = (2 * pairs * squares - total**2) / (2 * pairs) ** 2
                out[0, row, column] = contrast
                out[1, row, column] = (running[right, 1] - running[left, 1]) / pairs
                out[2, row, column] = (running[right, 2] - running[left, 2]) / (pairs * _ONE)
                out[5, row, column] = 1 - contrast / (2 * variance) if variance > 0 else 1
                out[6, row, column] = total / (2 * pairs)
                out[7, row, column] = variance
        for x in range(width):
            for k in range(5):
                columns[x, k] -= terms[cells[top, x], k]


@njit(cache=True, nogil=True)
def _cell_moments(by_column: Cells, starts: Ints, terms: Ints, tall: int, wide: int, stride: int, out: Floats) -> None:
    """Energy and entropy, from a matrix that gains and loses one column of pairs at each step to the right."""
    total = 2 * tall * wide
    log_total = np.log(total)
    for row in range(out.shape[1]):
        counts, squares, logs, top = starts.astype(np.uint32), 0, 0, row * stride
        for x in range(by_column.shape[0]):
            for cell in by_column[x, top : top + tall]:
                count = counts[cell]
                squares += terms[count, 0]
                logs += terms[count, 1]
                counts[cell] = count + 1
            left = x + 1 - wide
            if left < 0:
                continue
            if left % stride == 0:
                out[3, row, left // stride] = np.sqrt(squares) / total
                out[4, row, left // stride] = log_total - logs / (total * _ONE)
            for cell in by_column[left, top : top + tall]:
                counts[cell] -= 1
                squares -= terms[counts[cell], 0]
                logs -= terms[counts[cell], 1]
