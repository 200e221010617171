"""The intensity window: one mapping from stored values to brightness, which every tile of an image shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from kernelgate_core.arrays import Bytes, Floats
from kernelgate_core.errors import InputError
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.texture.filters import cell_means
from kernelgate_core.texture.frame import Frame, thinned

Levelling = Literal["none", "gain", "contrast"]
"""Whether the window is the same for all images, follows each image's mean, or follows its mean and deviation."""

_TAIL_PERCENT = 0.1  # left outside the window at each end, so that hot pixels do not set it
_LEVEL_MEAN, _LEVEL_DEVIATION = 0.4, 0.18  # the brightness of a levelled image
_MOST_LEVELLING = 4  # times; more would blow the noise of an empty image up into texture
_STRIP_ROWS = 64
_OVERSHOOT = 1.0  # in window widths; values are clipped this far outside the window
_FEWEST_COUNTS = 16  # a window that ends higher is not of values between 0 and 1
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0.5, -0.5, 0], [0.25, 0.25, -0.5]], np.float32)


@dataclass(frozen=True)
class Window:
    low: float  # the stored value that becomes 0
    high: float  # the stored value that becomes 1
    deep: bool  # whether the images have more than 8 bits
    colour: bool

    def __post_init__(self) -> None:
        if not 0 < self.high - self.low < np.inf:
            raise ValueError("the intensity window is empty")

    def takes(self, pixels: Pixels) -> bool:
        """16 bits may hold 10, 12 or 16, so no conversion to or from 8 is safe."""
        return _is_deep(pixels) == self.deep

    def check(self, pixels: Pixels) -> None:
        if not self.takes(pixels):
            has, learned = ("8", "more than 8") if self.deep else ("more than 8", "8")
            raise InputError(
                f"The image has {has} bits a sample and the model's images have {learned}; save them at one depth."
            )

    def check_scale(self, pixels: Pixels) -> None:
        """Refuse a deep image that is plainly on another scale, which would get a sure and senseless mask."""
        least, dim, most = np.percentile(thinned(pixels), [0, 10, 100], method="nearest")
        saturated = dim > self.high + _OVERSHOOT * (self.high - self.low)
        normalized = pixels.dtype.kind == "f" and most <= 1 and self.high > _FEWEST_COUNTS
        if self.deep and least < most and (saturated or normalized):
            raise InputError(
                f"The image's values run from {least:g} to {most:g}, and those of the model's images from "
                f"{self.low:g} to {self.high:g}; save them on one scale."
            )

    def visible(self, pixels: Pixels) -> Bytes:
        """At 8 bits, to look at. Deep images use little of their range, so they are shown through the window."""
        if not self.deep:
            return pixels
        strips = (self._scale(pixels[top : top + _STRIP_ROWS]) for top in range(0, len(pixels), _STRIP_ROWS))
        return np.concatenate([(strip.clip(0, 1) * 255).astype(np.uint8) for strip in strips])

    def levelled(self, frame: Frame, levelling: Levelling) -> Self:
        if levelling == "none":
            return self
        wanted = (frame.mean - self.low) / _LEVEL_MEAN if levelling == "gain" else frame.deviation / _LEVEL_DEVIATION
        width = max(wanted, (self.high - self.low) / _MOST_LEVELLING)
        low = self.low if levelling == "gain" else frame.mean - width / 2
        return replace(self, low=low, high=low + width)

    def planes(self, pixels: Pixels, shrink: int = 1) -> Floats:
        """(planes, height, width): brightness and, in colour, red minus green and yellow minus blue.

        Each square of `shrink` pixels a side becomes its mean.
        """
        strips = (pixels[top : top + _STRIP_ROWS * shrink] for top in range(0, len(pixels), _STRIP_ROWS * shrink))
        values = np.concatenate([cell_means(self._scale(strip), shrink) for strip in strips])
        if values.ndim == 2:
            return np.stack([values, *[np.zeros_like(values)] * (2 * self.colour)])
        return np.asarray(np.einsum("pc,hwc->phw", _OPPONENTS[: 3 if self.colour else 1], values, order="C"))

    def _scale(self, pixels: Pixels) -> Floats:
        width = self.high - self.low
        values = pixels.astype(np.float32).clip(self.low - _OVERSHOOT * width, self.high + _OVERSHOOT * width)
        return np.asarray((values - self.low) / width)


def fit_window(images: Sequence[Pixels]) -> Window:
    samples = [thinned(image) for image in images]
    values = np.concatenate([sample.ravel() for sample in samples])
    if values.min() == values.max():
        raise InputError("The images are blank, so there is no texture to learn.")
    low, high = np.percentile(values.astype(np.float64), [_TAIL_PERCENT, 100 - _TAIL_PERCENT])
    if low == high:
        low, high = values.min(), values.max()
    colour = any(sample.ndim == 3 and (sample != sample[..., :1]).any() for sample in samples)
    return Window(float(low), float(high), _is_deep(images[0]), colour)


def _is_deep(pixels: Pixels) -> bool:
    return bool(pixels.dtype != np.uint8)
