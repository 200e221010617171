"""From the probabilities of cells to a mask: threshold, smoothing, edges, holes and weak objects."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Flags, Floats
from kernelgate_core.texture.descriptor import View
from kernelgate_core.texture.filters import blur, blur_each, enlarge
from kernelgate_core.texture.objects import Objects

MOST_LOG_ODDS = 10
_WIDEST = 4.0  # cells; a tile's halo allows for no more
_ROUNDS = 5
_SHARPNESS = 8
_PEAK_REACH, _CLEAR_PEAK = 24, 2.0  # cells; log-odds
_EVIDENCE = np.log(np.arange(0.5, 256) / np.arange(255.5, 0, -1)).clip(0) ** 2  # squared log-odds, by confidence
_FAINTEST_EDGE = 0.05  # of the intensity window


@dataclass(frozen=True)
class Segmentation:
    classes: Bytes  # (height, width): indices into the model's `values`
    confidence: Bytes  # (height, width): the probability of that class, with 255 for 1


@dataclass(frozen=True)
class Cleanup:
    """Zero turns a step off. Widths are standard deviations, in cells."""

    log_odds: tuple[float, ...]  # added to each class's, which moves the threshold
    smoothing: float = 0
    consensus: float = 0  # the width within which cells draw each other to their class
    edges: float = 0  # the width within which a border moves to an edge in the image
    # With two classes, whole objects of the class `target` are put right too.
    target: int = 0
    peak_share: float = 0  # near a clear object, the threshold rises by this share of its peak log-odds
    largest_hole: int = 0  # pixels
    smallest_object: int = 0  # pixels
    weakest_object: float = 0  # its summed evidence, as a share of that of the image's strongest object

    def __post_init__(self) -> None:
        if not all(0 <= width <= _WIDEST for width in (self.smoothing, self.consensus, self.edges)):
            raise ValueError(f"the widths must be between 0 and {_WIDEST}")
        if not all(abs(odds) <= MOST_LOG_ODDS for odds in self.log_odds):
            raise ValueError(f"the log-odds must be within {MOST_LOG_ODDS} of 0")
        if self.target not in (0, 1) or not (0 <= self.weakest_object <= 1 and 0 <= self.peak_share <= 1):
            raise ValueError("the target must be 0 or 1, and the shares between 0 and 1")
        if len(self.log_odds) != 2 and (
            self.peak_share or self.largest_hole or self.smallest_object or self.weakest_object
        ):
            raise ValueError("rules for objects need two classes")

    def decide(self, cells: Floats, view: View, shape: tuple[int, ...]) -> Segmentation:
        """The steps that look only nearby, from (classes, rows, columns) to pixels of this shape."""
        result = Segmentation(np.zeros(shape[:2], np.uint8), np.zeros(shape[:2], np.uint8))
        sharpen = _edge_follower(view.planes[0], self.edges * view.stride) if self.edges else lambda plane: plane
        for index, plane in enumerate(self._settle(cells)):
            working = sharpen(enlarge(plane, view.stride, view.planes.shape[1:]))
            probability = enlarge((working * 255 + 0.5).clip(0, 255).astype(np.uint8), view.shrink, shape)
            np.copyto(result.classes, index, where=probability > result.confidence)
            np.maximum(result.confidence, probability, out=result.confidence)
        return result

    def tidy(self, whole: Segmentation) -> None:
        """The steps that need the whole image. They work in place."""
        if self.largest_hole:
            holes = Objects(whole.classes, 1 - self.target, neighbours=4)
            _flip(whole, holes, holes.sizes <= self.largest_hole)
        if self.smallest_object or self.weakest_object:
            objects = Objects(whole.classes, self.target)
            evidence = np.zeros(len(objects.sizes))
            for rows, numbers in objects.numbered():
                inside = numbers >= 0
                evidence += np.bincount(numbers[inside], _EVIDENCE[whole.confidence[rows][inside]], len(evidence))
            weak = evidence < self.weakest_object * evidence.max(initial=0)
            _flip(whole, objects, weak | (objects.sizes < self.smallest_object))

    def _settle(self, cells: Floats) -> Floats:
        own = cells * np.exp(np.array(self.log_odds, np.float32))[:, None, None]
        if self.peak_share:
            log_odds = blur(np.log(cells[self.target] / cells[1 - self.target]), 1)
            peaks = np.asarray(cv2.dilate(log_odds, np.ones((2 * _PEAK_REACH + 1,) * 2, np.uint8)), np.float32)
            own[self.target] *= np.exp(-self.peak_share * (blur(peaks, _PEAK_REACH / 4) - _CLEAR_PEAK).clip(0))
        own = _shares(own)
        own = settled = blur_each(own, self.smoothing) if self.smoothing else own
        if self.consensus:  # mean-field steps of a Potts model
            votes = _shares(np.exp(_SHARPNESS * own))
            for _ in range(_ROUNDS):
                settled = (own + blur_each(votes, self.consensus)) / 2
                votes = _shares(np.exp(2 * _SHARPNESS * settled))
        return settled


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=0))


def _edge_follower(brightness: Floats, sigma: float) -> Callable[[Floats], Floats]:
    """The guided filter of He, Sun and Tang (2010): nearby, a probability is a line through the brightness."""
    side = 2 * round(1.5 * sigma) + 1

    def average(plane: Floats) -> Floats:
        return np.asarray(cv2.blur(plane, (side, side), borderType=cv2.BORDER_REFLECT))

    mean = average(brightness)
    variance = average(brightness * brightness) - mean * mean + _FAINTEST_EDGE**2

    def follow(probability: Floats) -> Floats:
        level = average(probability)
        slope = np.asarray((average(brightness * probability) - mean * level) / variance, np.float32)
        return average(slope) * brightness + average(level - slope * mean)

    return follow


def _flip(whole: Segmentation, objects: Objects, chosen: Flags) -> None:
    """Give the chosen objects to the other of two classes."""
    flipped = np.append(chosen, False)  # for the number -1
    for rows, numbers in objects.numbered():
        where = flipped[numbers]
        whole.classes[rows][where] ^= 1
        whole.confidence[rows][where] ^= 255
