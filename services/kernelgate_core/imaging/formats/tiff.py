"""TIFF files and stacks, through tifffile."""

import io
from collections.abc import Iterator

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT, TiffFile, TiffPage

from kernelgate_core.errors import InputError
from kernelgate_core.imaging.page import Page, Pixels, check_size, upright

_MICROMETRES = {"nm": 1e-3, "um": 1.0, "µm": 1.0, "\\u00B5m": 1.0, "micron": 1.0, "mm": 1e3, "cm": 1e4}
_COARSEST_UM = 20.0  # a resolution in plain TIFF tags that is coarser than this is a printer's, not a measurement


def read(data: bytes, indices: bool) -> Iterator[Page]:
    with TiffFile(io.BytesIO(data)) as file:
        size = _pixel_size(file)
        for frame in file.pages:
            page = frame.aspage()
            if page.is_reduced or page.is_mask:  # a thumbnail, or a level of a pyramid
                continue
            check_size(page.imagelength * page.imagedepth, page.imagewidth)
            if page.samplesperpixel > 4 or page.imagedepth > 1:
                raise InputError(f"The TIFF has pages of the shape {page.shape}; save them as grey or RGB.")
            orientation = int(page.tags.valueof("Orientation", 1))
            yield Page(upright(_pixels(page, indices), orientation), size[::-1] if size and orientation > 4 else size)
        # tifffile only logs a list of pages that breaks off. A whole one ends with a link of zero.
        link = file.pages.next_page_offset or 0
        if data[link : link + file.tiff.offsetsize] != bytes(file.tiff.offsetsize):
            raise InputError("The TIFF is cut short, and its later pages are missing.")
        if (file.imagej_metadata or {}).get("images", 1) > len(file.pages) * file.pages.first.samplesperpixel:
            raise InputError("The ImageJ stack does not list all its pages; save it in parts, or as OME-TIFF.")


def _pixels(page: TiffPage, indices: bool) -> Pixels:
    pixels = page.asarray(maxworkers=1)
    if page.axes.startswith("S"):
        pixels = np.moveaxis(pixels, 0, -1)
    if indices:
        return pixels
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return np.asarray((page.colormap.T >> 8).astype(np.uint8)[pixels])
    if page.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        return np.asarray((1 << page.bitspersample) - 1 - pixels)
    if page.photometric == PHOTOMETRIC.SEPARATED:  # CMYK
        white = np.iinfo(pixels.dtype).max
        return np.asarray(((white - pixels[..., :3]) * (1 - pixels[..., 3:] / np.float32(white))).astype(pixels.dtype))
    decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    if page.photometric > PHOTOMETRIC.PALETTE and not decoded_to_rgb:
        raise InputError(f"The TIFF's colours are {PHOTOMETRIC(page.photometric).name}; save it as grey or RGB.")
    return pixels


def _pixel_size(file: TiffFile) -> tuple[float, float] | None:
    page = file.pages.first
    if "XResolution" not in page.tags or min(page.resolution) <= 0:
        return None
    across, down = page.resolution
    if unit := _MICROMETRES.get((file.imagej_metadata or {}).get("unit", "")):
        return unit / across, unit / down
    unit = {RESUNIT.CENTIMETER: 1e4, RESUNIT.INCH: 25_400.0}.get(RESUNIT(page.resolutionunit))
    return (unit / across, unit / down) if unit and unit / across < _COARSEST_UM else None
