"""The detector's first stage: linear SVMs slid over a pyramid of HOG blocks."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from kernelgate_core.arrays import Bytes, Floats, require_shape
from kernelgate_core.camera.patches import cut, grown
from kernelgate_core.camera.suppression import leaders
from kernelgate_core.imaging.hog import Hog
from kernelgate_core.imaging.transforms import Size, resize

MAX_LEVEL_PIXELS = 6_000_000  # larger levels of the pyramid are skipped, and with them the smallest objects
MAX_PROPOSALS = 256
MAX_TEMPLATES = 16

_MAX_WINDOWS = 8192  # for each template, the best of which are merged into proposals
_MOST_HELD = 8 * _MAX_WINDOWS  # during a scan, so that a template which likes every window cannot fill the memory
_SAME_PLACE = 0.55  # intersection over union
_BAND_BLOCKS = 8192  # multiplied at once, so that the products stay in the cache


@dataclass(frozen=True)
class Template:
    """A linear SVM over the blocks of one window. Windows with a positive margin go on to the second stage."""

    weights: Floats  # (block rows, block columns, depth)
    bias: float

    def __post_init__(self) -> None:
        require_shape("weights", self.weights, None, None, None)
        if not all(1 <= side <= 32 for side in self.weights.shape[:2]):
            raise ValueError("a template has 1 to 32 blocks a side")

    def window(self, hog: Hog) -> Size:
        return (self.weights.shape[1] + 1) * hog.cell, (self.weights.shape[0] + 1) * hog.cell

    def margins(self, blocks: Floats) -> Floats:
        """(depth, rows, columns) -> the margin of the window that starts at each block, where one fits."""
        (depth, rows, columns), (high, wide, _) = blocks.shape, self.weights.shape
        margins = np.full((max(rows - high + 1, 0), max(columns - wide + 1, 0)), self.bias, np.float32)
        band = max(_BAND_BLOCKS // max(columns, 1), 1)
        for top in range(0, rows if margins.size else 0, band):
            products = self.weights.reshape(-1, depth) @ blocks[:, top : top + band].reshape(depth, -1)
            _add_shifted(products.reshape(high, wide, -1, columns), top, margins)
        return margins


@dataclass(frozen=True)
class Scanner:
    hog: Hog
    templates: tuple[Template, ...]
    zoom: tuple[float, float]  # the first level's width and height over the image's
    context: float = 1.0  # a window's sides over its object's
    step: float = 2**0.25  # between the sizes of two levels
    padding: int = 2  # cells by which a window may leave the image

    def __post_init__(self) -> None:
        if not (0.1 <= min(self.zoom) <= max(self.zoom) <= 64 and 1.04 <= self.step <= 2 and 0 <= self.padding <= 4):
            raise ValueError("the scanner's zoom, step or padding is out of range")
        if not (1 <= len(self.templates) <= MAX_TEMPLATES and 1 <= self.context <= 2):
            raise ValueError(f"a scanner has 1 to {MAX_TEMPLATES} templates, and a context of 1 to 2")
        if self.hog.cell < 4 or self.hog.bins > 18:
            raise ValueError("a scanner's HOG has cells of 4 pixels or more, and at most 18 bins")
        for template in self.templates:
            require_shape("weights", template.weights, None, None, self.hog.depth)

    @property
    def smallest(self) -> Floats:
        """The width and height of each template's objects at the first level, in pixels of the image."""
        return np.divide(self._sizes, np.multiply(self.zoom, self.context), dtype=np.float32)

    @property
    def _sizes(self) -> list[Size]:
        return [template.window(self.hog) for template in self.templates]

    def crops(self, grey: Bytes, boxes: Floats) -> list[Bytes]:
        """What a window sees of the object in each box."""
        return [cut(grey, box) for box in grown(boxes, self.context)]

    def windows(self, grey: Bytes) -> list[tuple[Floats, Floats]]:
        """For each template, the boxes and margins of its windows with a positive margin, the best first."""
        found = [[np.empty((0, 5), np.float32)] for _ in self.templates]
        pad = self.padding * self.hog.cell
        for level in self._pyramid(grey):
            blocks = self.hog.blocks(np.asarray(cv2.copyMakeBorder(level, pad, pad, pad, pad, cv2.BORDER_REPLICATE)))
            ratio = grey.shape[1] / level.shape[1], grey.shape[0] / level.shape[0]
            for template, hits in zip(self.templates, found, strict=True):
                margins = template.margins(blocks)
                hits.append(_hits(margins, self.hog.cell, self.padding, template.window(self.hog), ratio))
                if sum(map(len, hits)) > _MOST_HELD:
                    hits[:] = [_best(hits, _MAX_WINDOWS)]
        best = [_best(hits, _MAX_WINDOWS) for hits in found]
        return [(grown(hits[:, :4], 1 / self.context), hits[:, 4]) for hits in best]

    def propose(self, grey: Bytes) -> tuple[Floats, Floats]:
        """The boxes and margins of at most `MAX_PROPOSALS` places that may hold an object, the likeliest first."""
        merged = _best([_merge(*windows) for windows in self.windows(grey)], MAX_PROPOSALS)
        return np.ascontiguousarray(merged[:, :4]), merged[:, 4]

    def _pyramid(self, grey: Bytes) -> Iterator[Bytes]:
        least = np.maximum(np.min(self._sizes, axis=0) - self.padding * self.hog.cell, self.hog.cell).tolist()
        width, height = grey.shape[1] * self.zoom[0], grey.shape[0] * self.zoom[1]
        while width >= least[0] and height >= least[1]:
            while 2 * width <= grey.shape[1] and 2 * height <= grey.shape[0]:  # later levels share the halving
                grey = resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
            if width * height <= MAX_LEVEL_PIXELS:
                yield resize(grey, (round(width), round(height)))
            width, height = width / self.step, height / self.step


