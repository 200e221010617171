import io
import struct
import zlib

import cv2
import numpy as np
import pydicom
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.imaging.decode import decode, decode_pages, decode_rgb, to_rgb
from tests.shared_data import shared

RGB = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)
DEEP = np.random.default_rng(1).integers(0, 4096, (24, 40, 3), np.uint16)


def saved(image, kind, **options):
    buffer = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(buffer, kind, **options)
    return buffer.getvalue()


def tiff(pixels, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, **options)
    return buffer.getvalue()


def dicom(pixels, photometric="MONOCHROME2", **fields):
    dataset = pydicom.Dataset()
    dataset.set_pixel_data(pixels, photometric, 12)
    dataset.SOPClassUID = pydicom.uid.UltrasoundImageStorage
    dataset.update(fields)
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_every_exif_orientation_comes_out_upright(kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = saved(RGB, kind, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    np.testing.assert_allclose(decode(data), expected, atol=2)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (saved(DEEP[..., 0], "PNG"), DEEP[..., 0]),
        (cv2.imencode(".png", DEEP[..., ::-1])[1].tobytes(), DEEP),
        (tiff(DEEP, compression="lzw"), DEEP),
        (tiff(DEEP[..., 0], byteorder=">"), DEEP[..., 0]),
        (tiff(DEEP.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"), DEEP),
        (dicom(DEEP[..., 0]), DEEP[..., 0]),
        (dicom(DEEP[..., 0], "MONOCHROME1"), 4095 - DEEP[..., 0]),
    ],
    ids=["grey png", "colour png", "lzw tiff", "big-endian tiff", "planar tiff", "dicom", "inverted dicom"],
)
def test_deep_images_keep_their_values(data, expected):
    np.testing.assert_array_equal(decode(data), expected, strict=True)


def test_twelve_bits_span_the_eight():
    assert to_rgb(np.array([[0, 2048, 4095]], np.uint16))[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize("brightest", [1.0, 1.004, 255.0, 255.7])
def test_real_values_a_little_past_white_stay_bright(brightest):
    assert to_rgb(np.array([[0, 0.4, 1]], np.float32) * brightest)[0, :, 0].tolist() == [0, 102, 255]


@pytest.mark.parametrize(
    ("mode", "kind"), [("P", "PNG"), ("P", "TIFF"), ("P", "GIF"), ("L", "JPEG"), ("CMYK", "JPEG"), ("CMYK", "TIFF")]
)
def test_colour_modes_give_the_colours_that_a_viewer_shows(mode, kind):
    data = saved(Image.fromarray(RGB).convert(mode), kind)
    np.testing.assert_allclose(decode_rgb(data), np.asarray(Image.open(io.BytesIO(data)).convert("RGB")), atol=2)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_transparent_orange_is_black(kind):
    pixels = np.array([[[255, 120, 0, 0], [255, 120, 0, 255]]], np.uint8)
    assert decode(saved(pixels, kind)).tolist() == [[[0, 0, 0], [255, 120, 0]]]


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_label_file_gives_its_palette_indices(kind):
    image = Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    image.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    assert next(decode_pages(saved(image, kind), indices=True)).pixels.tolist() == [[0, 1, 2]]


def test_stacks_give_each_page_with_its_pixel_size():
    stack = np.stack([DEEP[..., 0], DEEP[..., 1]])
    fiji = tiff(stack, imagej=True, resolution=(4, 2), metadata={"unit": "um", "axes": "ZYX"})
    for data, size in ((fiji, (0.25, 0.5)), (dicom(stack, PixelSpacing=[0.2, 0.1]), (100, 200))):
        pages = list(decode_pages(data))
        np.testing.assert_array_equal([page.pixels for page in pages], stack)
        assert pages[1].pixel_size_um == pytest.approx(size)


def test_a_printers_resolution_is_no_pixel_size():
    assert next(decode_pages(saved(RGB, "TIFF", dpi=(300, 300)))).pixel_size_um is None


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_cut_file_is_refused(kind):
    data = saved(RGB, kind)
    with pytest.raises(InputError, match="cut short"):
        decode(data[: len(data) * 3 // 4])


def test_a_decompression_bomb_is_refused_from_its_header():
    data = bytearray(saved(RGB, "PNG"))
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(LimitError, match="60,000 × 60,000"):
        decode(bytes(data))


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from([saved(RGB, "JPEG"), saved(RGB, "PNG"), tiff(DEEP), dicom(DEEP[..., 0])]),
    st.lists(st.tuples(st.integers(0, 600), st.integers(0, 255)), max_size=4),
)
def test_damage_gives_an_image_or_an_input_error(data, changes):
    damaged = bytearray(data)
    for place, value in changes:
        damaged[place] = value
    try:
        rgb = decode_rgb(bytes(damaged))
    except InputError:
        return
    assert (rgb.dtype, rgb.shape[2]) == (np.uint8, 3)


def test_photos_as_people_have_them():
    for path in shared("odd-files").iterdir():
        width, height = ImageOps.exif_transpose(Image.open(path)).size
        assert decode_rgb(path.read_bytes()).shape == (height, width, 3)


@pytest.mark.parametrize("layout", [{}, {"bigtiff": True}, {"imagej": True}])
def test_a_stack_that_breaks_off_is_not_taken_for_a_shorter_one(layout):
    tifffile.imwrite(file := io.BytesIO(), np.ones((5, 16, 16), np.uint16), **layout)
    data = file.getvalue()
    assert len(list(decode_pages(data))) == 5
    with tifffile.TiffFile(io.BytesIO(data)) as whole, pytest.raises(InputError, match="cut short"):
        list(decode_pages(data[: whole.pages[2].offset]))


def test_an_imagej_stack_that_lists_one_page_is_refused():
    tifffile.imwrite(file := io.BytesIO(), np.ones((5, 16, 16), np.uint16), imagej=True, truncate=True)
    with pytest.raises(InputError, match="all its pages"):
        list(decode_pages(file.getvalue()))
