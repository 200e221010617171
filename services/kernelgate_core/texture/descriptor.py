"""Which features describe a pixel, and at what scale."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kernelgate_core.arrays import Floats
from kernelgate_core.texture import structures, textures
from kernelgate_core.texture.filters import blur, cell_means

PARTS: dict[str, tuple[Callable[[Floats, int], Floats], int]] = {
    "classic_glcm": (textures.classic_glcm, 64),
    "classic_curvelets": (textures.classic_curvelets, 72),
    "glcm": (textures.glcm, 64),
    "curvelets": (textures.curvelets, 36),
    "patterns": (textures.patterns, 51),
    "grain": (textures.grain, 28),
    "derivatives": (structures.derivatives, 30),
    "contrast": (structures.contrast, 6),
    "rings": (structures.rings, 40),
    "rays": (structures.rays, 20),
}
"""Each part's function of the brightness and the stride, and how many features it gives."""

_COLOUR_SIGMAS = (0.5, 1.5, 4)  # cells


@dataclass(frozen=True)
class Descriptor:
    parts: tuple[str, ...]
    shrink: Literal[1, 2, 4, 8]  # image pixels to a working pixel, on each side
    stride: Literal[2, 4]  # working pixels to a cell, which gets one descriptor

    def __post_init__(self) -> None:
        if not self.parts or len(set(self.parts) & set(PARTS)) < len(self.parts):
            raise ValueError(f"the parts must be different ones of {', '.join(PARTS)}")

    @property
    def cell(self) -> int:
        """A cell's side in image pixels."""
        return self.shrink * self.stride

    def names(self, colour: bool) -> list[str]:
        """The part that each feature comes from."""
        return [part for part in self.parts for _ in range(PARTS[part][1])] + ["colour"] * (
            2 * len(_COLOUR_SIGMAS) * colour
        )

    def describe(self, planes: Floats) -> Floats:
        """From `Window.planes` to (features, rows, columns)."""
        brightness, *chroma = planes
        colours = [blur(cell_means(plane, self.stride), sigma)[None] for plane in chroma for sigma in _COLOUR_SIGMAS]
        return np.concatenate([PARTS[part][0](brightness, self.stride) for part in self.parts] + colours)
