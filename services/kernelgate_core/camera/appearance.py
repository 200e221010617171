"""The descriptor of a crop. A recipe chooses its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Floats, Reals
from kernelgate_core.camera.silhouette import outline_measures
from kernelgate_core.imaging.hog import Hog
from kernelgate_core.imaging.lbp import LBP_BINS, lbp_histograms
from kernelgate_core.imaging.transforms import Size, resize, to_grey

MAX_SIDE = 256
MAX_FEATURES = 20_000

_COLOUR_BINS = (8, 3, 3)  # hue, saturation, value
_LBP_THRESHOLD = 0


@dataclass(frozen=True)
class Appearance:
    """A row holds the crop's shape, then each HOG, then its texture, then its colours."""

    size: Size  # every crop is stretched to this
    hogs: tuple[Hog, ...]
    shape: Literal["none", "box", "outline"] = "none"  # `box` is size and aspect ratio; `outline` adds two more
    blur: float = 0  # the σ of a 5-pixel Gaussian
    lbp_cells: int = 0
    colour: bool = False

    def __post_init__(self) -> None:
        if not (8 <= min(self.size) <= max(self.size) <= MAX_SIDE and 0 <= self.blur <= 5 and 0 <= self.lbp_cells <= 8):
            raise ValueError("the descriptor's size, blur or cells are out of range")
        if not self.hogs or 0 in self.widths or self.features > MAX_FEATURES:
            raise ValueError(f"a descriptor has HOGs that fit its size, and at most {MAX_FEATURES:,} values")

    @property
    def shape_features(self) -> int:
        return {"none": 0, "box": 2, "outline": 4}[self.shape]

    @property
    def needs_colour(self) -> bool:
        return self.colour or self.shape == "outline"

    @cached_property
    def widths(self) -> tuple[int, ...]:
        """The length of each part of a row. Each measure of shape is a part of its own."""
        return (
            *[1] * self.shape_features,
            *(int(np.prod(hog.shape(*self.size))) for hog in self.hogs),
            *[self.lbp_cells**2 * LBP_BINS] * (self.lbp_cells > 0),
            *[int(np.prod(_COLOUR_BINS))] * self.colour,
        )

    @property
    def features(self) -> int:
        return sum(self.widths)

    def describe(self, crops: Sequence[Bytes]) -> Floats:
        """(crops, features). The crops are RGB, or may be grey unless it `needs_colour`."""
        rows = np.empty((len(crops), self.features), np.float32)
        for row, crop in zip(rows, crops, strict=True):
            np.concatenate(list(self._parts(crop)), axis=None, out=row)
        return rows

    def _parts(self, crop: Bytes) -> Iterator[Reals]:
        patch = resize(crop, self.size)
        if self.shape != "none":
            yield np.log([crop.shape[0] * crop.shape[1], crop.shape[0] / crop.shape[1]])
        if self.shape == "outline":
            yield outline_measures(patch, crop.shape[1] / crop.shape[0])
        grey = np.ascontiguousarray(to_grey(patch))
        if self.blur:
            grey = np.asarray(cv2.GaussianBlur(grey, (5, 5), self.blur))
        for hog in self.hogs:
            yield hog.blocks(grey)
        # Between the square roots of histograms, distance is Hellinger's, which no one full bin can dominate.
        if self.lbp_cells:
            yield np.sqrt(lbp_histograms(grey, self.lbp_cells, _LBP_THRESHOLD))
        if self.colour:
            hsv = cv2.cvtColor(patch, cv2.COLOR_RGB2HSV)
            yield np.sqrt(cv2.calcHist([hsv], [0, 1, 2], None, _COLOUR_BINS, [0, 180, 0, 256, 0, 256]) / grey.size)
