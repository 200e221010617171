"""Sequential minimal optimization, for the hundreds of fits of a search.

The method is libsvm's (Fan, Chen and Lin, 2005), without shrinking. Here all folds read one float32 kernel
matrix in place and every loop compiles to vector instructions, which makes a small fit several times faster.
"""

import numpy as np
from numba import njit

from kernelgate_core.arrays import Doubles, Ints, Reals

_TOLERANCE = 1e-3  # libsvm's
_FLATTEST = 1e-12  # stands for the curvature between equal rows, or of a kernel that is not positive definite
_INDEX_MASK = (1 << 20) - 1
_MAGNITUDE_MASK = (1 << 63) - 1
_NONE = -(1 << 63)


@njit(cache=True, nogil=True)
def solve_fits(gram: Reals, rows: Ints, bounds: Doubles, iterations: int) -> tuple[Doubles, Doubles]:
    """Weights (fits, rows) and intercepts. Each weight lies between 0 and its bound, whose sign is its side."""
    if len(rows) < len(gram):
        whole, gram = gram, np.empty((len(rows), len(rows)), gram.dtype)
        for i in range(len(rows)):
            for j in range(len(rows)):
                gram[i, j] = whole[rows[i], rows[j]]
    weights, intercepts = np.zeros(bounds.shape), np.empty(len(bounds))
    for fit in range(len(bounds)):
        intercepts[fit] = _descend(gram, bounds[fit], weights[fit], iterations)
    return weights, intercepts


@njit(cache=True, nogil=True)
def weighted_rows(gram: Reals, rows: Ints, weights: Doubles) -> Doubles:
    """`weights @ gram[rows]` in double precision, with no copy and no work for a weight of 0."""
    sums = np.zeros((len(weights), gram.shape[1]))
    for i in range(len(rows)):
        for fit in range(len(weights)):
            weight, row, total = weights[fit, i], gram[rows[i]], sums[fit]
            if weight != 0:
                for k in range(len(row)):
                    total[k] += weight * row[k]
    return sums


@njit(cache=True, nogil=True, error_model="numpy")
def _descend(gram: Reals, bounds: Doubles, weights: Doubles, iterations: int) -> float:
    """Move weight between two rows at a time, in place, until no pair gains. Gives the intercept."""
    count = len(bounds)
    low, high, diagonal, errors = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for k in range(count):
        low[k], high[k], diagonal[k], errors[k] = min(bounds[k], 0), max(bounds[k], 0), gram[k, k], np.sign(bounds[k])
    i, j, step, top, bottom = 0, 0, 0.0, 0.0, 0.0
    for _ in range(iterations):
        riser, faller, row_i, row_j = _NONE, _NONE, gram[i], gram[j]
        for k in range(count):
            error = errors[k] = errors[k] - step * (np.float64(row_i[k]) - row_j[k])
            riser = max(riser, _ranked(error, k, weights[k] < high[k]))
            faller = max(faller, _ranked(-error, k, weights[k] > low[k]))
        i = riser & _INDEX_MASK
        top, bottom = errors[i], errors[faller & _INDEX_MASK]
        if riser == _NONE or faller == _NONE or not top - bottom > _TOLERANCE:
            break

        best, row_i, own = _NONE, gram[i], diagonal[i]
        for k in range(count):
            gap = top - errors[k]
            gain = gap * abs(gap) / max(own + diagonal[k] - 2 * row_i[k], _FLATTEST)
            best = max(best, _ranked(gain, k, weights[k] > low[k]))
        j = best & _INDEX_MASK
        room_i, room_j = high[i] - weights[i], weights[j] - low[j]
        step = min((top - errors[j]) / max(own + diagonal[j] - 2 * row_i[j], _FLATTEST), room_i, room_j)
        weights[i] = high[i] if step == room_i else weights[i] + step
        weights[j] = low[j] if step == room_j else weights[j] - step
    return (top + bottom) / 2


@njit(cache=True, nogil=True)
def _ranked(value: float, index: int, eligible: bool) -> int:
    """An integer that sorts as the value does and ends in the index, since an argmax does not vectorize."""
    bits = int(np.float64(value).view(np.int64))
    return (bits ^ (bits >> 63 & _MAGNITUDE_MASK)) & ~_INDEX_MASK | index if eligible else _NONE
