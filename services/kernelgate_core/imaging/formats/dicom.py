"""DICOM images and cine loops, through pydicom."""

import io
from collections.abc import Iterator

import numpy as np
from pydicom import Dataset, dcmread
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import iter_pixels

from kernelgate_core.errors import InputError
from kernelgate_core.imaging.page import Page, check_size

_CENTIMETRES = 3  # the code of that unit in an ultrasound region


def read(data: bytes, indices: bool) -> Iterator[Page]:
    dataset = dcmread(io.BytesIO(data))
    if "Rows" not in dataset:
        raise InputError("The DICOM file holds no image.")
    check_size(dataset.Rows, dataset.Columns)
    for pixels in iter_pixels(dataset):
        if not indices:
            if dataset.PhotometricInterpretation == "PALETTE COLOR":
                pixels = apply_color_lut(pixels, dataset)
            elif dataset.PhotometricInterpretation == "MONOCHROME1":  # the lowest value is white
                pixels = ~pixels & ((1 << dataset.BitsStored) - 1) if pixels.dtype.kind == "u" else ~pixels
            elif (dataset.get("RescaleSlope", 1), dataset.get("RescaleIntercept", 0)) != (1, 0):
                pixels = apply_modality_lut(pixels, dataset).astype(np.float32)
        yield Page(pixels, _pixel_size(dataset))


def _pixel_size(dataset: Dataset) -> tuple[float, float] | None:
    if spacing := dataset.get("PixelSpacing"):  # millimetres between rows, then between columns
        return 1e3 * float(spacing[1]), 1e3 * float(spacing[0])
    for region in dataset.get("SequenceOfUltrasoundRegions", ()):
        if region.PhysicalUnitsXDirection == region.PhysicalUnitsYDirection == _CENTIMETRES:
            return 1e4 * abs(region.PhysicalDeltaX), 1e4 * abs(region.PhysicalDeltaY)
    return None
