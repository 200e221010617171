"""`client.texture`: a label for each pixel."""

import io
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kernelgate.convert import to_plain
from kernelgate.errors import InputError, UnavailableError
from kernelgate.images import ImageInput, Preview, image_file
from kernelgate.operation import Api, Mode, iteration, operation
from kernelgate.v1.texture_pb2 import SegmentRequest
from kernelgate.v1.texture_pb2_grpc import TextureServiceStub
from kernelgate.wire import chunks, to_array

MAX_IMAGE_BYTES = 1 << 30


@dataclass(frozen=True)
class Area:
    label: int  # the class's value in label files and masks
    name: str
    pixels: int
    area: float
    unit: Literal["um2", "px"]
    object_areas: tuple[float, ...]  # one for each connected object


@dataclass(frozen=True)
class Segmentation:
    model: str
    version: int
    page: int
    mask: NDArray[np.integer[Any]]  # (height, width): each pixel's label
    confidence: NDArray[np.uint8]  # (height, width): that label's probability, from 0 to 255
    areas: tuple[Area, ...]
    preview: Preview | None


class Texture(Api[Mode]):
    def __init__(self, transport: Mode) -> None:
        super().__init__(transport)
        self._stub = TextureServiceStub(transport.channel)

    @operation
    async def segment(
        self, model: str, image: ImageInput, *, pixel_size_um: float = 0, preview_pixels: int = 0
    ) -> Segmentation:
        """The mask of an image with one page. `pixel_size_um` replaces the size that the file gives."""
        async with aclosing(self._pages(model, image, pixel_size_um, preview_pixels)) as pages:
            first = await anext(pages)
            if await anext(pages, None) is not None:
                raise InputError("The image has several pages; `segment_pages` gives a result for each.")
            return first

    @iteration
    def segment_pages(
        self, model: str, image: ImageInput, *, pixel_size_um: float = 0, preview_pixels: int = 0
    ) -> AsyncGenerator[Segmentation]:
        """The mask of each page of a stack, as it arrives."""
        return self._pages(model, image, pixel_size_um, preview_pixels)

    async def _pages(
        self, model: str, image: ImageInput, pixel_size_um: float, preview_pixels: int
    ) -> AsyncGenerator[Segmentation]:
        head = SegmentRequest(model=model, pixel_size_um=pixel_size_um, preview_pixels=preview_pixels)
        if isinstance(image, np.ndarray):
            array = to_array(image)
            data, head.pixels.type, head.pixels.shape[:] = array.data, array.type, array.shape
        else:
            data = await image_file(self._transport, image, MAX_IMAGE_BYTES)
        given = 0
        for retried in (False, True):  # gRPC itself retries no call that has begun to answer
            try:
                async with aclosing(self._ask(head, data)) as results:
                    async for result in results:
                        if result.page == given:
                            given, head.model = given + 1, f"{result.model}@{result.version}"
                            yield result
                return
            except UnavailableError:
                if retried:
                    raise

    async def _ask(self, head: SegmentRequest, data: bytes) -> AsyncGenerator[Segmentation]:
        requests = chain([head], (SegmentRequest(chunk=chunk) for chunk in chunks(io.BytesIO(data))))
        classes, confidence = bytearray(), bytearray()
        async with aclosing(self._transport.download(self._stub.Segment, requests)) as responses:
            async for response in responses:
                classes += response.classes
                confidence += response.confidence
                if response.HasField("page"):
                    page, shape = response.page, (response.page.height, response.page.width)
                    labels = np.array([area.label for area in page.areas])
                    labels = labels.astype(np.result_type(*map(np.min_scalar_type, labels)))
                    mask = labels[np.frombuffer(classes, np.uint8)].reshape(shape)
                    sureness = np.frombuffer(confidence, np.uint8).reshape(shape)
                    yield to_plain(Segmentation, page, mask=mask, confidence=sureness)
                    classes, confidence = bytearray(), bytearray()
