"""A decoded image, and the steps that the readers of all formats share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelgate_core.errors import InputError, LimitError

Pixels = NDArray[Any]
"""An upright image, (height, width) grey or (height, width, 3) RGB, at the depth of its file."""

MAX_PIXELS = 120_000_000


@dataclass(frozen=True)
class Page:
    pixels: Pixels
    pixel_size_um: tuple[float, float] | None = None  # a pixel's width and height, if the file gives them


def check_size(height: int, width: int) -> None:
    """Called with the sizes in a file's header, before any memory is spent on its pixels."""
    if height * width > MAX_PIXELS:
        raise LimitError(f"The image has {width:,} × {height:,} pixels, and the limit is {MAX_PIXELS:,} in all.")
    if height < 1 or width < 1:
        raise InputError("The image has no pixels.")


def upright(pixels: Pixels, orientation: int) -> Pixels:
    """Undo one of the eight EXIF orientations."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def opaque(pixels: Pixels) -> Pixels:
    """Lay an image whose last channel is alpha over black, so that a transparent colour counts for nothing."""
    colour, alpha = pixels[..., :-1], pixels[..., -1:]
    solid = 1.0 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    if alpha.min() < solid:
        colour = (colour * (alpha / np.float32(solid))).astype(pixels.dtype)
    return colour[..., 0] if colour.shape[2] == 1 else colour
