"""Randomness for synthetic pictures."""

import numpy as np
from PIL import Image

from kernelgate_core.arrays import Floats

Size = tuple[int, int]  # width, height


def clouds(rng: np.random.Generator, size: Size, grain: int) -> Floats:
    """Smooth noise of about unit variance, (height, width), whose largest features span `grain` pixels."""
    total = np.zeros(size[::-1], np.float32)
    for octave in range(3):
        step = max(1, grain >> octave)
        coarse = rng.normal(size=(size[1] // step + 2, size[0] // step + 2)).astype(np.float32)
        total += np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)) / 1.7**octave
    return total


def shade(rng: np.random.Generator, colour: tuple[int, int, int], spread: int = 20) -> tuple[int, ...]:
    return tuple((np.array(colour) + rng.integers(-spread, spread + 1)).clip(0, 255).tolist())


def photographed(rng: np.random.Generator, pixels: Floats | Image.Image) -> Image.Image:
    """With a sensor's noise."""
    values = np.asarray(pixels, np.float32)
    return Image.fromarray((values + 2.5 * rng.standard_normal(values.shape, np.float32)).clip(0, 255).astype(np.uint8))
