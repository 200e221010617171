"""The last moments of a video, and which of its pixels flicker."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kernelgate_core.arrays import Bytes, Flags, Ints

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

Bits = NDArray[np.uint32]


class History:
    """Recent samples of one view, with two bits for each pixel and sample: it reversed, it was flame-coloured."""

    def __init__(self, grey: Bytes) -> None:
        self.shape = grey.shape
        self._greys = np.zeros((_DEPTH, *grey.shape), np.uint8)
        self._seconds = np.full(_DEPTH, -np.inf)
        self._newest = -1
        self._extreme = grey.copy()
        self._rising = np.zeros(grey.shape, np.bool_)
        self._reversed = np.zeros(grey.shape, np.uint32)
        self._coloured = np.zeros(grey.shape, np.uint32)

    def add(self, grey: Bytes, heat: Bytes, seconds: float) -> None:
        self._newest = (self._newest + 1) % _DEPTH
        self._greys[self._newest], self._seconds[self._newest] = grey, seconds
        planes = grey, heat, self._extreme, self._rising, self._reversed, self._coloured
        _advance(*(plane.reshape(-1) for plane in planes))

    def flickering(self) -> Flags:
        """Pixels that are often flame-coloured and whose brightness keeps reversing. A passing light reverses once."""
        samples = max(np.count_nonzero(self._ages() <= _WINDOW_SECONDS), _FEWEST_SAMPLES)
        window = np.uint32((1 << int(samples)) - 1)
        reversing = np.bitwise_count(self._reversed & window) >= min(_REVERSALS, samples // 4 + 1)
        flickering: Flags = reversing & (np.bitwise_count(self._coloured & window) >= _COLOURED_SHARE * samples)
        return flickering

    def novelty(self, rows: Ints, columns: Ints) -> float:
        """How far these pixels are from the most similar earlier sample, relative to a typical one.

        A sign that blinks and a view that shakes come back to an earlier picture, and score near 0. A flame never does.
        """
        ages = self._ages()
        earlier = np.flatnonzero((ages >= _RECENT_SECONDS) & np.isfinite(ages))
        if len(earlier) < 2:
            return 0.0
        probes = np.linspace(0, len(rows) - 1, min(len(rows), _PROBES)).astype(np.int64)
        distances = _distances(self._greys, self._newest, earlier, rows[probes], columns[probes])
        return float(distances.min() / max(distances[:, _SHIFT, _SHIFT].mean(), 1))

    def _ages(self) -> NDArray[np.float64]:
        ages: NDArray[np.float64] = self._seconds[self._newest] - self._seconds
        return ages


@njit(cache=True, nogil=True)
def _advance(grey: Bytes, heat: Bytes, extreme: Bytes, rising: Flags, reversed_: Bits, coloured: Bits) -> None:
    for i in range(len(grey)):
        change = np.int32(grey[i]) - np.int32(extreme[i])
        onward = change if rising[i] else -change
        turned = onward <= -_SWING
        extreme[i] = grey[i] if turned | (onward > 0) else extreme[i]
        rising[i] ^= turned
        reversed_[i] = reversed_[i] << 1 | turned
        coloured[i] = coloured[i] << 1 | (heat[i] > 0)


@njit(cache=True, nogil=True)
def _distances(greys: Bytes, newest: int, earlier: Ints, rows: Ints, columns: Ints) -> Ints:
    """Summed absolute differences from the newest sample, (earlier samples, shifts down, shifts across)."""
    span = 2 * _SHIFT + 1
    sums = np.zeros((len(earlier), span, span), np.int64)
    height, width = greys.shape[1:]
    for k, sample in enumerate(earlier):
        for probe in range(len(rows)):
            value = np.int64(greys[newest, rows[probe], columns[probe]])
            for down in range(span):
                line = greys[sample, min(max(rows[probe] + down - _SHIFT, 0), height - 1)]
                for across in range(span):
                    other = line[min(max(columns[probe] + across - _SHIFT, 0), width - 1)]
                    sums[k, down, across] += abs(value - np.int64(other))
    return sums
