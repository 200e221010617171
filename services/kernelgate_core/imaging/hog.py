"""Histograms of oriented gradients (Dalal and Triggs, 2005), for a crop or for a whole image at once.

Arrays hold a plane for each orientation, so that every inner loop runs along a row and is vectorized.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit

from kernelgate_core.arrays import Bytes, Floats

_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_CLIP = np.float32(0.2)  # the most that one value may hold of a block's unit length, under L2-Hys
_NOISE = 0.5  # a gradient, in grey levels a pixel, below which a block counts as flat
_ARCTAN = tuple(np.float32(c / np.pi) for c in (0.995354, -0.288679, 0.079331))  # odd powers; within 0.04°


@dataclass(frozen=True)
class Hog:
    """Blocks of 2×2 cells, one cell apart. A pixel votes for its two nearest bins in its four nearest cells."""

    cell: int = 8  # pixels
    bins: int = 9
    signed: bool = False  # whether dark-to-light differs from light-to-dark
    norm: Literal["l2-hys", "l2"] = "l2-hys"

    def __post_init__(self) -> None:
        if not (2 <= self.cell <= 64 and 2 <= self.bins <= 72):
            raise ValueError("a HOG has cells of 2 to 64 pixels, and 2 to 72 bins")

    @property
    def depth(self) -> int:
        """The values in one block."""
        return 4 * self.bins

    def shape(self, width: int, height: int) -> tuple[int, int, int]:
        """The shape of `blocks` for an image of this size."""
        return self.depth, max(height // self.cell - 1, 0), max(width // self.cell - 1, 0)

    def blocks(self, grey: Bytes) -> Floats:
        """(height, width) -> (depth, block rows, block columns). Pixels past the last whole cell do not vote."""
        shape = self.shape(grey.shape[1], grey.shape[0])
        if 0 in shape:
            return np.zeros(shape, np.float32)
        cells = _cells(np.ascontiguousarray(grey), self.cell, self.bins, self.signed)
        return _normalized_blocks(cells, (_NOISE * 2 * self.cell**2) ** 2, self.norm == "l2-hys")


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _gradients(grey: Bytes, y: int, bins: int, signed: bool, across: Floats, lengths: Floats, angles: Floats) -> None:
    """Fill in one row's `[-1 0 1]` gradients: their lengths, and their angles in bins. `across` is scratch."""
    above, row, below = grey[max(y - 1, 0)], grey[y], grey[min(y + 1, len(grey) - 1)]
    inner, right = across[1:], row[2:]
    for x in range(len(right)):
        inner[x] = np.float32(right[x]) - np.float32(row[x])
    across[0], across[-1] = np.float32(row[1]) - np.float32(row[0]), np.float32(row[-1]) - np.float32(row[-2])

    half_turn = np.float32(bins / 2 if signed else bins)
    lower_half = _ONE if signed else _ZERO
    for x in range(len(lengths)):
        dx, dy = across[x], np.float32(below[x]) - np.float32(above[x])
        slope = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), _ONE)
        turn = slope * (_ARCTAN[0] + slope * slope * (_ARCTAN[1] + slope * slope * _ARCTAN[2]))
        turn = _HALF - turn if abs(dy) > abs(dx) else turn
        turn = _ONE - turn if (dx < _ZERO) != (dy < _ZERO) else turn
        angles[x] = (turn + (lower_half if dy < _ZERO else _ZERO)) * half_turn
        lengths[x] = np.sqrt(dx * dx + dy * dy)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _cells(grey: Bytes, cell: int, bins: int, signed: bool) -> Floats:
    """Each cell's histogram, (bins, rows, columns). Bin 0 is centred on a horizontal gradient."""
    rows, columns = grey.shape[0] // cell, grey.shape[1] // cell
    width, lead, turn = columns * cell, cell // 2, np.float32(bins)
    cells = np.empty((bins, rows, columns), np.float32)
    across = np.empty(grey.shape[1], np.float32)
    lengths, angles = np.empty(width, np.float32), np.empty(width, np.float32)
    # A cell collects from `lead` pixels before its start, with weights that rise to its centre and fall again.
    tent = (1 - np.abs(np.arange(2 * cell) - lead - (cell - 1) / 2) / cell).astype(np.float32)
    # Votes are summed down each column of pixels first, for the two rows of cells that a row of pixels lies between.
    upper, lower = np.zeros((bins, width + cell), np.float32), np.zeros((bins, width + cell), np.float32)
    for row in range(rows + 1):
        top = row * cell - lead
        for y in range(max(top, 0), min(top + cell, rows * cell)):
            _gradients(grey, y, bins, signed, across, lengths, angles)
            share = tent[y - top]
            for b in range(bins):
                centre, ending, starting = np.float32(b), upper[b, lead:], lower[b, lead:]
                for x in range(width):
                    distance = abs(angles[x] - centre)
                    vote = lengths[x] * max(_ONE - min(distance, turn - distance), _ZERO)
                    starting[x] += vote * share
                    ending[x] += vote - vote * share
        if row:
            _pool(upper, tent, cells, row - 1)
        upper, lower = lower, upper
        lower.fill(0)
    return cells


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _pool(sums: Floats, tent: Floats, cells: Floats, row: int) -> None:
    """Turn the sums of pixel columns into one row of cells."""
    cell = np.uint64(len(tent) // 2)  # unsigned indices need no test for wrapping around
    for b in range(len(sums)):
        for column in range(cells.shape[2]):
            total = _ZERO
            for k in range(len(tent)):
                total += tent[k] * sums[b, np.uint64(column) * cell + np.uint64(k)]
            cells[b, row, column] = total


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _normalized_blocks(cells: Floats, floor: float, clip: bool) -> Floats:
    """Gather 2×2 cells and scale them to unit length, or to less when their energy is near `floor`."""
    bins, rows, columns = cells.shape[0], cells.shape[1] - 1, cells.shape[2] - 1
    blocks = np.empty((4 * bins, rows, columns), np.float32)
    energy, scale = np.empty(columns, np.float32), np.empty(columns, np.float32)
    most = _CLIP if clip else _ONE
    for y in range(rows):
        energy.fill(floor)
        for k in range(4 * bins):
            source = cells[k % bins, y + k // (2 * bins), k // bins % 2 :]
            for x in range(columns):
                energy[x] += source[x] * source[x]
        for x in range(columns):
            scale[x] = _ONE / np.sqrt(energy[x])
            energy[x] = np.float32(floor) / energy[x]
        for k in range(4 * bins):
            source, block = cells[k % bins, y + k // (2 * bins), k // bins % 2 :], blocks[k, y]
            for x in range(columns):
                block[x] = min(source[x] * scale[x], most)
                energy[x] += block[x] * block[x]
        for x in range(columns):
            scale[x] = _ONE / np.sqrt(energy[x])
        for k in range(4 * bins):
            block = blocks[k, y]
            for x in range(columns):
                block[x] *= scale[x]
    return blocks
