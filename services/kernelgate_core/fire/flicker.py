"""The last moments of a video, and which of its pixels flicker."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kernelgate_core.arrays import Bytes, Doubles, Flags, Ints

SAMPLE_SECONDS = 0.06  # faster video is sampled, so that every frame rate gives about the same evidence

_DEPTH = 32  # samples kept, one bit each
_WINDOW_SECONDS = 1.5
_FEWEST_SAMPLES = 8  # slow video stretches the window to this many
_SWING = 16  # grey levels that brightness must come back by to count as a reversal
_REVERSALS = 4
_COLOURED_SHARE = 0.2  # of the window, for which a flickering pixel is flame-coloured
_PROBES = 256  # pixels compared with earlier samples
_SHIFT = 3  # pixels that a camera may have shaken by
_RECENT_SECONDS = 0.2  # even a flame resembles itself for this long
_REPEAT_SHARE = 0.25  # a sample closer than this share of the usual distance is a repeated frame

Bits = NDArray[np.uint32]


class Motion(NamedTuple):
    """A blinking sign repeats an earlier picture, and a moving thing is one shifted. A flame is neither."""

    change: float  # grey levels from the most similar earlier sample
    novelty: float  # `change`, relative to the distance from a typical earlier sample
    deformation: float  # the share of the change since the previous sample that no shift explains


class History:
    """Recent samples of one view, with two bits for each pixel and sample: it reversed, it was flame-coloured."""

    def __init__(self, grey: Bytes) -> None:
        self._greys = np.zeros((_DEPTH, *grey.shape), np.uint8)
        self._seconds = np.full(_DEPTH, -np.inf)
        self._newest = -1
        self._extreme = grey.flatten()
        self._rising = np.zeros(grey.size, np.bool_)
        self._reversed = np.zeros(grey.size, np.uint32)
        self._coloured = np.zeros(grey.size, np.uint32)

    def add(self, grey: Bytes, heat: Bytes, seconds: float) -> None:
        self._newest = (self._newest + 1) % _DEPTH
        self._greys[self._newest], self._seconds[self._newest] = grey, seconds
        _advance(grey.ravel(), heat.ravel(), self._extreme, self._rising, self._reversed, self._coloured)

    def flickering(self) -> Flags:
        """Pixels that are often flame-coloured and whose brightness keeps reversing. A passing light reverses once."""
        samples = max(int(np.count_nonzero(self._ages() <= _WINDOW_SECONDS)), _FEWEST_SAMPLES)
        window = np.uint32((1 << samples) - 1)
        reversing = np.bitwise_count(self._reversed & window) >= min(_REVERSALS, samples // 4 + 1)
        coloured = np.bitwise_count(self._coloured & window) >= math.ceil(_COLOURED_SHARE * samples)
        flickering: Flags = (reversing & coloured).reshape(self._greys.shape[1:])
        return flickering

    def motion(self, rows: Ints, columns: Ints) -> Motion:
        """Compare these pixels of the newest sample with each earlier sample, at every small shift."""
        ages = self._ages()
        earlier = np.argsort(ages)[1 : np.count_nonzero(np.isfinite(ages))]
        settled = ages[earlier] >= _RECENT_SECONDS
        if np.count_nonzero(settled) < 2:
            return Motion(0, 0, 0)
        probes = np.linspace(0, len(rows) - 1, min(len(rows), _PROBES)).astype(np.int64)
        distances = _distances(self._greys, self._newest, earlier, rows[probes], columns[probes]) / len(probes)
        shifted, in_place = distances.min(axis=(1, 2)), distances[:, _SHIFT, _SHIFT]
        previous = np.argmax(in_place >= _REPEAT_SHARE * in_place.mean())
        change = shifted[settled].min()
        return Motion(change, change / max(in_place[settled].mean(), 1), shifted[previous] / max(in_place[previous], 1))

    def _ages(self) -> Doubles:
        ages: Doubles = self._seconds[self._newest] - self._seconds
        return ages


@njit(cache=True, nogil=True)
def _advance(grey: Bytes, heat: Bytes, extreme: Bytes, rising: Flags, reversed_: Bits, coloured: Bits) -> None:
    # Each loop is simple enough for the compiler to vectorize; as one loop they take several times as long.
    turned = np.empty_like(rising)
    for i in range(len(grey)):
        level, last, up = grey[i], extreme[i], rising[i]
        onward = np.int16(level) - np.int16(last) if up else np.int16(last) - np.int16(level)
        back = onward <= -_SWING
        extreme[i], rising[i], turned[i] = level if back | (onward > 0) else last, up ^ back, back
    for i in range(len(grey)):
        reversed_[i] = reversed_[i] << 1 | turned[i]
    for i in range(len(grey)):
        coloured[i] = coloured[i] << 1 | (heat[i] > 0)


@njit(cache=True, nogil=True)
def _distances(greys: Bytes, newest: int, earlier: Ints, rows: Ints, columns: Ints) -> Ints:
    """Summed absolute differences from the newest sample, (earlier samples, shifts down, shifts across).

    A pixel at the border is moved inwards until every shift fits, so samples must be at least that large.
    """
    span = 2 * _SHIFT + 1
    sums = np.zeros((len(earlier), span, span), np.int64)
    height, width = greys.shape[1:]
    for k, sample in enumerate(earlier):
        for probe in range(len(rows)):
            y, x = min(max(rows[probe] - _SHIFT, 0), height - span), min(max(columns[probe] - _SHIFT, 0), width - span)
            value = np.int64(greys[newest, y + _SHIFT, x + _SHIFT])
            for down in range(span):
                line = greys[sample, y + down, x:]
                for across in range(span):
                    sums[k, down, across] += abs(value - np.int64(line[across]))
    return sums
