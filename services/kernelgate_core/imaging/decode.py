"""The one image decoder, for training and for prediction. A file's content decides its format."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kernelgate_core.arrays import Bytes
from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.imaging.page import Page, Pixels, check_size, opaque

MAX_PAGES = 2000

# Offset, signature and reader. Readers are imported on first use, and `common` takes every other format.
_SIGNATURES = (
    (128, (b"DICM",), "dicom"),
    (0, (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "tiff"),
)


def decode_pages(data: bytes, *, indices: bool = False) -> Iterator[Page]:
    """Each page of a file, decoded as it is asked for. With `indices` a palette is not applied."""
    name = next((name for at, magic, name in _SIGNATURES if data.startswith(magic, at)), "common")
    pages = 0
    try:
        for page in resolve_name(f"kernelgate_core.imaging.formats.{name}:read")(data, indices):
            if (pages := pages + 1) > MAX_PAGES:
                raise LimitError(f"The file has more than {MAX_PAGES:,} pages, which is the limit.")
            yield Page(from_array(page.pixels), page.pixel_size_um)
    except InputError:
        raise
    except Exception as error:  # the codecs raise all kinds, and none documents which
        raise InputError(f"The image is damaged or cut short ({str(error).strip('.')[:200]}).") from error
    if not pages:
        raise InputError("The file holds no image.")


def decode(data: bytes) -> Pixels:
    """The first page of a file."""
    return next(decode_pages(data)).pixels


def from_array(array: NDArray[Any]) -> Pixels:
    """Grey or RGB pixels from grey, RGB or either with alpha."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] not in (2, 3, 4)):
        raise InputError(f"An image is (height, width) or (height, width, 3), not {array.shape}.")
    check_size(*array.shape[:2])
    if array.dtype.kind not in "buif":
        raise InputError(f"An image holds whole or real numbers, not {array.dtype}.")
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            array = np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0)
    array = array.astype(np.uint8 if array.dtype.kind == "b" else array.dtype.newbyteorder("="), copy=False)
    return np.ascontiguousarray(opaque(array) if array.ndim == 3 and array.shape[2] != 3 else array)


def to_rgb(pixels: Pixels) -> Bytes:
    """(height, width, 3) at 8 bits, for the workloads that need no more depth."""
    if pixels.dtype != np.uint8:
        low, high = min(float(pixels.min()), 0), float(pixels.max())
        # Files seldom say how many of their bits are in use: 12 in 16 is common.
        # Resampling or sharpening takes real values a little past their white.
        bits = 1 if pixels.dtype.kind == "f" and high < 2 else max(8, int(high).bit_length())
        white = max(2.0**bits - 1, high)
        scaled = (pixels.astype(np.float32) - low) * (255 / (white - low))
        pixels = np.rint(scaled, out=scaled).astype(np.uint8)
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))


def decode_rgb(data: bytes) -> Bytes:
    return to_rgb(decode(data))
