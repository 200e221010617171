"""Finding the flame-coloured regions of an image."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes

SEARCH_SIDE = 640  # regions are looked for at no more than this size
MAX_REGIONS = 6

_SMALLEST_AREA = 12  # pixels
_OUTLINES_WEIGHED = 32  # only the longest outlines compete for a place, which bounds the work in autumn leaves
_SHARE_OF_PEAK = 0.6
_FAINT_HEAT = 100


@dataclass(frozen=True)
class Candidate:
    """A connected flame-coloured region, in pixels of the image that was searched."""

    x: int
    y: int
    mask: Bytes  # 1 inside the region, cut to its box
    strength: float  # grows with its area, brightness and saturation
    measures: dict[str, float] = field(default_factory=dict)  # what else its finder knows of it

    @property
    def window(self) -> tuple[slice, slice]:
        height, width = self.mask.shape
        return slice(self.y, self.y + height), slice(self.x, self.x + width)


def heat_of(rgb: Bytes) -> Bytes:
    """`R - 0.4 B` where a pixel is bright and between red and yellow, else 0."""
    red, green, blue = cv2.split(rgb)
    warmth = cv2.subtract(red, blue)
    vivid, glaring = (red >= 140) & (warmth >= 70), (red >= 235) & (warmth >= 45)
    in_hue = (cv2.subtract(green, red) <= 8) & (cv2.subtract(blue, green) <= 25)
    return np.asarray(cv2.addWeighted(red, 1, blue, -0.4, 0) * ((vivid | glaring) & in_hue), np.uint8)


def find_candidates(heat: Bytes) -> list[Candidate]:
    """The strongest regions, strongest first. Holes are filled, since a flame's core is often white."""
    side = max(heat.shape)
    # Keeping only what is near the local peak parts a flame from the smoke and walls that it lights.
    peak = cv2.dilate(heat, _square(side // 8))
    flame = (heat > cv2.convertScaleAbs(peak, alpha=_SHARE_OF_PEAK)).view(np.uint8)
    joined = cv2.morphologyEx(flame, cv2.MORPH_CLOSE, _square(side // 90))
    outlines = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]

    found = []
    for outline in sorted(outlines, key=len, reverse=True)[:_OUTLINES_WEIGHED]:
        x, y, width, height = cv2.boundingRect(outline)
        mask = np.zeros((height, width), np.uint8)
        cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
        if cv2.countNonZero(mask) >= _SMALLEST_AREA:
            excess = np.maximum(heat[y : y + height, x : x + width], _FAINT_HEAT + 1) - _FAINT_HEAT
            found.append(Candidate(x, y, mask, cv2.norm(excess, cv2.NORM_L2SQR, mask)))
    return sorted(found, key=lambda candidate: -candidate.strength)[:MAX_REGIONS]


def _square(side: int) -> Bytes:
    return np.ones((max(side | 1, 3),) * 2, np.uint8)
