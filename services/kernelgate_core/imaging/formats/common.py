"""JPEG, PNG and the other everyday formats, through Pillow."""

import io
from collections.abc import Iterator

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from kernelgate_core.errors import InputError
from kernelgate_core.imaging.page import Page, Pixels, check_size, upright

# Pillow knows more formats, but some of them run other programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "PPM", "JPEG2000", "AVIF")
_PNG_DEPTH_AT = 24

Image.MAX_IMAGE_PIXELS = None  # `check_size` is the limit, and names the image's size


def read(data: bytes, indices: bool) -> Iterator[Page]:
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except UnidentifiedImageError as error:
        raise InputError("This is not a JPEG, PNG, TIFF, DICOM, BMP, GIF, WebP or other known image.") from error
    check_size(image.height, image.width)
    yield Page(upright(_pixels(image, data, indices), image.getexif().get(ExifTags.Base.Orientation, 1)))


def _pixels(image: Image.Image, data: bytes, indices: bool) -> Pixels:
    if image.format == "JPEG" and image.mode == "RGB" and data.endswith(b"\xff\xd9"):
        # Nearly twice as fast as Pillow. OpenCV 4 fills a cut file in with grey, hence the check for the end marker.
        return _opencv(data, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if image.format == "PNG" and image.mode in ("RGB", "RGBA") and data[_PNG_DEPTH_AT] == 16:
        deep = _opencv(data, cv2.IMREAD_UNCHANGED)  # Pillow would read 16-bit colour as 8-bit
        return deep[..., [2, 1, 0, 3][: deep.shape[2]]]
    if image.mode in ("I;16", "I;16B", "I", "F") or (indices and image.mode in ("P", "1", "L")):
        return np.asarray(image.convert("L").point(bool) if image.mode == "1" else image)
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + ("A" if image.has_transparency_data else "")
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _opencv(data: bytes, flags: int) -> Pixels:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise OSError("its pixels cannot be decoded")
    return pixels
