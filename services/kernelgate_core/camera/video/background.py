"""What a fixed camera sees when nothing is in the way.

Each pixel remembers three colours and for how long each was seen lately; the longest seen is the background. So the
first frames need not be empty, and a busy lane is still learned as road.
"""

import math
from typing import Any

import cv2
import numpy as np
from numba import njit

from kernelgate_core.arrays import Bytes, Flags, Floats

_SECOND_SHARE, _SECOND_SECONDS = 0.5, 0.3  # a second colour seen this much is background too: leaves, a busy lane
_MEMORY_SECONDS = 60.0  # time constant of forgetting
_BLEND_SECONDS = 2.0  # time constant of a colour that is in view
_NOISE_SECONDS = 2.0
_NOISE_QUANTILE = 0.7
_FIRST_NOISE, _LEAST_NOISE = 3.0, 0.5  # grey levels, as is the next
_LEAST_CHANGE = (6.0, 11.0)
_LEAST_CHANGE_SHARE = 0.12  # of the view's mean level, within those bounds
_NOISE_MULTIPLE = 2.5
_LEAST_GAIN = 0.01  # blending keeps up with less
_TINY = np.float32(1e-12)  # keeps what decays towards 0 clear of subnormal numbers, which are slow
_SAMPLE = np.s_[::8, ::8]


class Background:
    def __init__(self, frame: Bytes) -> None:
        self._colours = np.stack([frame] * 3).astype(np.float32)  # (layers, height, width, 3), background first
        self._seen = np.zeros(self._colours.shape[:3], np.float32)  # seconds
        self._noise = np.full(frame.shape[:2], _FIRST_NOISE, np.float32)
        self._limits = self._noise
        self._age = 0.0
        self.still = np.zeros_like(self._noise)
        """For how many seconds what now covers each pixel has kept its colour."""

    def picture(self) -> Bytes:
        return np.asarray(cv2.convertScaleAbs(self._colours[0]))

    def follow_light(self, frame: Bytes, hidden: Flags) -> float:
        """Take on the frame's exposure and white balance; gives the larger of the factor and its inverse."""
        known, shown = self._colours[0][_SAMPLE].reshape(-1, 3), frame[_SAMPLE].reshape(-1, 3)
        usable = ~hidden[_SAMPLE].ravel() & (known[:, 1] > 10) & (known[:, 1] < 245)
        ratios = ((shown + np.float32(1)) / (known + 1))[usable]
        if len(ratios) < 0.1 * len(known):
            return 1.0
        gain = np.sort(ratios, axis=0)[len(ratios) // 2]
        if np.abs(gain - 1).max() > _LEAST_GAIN:
            rows = self._colours.reshape(-1, 3 * frame.shape[1])
            rows *= np.tile(gain, frame.shape[1])
        return math.exp(abs(math.log(gain.mean())))

    def change(self, frame: Bytes) -> Floats:
        """Each pixel's distance from the background, where 1 is the most that its noise explains."""
        distances = _distances(frame, self._colours, self._seen)
        if not self._age:
            self._noise[:] = max(_FIRST_NOISE, 2 * float(np.quantile(distances[_SAMPLE], 0.25)))
        least = np.clip(_LEAST_CHANGE_SHARE * self._colours[0][_SAMPLE].mean(), *_LEAST_CHANGE)
        self._limits = float(least) + _NOISE_MULTIPLE * self._noise
        return distances / self._limits

    def learn(self, frame: Bytes, change: Floats, covered: Flags, waiting: Flags, step: float) -> None:
        """Take in a frame that stands for `step` seconds. Change outside `covered` is noise, such as leaves.

        No time passes under objects that are `waiting`, so they stay objects.
        """
        self._age += step
        rate = min(step / min(self._age + 0.3, _NOISE_SECONDS), 0.3)
        _follow_quantile(self._noise.ravel(), (change * self._limits).ravel(), covered.ravel(), rate)
        _learn(frame, self._limits, self._colours, self._seen, self.still, waiting, step)

    def absorb(self, frame: Bytes, where: Flags) -> None:
        self._colours[0][where] = frame[where]
        self._seen[1:, where] = 0


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _distance(frame: Bytes, colours: Floats, y: int, x: int) -> np.floating[Any]:
    """The difference in brightness plus that in colour, in grey levels."""
    red = np.float32(frame[y, x, 0]) - min(colours[y, x, 0], np.float32(255))
    green = np.float32(frame[y, x, 1]) - min(colours[y, x, 1], np.float32(255))
    blue = np.float32(frame[y, x, 2]) - min(colours[y, x, 2], np.float32(255))
    return abs(red + green + green + blue) / np.float32(4) + max(abs(red - green), abs(blue - green))


@njit(cache=True, nogil=True, fastmath=True)
def _distances(frame: Bytes, colours: Floats, seen: Floats) -> Floats:
    first, second = colours[0], colours[1]
    distances = np.empty(frame.shape[:2], np.float32)
    for y in range(frame.shape[0]):
        for x in range(frame.shape[1]):
            distances[y, x] = _distance(frame, first, y, x)
            if seen[1, y, x] > _SECOND_SHARE * seen[0, y, x] + _SECOND_SECONDS:
                distances[y, x] = min(distances[y, x], _distance(frame, second, y, x))
    return distances


@njit(cache=True, nogil=True, fastmath=True)
def _follow_quantile(noise: Floats, distances: Floats, covered: Flags, rate: float) -> None:
    for i in range(len(noise)):
        push = (distances[i] > noise[i]) - (1 - _NOISE_QUANTILE)
        noise[i] = max(noise[i] * (1 + rate * push * (not covered[i])), _LEAST_NOISE)


@njit(cache=True, nogil=True, fastmath=True)
def _learn(
    frame: Bytes, limits: Floats, colours: Floats, seen: Floats, still: Floats, waiting: Flags, step: float
) -> None:
    first, second, third = colours[0], colours[1], colours[2]
    kept = np.float32(math.exp(-step / _MEMORY_SECONDS))
    for y in range(frame.shape[0]):
        for x in range(frame.shape[1]):
            if _distance(frame, first, y, x) < limits[y, x]:
                layer, still[y, x] = 0, 0
            elif _distance(frame, second, y, x) < limits[y, x]:
                layer, still[y, x] = 1, still[y, x] + step
            elif _distance(frame, third, y, x) < limits[y, x]:
                layer, still[y, x] = 2, still[y, x] + step
            else:
                layer, still[y, x], seen[2, y, x] = 2, 0, 0
            if not waiting[y, x]:
                for each in range(3):
                    seen[each, y, x] = seen[each, y, x] * kept + _TINY
                seen[layer, y, x] += step
            blend = step / max(min(seen[layer, y, x], _BLEND_SECONDS), step)
            for c in range(3):
                colours[layer, y, x, c] += blend * (frame[y, x, c] + _TINY - colours[layer, y, x, c])
            ahead = max(layer - 1, 0)
            if seen[layer, y, x] > seen[ahead, y, x]:
                seen[ahead, y, x], seen[layer, y, x] = seen[layer, y, x], seen[ahead, y, x]
                for c in range(3):
                    colours[ahead, y, x, c], colours[layer, y, x, c] = colours[layer, y, x, c], colours[ahead, y, x, c]
