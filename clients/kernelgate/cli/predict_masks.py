"""`kernelgate predict` for texture models."""

import statistics
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from PIL import Image

from kernelgate.cli.folder import CsvFile
from kernelgate.cli.predictor import Setup, Show
from kernelgate.cli.terminal import as_fields, say, say_json
from kernelgate.drawing.masks import describe_area, mask_image, overlay
from kernelgate.errors import InputError
from kernelgate.images import PREVIEW_PIXELS
from kernelgate.texture import Area, Segmentation

_AREA_COLUMNS = ("input", "page", "label", "name", "pixels", "area", "unit", "objects", "mean", "median", "largest")
_OBJECT_COLUMNS = ("input", "page", "label", "name", "object", "area", "unit")
_SMALL_BYTES = 64 << 20


class MaskPredictor:
    """Small files overlap, to use the server's cores. Large ones would not fit there together, so they take turns."""

    def __init__(self, setup: Setup, files: Sequence[str], pixel_size_um: float, stack: ExitStack) -> None:
        self.at_once = 2 if len(files) > 1 and all(map(_is_small, files)) else 1
        self._setup, self._pixel_size_um = setup, pixel_size_um
        self._tables: tuple[CsvFile, CsvFile] | None = None
        if out := setup.out:
            self._tables = (
                stack.enter_context(out.csv(out.claim("areas"), _AREA_COLUMNS)),
                stack.enter_context(out.csv(out.claim("objects"), _OBJECT_COLUMNS)),
            )

    def answer(self, path: str, stem: str) -> Show:
        lines = self._lines(path, stem)
        ready = list(lines) if self.at_once > 1 else lines  # a file that has the server alone shows pages as they come

        def show() -> bool:
            for line in ready:
                if isinstance(line, InputError):
                    raise line
                self._show(*line)
            return True

        return show

    def _lines(self, path: str, stem: str) -> Iterator[tuple[dict[str, Any], str] | InputError]:
        """Each page's fields and title once its files are written, and then the error that ended them, if any."""
        pages = self._setup.client.texture.segment_pages(
            self._setup.model.reference,
            path,
            pixel_size_um=self._pixel_size_um,
            preview_pixels=PREVIEW_PIXELS if self._setup.out else 0,
        )
        answered = 0
        try:
            for page, in_stack in _marking_stacks(pages):
                files = self._write(page, f"{stem}.page{page.page:04}" if in_stack else stem)
                title = f"{path}, page {page.page}" if in_stack else path
                yield {"input": path} | as_fields(page, "preview") | files, title
                answered += 1
        except InputError as error:
            yield InputError(f"There are no answers from page {answered} on. {error}") if answered else error

    def _write(self, page: Segmentation, stem: str) -> dict[str, str | None]:
        out = self._setup.out
        if not (out and page.preview):
            return {"mask": None, "confidence": None}
        mask = mask_image(page)
        return {
            "mask": str(out.save(mask, f"{stem}.mask.{'tif' if mask.mode == 'I' else 'png'}")),  # PNG ends at 16 bits
            "confidence": str(out.save(Image.fromarray(page.confidence), f"{stem}.confidence.png")),
            "overlay": str(out.save(overlay(page, page.preview), f"{stem}.overlay.jpg")),
        }

    def _show(self, line: dict[str, Any], title: str) -> None:
        areas: tuple[Area, ...] = line["areas"]
        if self._setup.as_json:
            say_json(line | {"areas": [as_fields(a, "object_areas") | {"objects": len(a.object_areas)} for a in areas]})
        else:
            words = ", ".join(describe_area(area, areas) for area in areas)
            say(f"{title}: {words}" + (f" -> {line['mask']}" if line["mask"] else ""))
        if self._tables:
            totals, objects = self._tables
            for area in areas:
                key, sizes = (line["input"], line["page"], area.label, area.name), area.object_areas
                spread = (statistics.fmean(sizes), statistics.median(sizes), max(sizes)) if sizes else ("", "", "")
                totals.add(*key, area.pixels, area.area, area.unit, len(sizes), *spread)
                for number, size in enumerate(sizes):
                    objects.add(*key, number, size, area.unit)


def _is_small(path: str) -> bool:
    with suppress(OSError):  # reading it will say what is wrong
        return Path(path).stat().st_size <= _SMALL_BYTES
    return True


def _marking_stacks(pages: Iterator[Segmentation]) -> Iterator[tuple[Segmentation, bool]]:
    """Each page, and whether the file has others, even damaged ones."""
    head = [next(pages)]
    try:
        head += islice(pages, 1)
    except InputError:
        yield head[0], True
        raise
    yield from ((page, len(head) > 1) for page in chain(head, pages))
