"""Which features describe a pixel, and at what scale."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from kernelgate_core.arrays import Floats
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.texture import structures, textures
from kernelgate_core.texture.filters import blur, cell_means
from kernelgate_core.texture.frame import Frame
from kernelgate_core.texture.window import Levelling, Window


class View(NamedTuple):
    """An image, or a piece of one, at the working scale."""

    planes: Floats  # as `Window.planes` gives them
    frame: Frame
    shrink: int
    stride: int


class Part(NamedTuple):
    features: int
    describe: Callable[[View], Floats]  # gives (features, rows, columns)


def _of_brightness(features: int, describe: Callable[[Floats, int], Floats]) -> Part:
    return Part(features, lambda view: describe(view.planes[0], view.stride))


def _colour(view: View) -> Floats:
    chroma = [cell_means(plane, view.stride) for plane in view.planes[1:]]
    return np.stack([blur(cells, sigma) for cells in chroma for sigma in (0.5, 1.5, 4)])


def _position(view: View) -> Floats:
    """Depth and distance from the middle, as shares of the whole image, for scans that are all framed alike."""
    frame, cell = view.frame, view.shrink * view.stride
    rows, columns = (np.arange(0, side, view.stride) * view.shrink + cell / 2 for side in view.planes.shape[1:])
    depth, side = np.meshgrid((frame.top + rows) / frame.height, (frame.left + columns) / frame.width, indexing="ij")
    # Squares add nothing that the kernel could not learn, but they give position a fair weight among many features.
    across, down = abs(side - 0.5), abs(depth - 0.5)
    return np.stack([depth, across, down, depth**2, across**2, np.hypot(across, down)], dtype=np.float32)


PARTS = {
    "classic_glcm": _of_brightness(64, textures.classic_glcm),
    "classic_curvelets": _of_brightness(72, textures.classic_curvelets),
    "glcm": _of_brightness(64, textures.glcm),
    "curvelets": _of_brightness(36, textures.curvelets),
    "patterns": _of_brightness(51, textures.patterns),
    "grain": _of_brightness(28, textures.grain),
    "derivatives": _of_brightness(30, structures.derivatives),
    "contrast": _of_brightness(6, structures.contrast),
    "lines": _of_brightness(8, structures.lines),
    "rings": _of_brightness(40, structures.rings),
    "rays": _of_brightness(20, structures.rays),
    "colour": Part(6, _colour),
    "position": Part(6, _position),
}


@dataclass(frozen=True)
class Descriptor:
    parts: tuple[str, ...]
    shrink: Literal[1, 2, 4, 8]  # image pixels to a working pixel, on each side
    stride: Literal[2, 4]  # working pixels to a cell, which gets one descriptor
    levelling: Levelling = "none"

    def __post_init__(self) -> None:
        if not self.parts or len(set(self.parts) & set(PARTS)) < len(self.parts):
            raise ValueError(f"the parts must be different ones of {', '.join(PARTS)}")

    @property
    def cell(self) -> int:
        """A cell's side in image pixels."""
        return self.shrink * self.stride

    @property
    def features(self) -> int:
        return sum(PARTS[part].features for part in self.parts)

    def view(self, pixels: Pixels, frame: Frame, window: Window) -> View:
        return View(window.levelled(frame, self.levelling).planes(pixels, self.shrink), frame, self.shrink, self.stride)

    def describe(self, view: View) -> Floats:
        """(features, rows, columns)."""
        return np.concatenate([PARTS[part].describe(view) for part in self.parts])
