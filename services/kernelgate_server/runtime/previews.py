"""The copies of images that clients ask for, to draw on."""

from kernelgate.v1.common_pb2 import Preview
from kernelgate_core.imaging.decode import to_rgb
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.imaging.preview import preview

MAX_PREVIEW_PIXELS = 4096


def preview_message(pixels: Pixels, longest_side: int) -> Preview | None:
    if not longest_side:
        return None
    side = min(longest_side, MAX_PREVIEW_PIXELS)
    step = max(1, max(pixels.shape) // (2 * side))  # thin a huge image out before it is made three channels
    return Preview(jpeg=preview(to_rgb(pixels[::step, ::step]), side), width=pixels.shape[1], height=pixels.shape[0])
