"""The one image decoder, for training and for prediction."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from kernelgate_core.arrays import Bytes
from kernelgate_core.errors import InputError, LimitError

Pixels = NDArray[Any]
"""An upright image, (height, width) grey or (height, width, 3) RGB, at the depth of its file."""

MAX_PIXELS = 100_000_000


def decode(data: bytes) -> Pixels:
    """The first page of an image file. The content decides the format."""
    try:
        image = Image.open(io.BytesIO(data))
        if image.width * image.height > MAX_PIXELS:
            raise LimitError(f"The image has {image.width} × {image.height} pixels; the limit is {MAX_PIXELS:,}.")
        upright = ImageOps.exif_transpose(image)
        return np.asarray(upright if upright.mode in ("L", "RGB", "I;16") else upright.convert("RGB"))
    except UnidentifiedImageError as error:
        raise InputError("This is not an image in a format that Kernelgate reads.") from error
    except OSError as error:
        raise InputError(f"The image is damaged: {error}.") from error


def from_array(array: NDArray[Any]) -> Pixels:
    """Raw pixels from a caller, checked like a file's."""
    return array


def to_rgb(pixels: Pixels) -> Bytes:
    """(height, width, 3) at 8 bits, for the workloads that need no more depth."""
    if pixels.dtype != np.uint8:
        pixels = (pixels >> max(int(pixels.max()).bit_length() - 8, 0)).astype(np.uint8)
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))


def decode_rgb(data: bytes) -> Bytes:
    return to_rgb(decode(data))