def _best(lots: list[Floats], limit: int) -> Floats:
    """Of rows that hold a box and its margin, those with the highest margins, the best first."""
    rows = np.concatenate(lots)
    best: Floats = rows[np.argsort(-rows[:, 4], kind="stable")[:limit]]
    return best


def _merge(boxes: Floats, margins: Floats) -> Floats:
    """The weighted mean of the windows at each place, which is finer than their grid, and their best margin."""
    leader_of = leaders(boxes, _SAME_PLACE, np.inf, MAX_PROPOSALS)
    chosen, place = np.unique(leader_of[leader_of >= 0], return_inverse=True)
    boxes, weights = boxes[leader_of >= 0], margins[leader_of >= 0].astype(np.float64) ** 2
    means = [np.bincount(place, weights * side) / np.bincount(place, weights) for side in boxes.T]
    return np.column_stack([*means, margins[chosen]]).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def _add_shifted(products: Floats, top: int, margins: Floats) -> None:
    """Add what each block of a band gives, in each place of the template, to the window that has it there."""
    high, wide, rows, _ = products.shape
    for i in range(high):
        for y in range(max(i - top, 0), min(rows, len(margins) + i - top)):
            sums = margins[top + y - i]
            for j in range(wide):
                shifted = products[i, j, y, j:]
                for x in range(len(sums)):
                    sums[x] += shifted[x]


@njit(cache=True, nogil=True)
def _hits(margins: Floats, cell: int, padding: int, window: Size, ratio: tuple[float, float]) -> Floats:
    """The box, in pixels of the image, and the margin of each window whose margin is positive, (windows, 5)."""
    rows, columns = np.nonzero(margins > 0)
    hits = np.empty((len(rows), 5), np.float32)
    for hit, y, x in zip(hits, rows, columns):  # noqa: B905 (numba's zip takes no `strict`)
        hit[0], hit[1] = (x - padding) * cell * ratio[0], (y - padding) * cell * ratio[1]
        hit[2], hit[3], hit[4] = window[0] * ratio[0], window[1] * ratio[1], margins[y, x]
    return hits
