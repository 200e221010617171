"""The segmenter. It computes dense descriptors itself, since they are hundreds of times the size of the image."""

import io
import math
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from kernelgate.channel import CHUNK_BYTES
from kernelgate.errors import InputError
from kernelgate.texture import MAX_IMAGE_BYTES
from kernelgate.v1 import segmenter_pb2
from kernelgate.v1.texture_pb2 import Area, SegmentedPage, SegmentRequest, SegmentResponse
from kernelgate.wire import from_array
from kernelgate_core.imaging.decode import decode_pages
from kernelgate_core.imaging.decode import from_array as as_pixels
from kernelgate_core.imaging.page import Page
from kernelgate_core.rehearsal import rehearse_texture
from kernelgate_core.texture.areas import class_areas
from kernelgate_core.texture.model import Segmentation, TextureModel
from kernelgate_server.runtime.previews import preview_message
from kernelgate_server.runtime.requests import first_of, receive_chunks
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.runtime.rpc import Endpoint
from kernelgate_server.store.cache import Loaded

TASKS = ("texture",)
_LARGEST_PIXEL_UM = 1e12  # 1,000 km


class Segmenter:
    def __init__(self, resources: Resources) -> None:
        self._models, self._workers = resources.models, resources.workers
        self._models.serve(TASKS, rehearse_texture)

    async def Segment(self, requests: AsyncIterator[SegmentRequest]) -> AsyncIterator[SegmentResponse]:
        head = await first_of(requests)
        loaded = (await self._models.get(head.model)).require(TASKS)
        if not 0 <= head.pixel_size_um <= _LARGEST_PIXEL_UM:
            raise InputError(
                f"A pixel's size is from 0 to {_LARGEST_PIXEL_UM:g} micrometres, not {head.pixel_size_um:g}."
            )
        with self._workers.holding() as hold:
            file = io.BytesIO()
            await receive_chunks(head, requests, lambda chunk: hold(file.write(chunk)), "image", MAX_IMAGE_BYTES)
            answers = (self._answer(loaded, head, *page) for page in enumerate(_pages(head, file.getvalue())))
            while answer := await self._workers.run(lambda: next(answers, None)):
                classes, confidence = answer[0].classes.ravel(), answer[0].confidence.ravel()
                for start in range(0, len(classes), CHUNK_BYTES):
                    part, last = slice(start, start + CHUNK_BYTES), start + CHUNK_BYTES >= len(classes)
                    page = answer[1] if last else None
                    yield SegmentResponse(
                        page=page, classes=classes[part].tobytes(), confidence=confidence[part].tobytes()
                    )

    def _answer(
        self, loaded: Loaded, head: SegmentRequest, number: int, page: Page
    ) -> tuple[Segmentation, SegmentedPage]:
        model: TextureModel = loaded.model
        window = model.window_for(page.pixels)
        window.check_scale(page.pixels)
        segmentation = model.segment(page.pixels, self._workers.count)
        pixel_um2 = head.pixel_size_um**2 or (math.prod(page.pixel_size_um) if page.pixel_size_um else 0)
        unit, each = ("um2", pixel_um2) if pixel_um2 else ("px", 1)
        measured = class_areas(segmentation.classes, len(model.values))
        areas = [
            Area(
                label=value,
                name=name,
                pixels=a.pixels,
                area=a.pixels * each,
                unit=unit,
                object_areas=(a.object_pixels * each).tolist(),
            )
            for value, name, a in zip(model.values, model.classes, measured, strict=True)
        ]
        height, width = segmentation.classes.shape
        preview = preview_message(window.visible(page.pixels), head.preview_pixels) if head.preview_pixels else None
        return segmentation, SegmentedPage(
            model=loaded.name,
            version=loaded.version,
            page=number,
            width=width,
            height=height,
            areas=areas,
            preview=preview,
        )


def _pages(head: SegmentRequest, data: bytes) -> Iterator[Page]:
    if head.HasField("pixels"):
        yield Page(as_pixels(from_array(head.pixels, data)))
    else:
        yield from decode_pages(data)


@asynccontextmanager
async def start(resources: Resources) -> AsyncIterator[list[Endpoint]]:
    yield [Endpoint(segmenter_pb2, Segmenter(resources), "inner")]
