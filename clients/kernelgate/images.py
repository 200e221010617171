"""Images as the SDK takes them, and the shapes that its answers point at."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelgate.channel import MAX_MESSAGE_BYTES
from kernelgate.errors import InputError, LimitError
from kernelgate.transport import Transport
from kernelgate.v1 import common_pb2
from kernelgate.wire import to_array

PREVIEW_PIXELS = 1600  # the longest side of the pictures that the commands write

PathInput = str | os.PathLike[str]
ImageInput = PathInput | bytes | NDArray[Any]
"""A file's path, a file's bytes, or pixels: (height, width) grey or (height, width, 3) RGB."""

Zone = Sequence[tuple[float, float]]
"""A polygon's corners as (x, y), or two opposite corners of a rectangle."""


@dataclass(frozen=True)
class Box:
    """In pixels of the upright original image."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Preview:
    """An upright 8-bit copy to draw on. `width` and `height` are the original's; the copy may be smaller."""

    jpeg: bytes
    width: int
    height: int


@contextmanager
def file_errors(path: PathInput, verb: str = "read") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot {verb} '{error.filename or path}': {(error.strerror or str(error)).lower()}."
        ) from None


def read_file(path: PathInput, limit: int = MAX_MESSAGE_BYTES) -> bytes:
    with file_errors(path):
        if (size := Path(path).stat().st_size) > limit:
            raise LimitError(f"'{path}' has {size >> 20:,} MiB, and the limit is {limit >> 20:,}.")
        return Path(path).read_bytes()


async def put_image(transport: Transport, image: ImageInput, into: common_pb2.Image) -> None:
    if isinstance(image, np.ndarray):
        to_array(image, into.pixels)
    else:
        into.encoded = await image_file(transport, image)


async def image_file(transport: Transport, image: PathInput | bytes, limit: int = MAX_MESSAGE_BYTES) -> bytes:
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if not isinstance(image, str | os.PathLike):
        raise InputError(f"An image is a path, bytes or a numpy array, not {type(image).__name__}.")
    return await transport.run(lambda: read_file(image, limit))


def corners(zone: Zone) -> list[tuple[float, float]]:
    if len(zone) != 2:
        return list(zone)
    (x1, y1), (x2, y2) = zone
    return [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]


def zone_message(zone: Zone) -> common_pb2.Zone:
    try:
        return common_pb2.Zone(coordinates=[value for x, y in corners(zone) for value in (x, y)])
    except (TypeError, ValueError):
        raise InputError(f"A zone is a list of corners, such as [(0, 0), (100, 50)], not {zone!r:.60}.") from None
