"""What a piece of an image must know of the whole, so that it is described as it would be there."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kernelgate_core.imaging.page import Pixels
from kernelgate_core.texture.tiles import Area

_SAMPLE_SIDE = 512


@dataclass(frozen=True)
class Frame:
    height: int
    width: int
    mean: float  # of the stored values
    deviation: float
    top: int = 0  # where the piece starts
    left: int = 0

    @classmethod
    def of(cls, pixels: Pixels) -> Self:
        values = thinned(pixels).astype(np.float64)
        return cls(len(pixels), pixels.shape[1], float(values.mean()), float(values.std()))

    def at(self, area: Area) -> Self:
        return replace(self, top=self.top + area[0].start, left=self.left + area[1].start)


def thinned(pixels: Pixels) -> Pixels:
    """Enough of an image's pixels for its statistics."""
    return pixels[:: -(-pixels.shape[0] // _SAMPLE_SIDE), :: -(-pixels.shape[1] // _SAMPLE_SIDE)]
