"""A segmentation as images."""

import numpy as np
from PIL import Image

from kernelgate.drawing.canvas import Canvas
from kernelgate.drawing.colours import class_colour
from kernelgate.drawing.lettering import brief
from kernelgate.images import Preview
from kernelgate.texture import Area, Segmentation

_TINT = 0.35


def mask_image(segmentation: Segmentation) -> Image.Image:
    """Pixel values are the labels. A palette makes them visible, unless they need more than 8 bits."""
    mask = segmentation.mask
    if mask.dtype != np.uint8:
        return Image.fromarray(mask if mask.dtype == np.uint16 else mask.astype(np.int32))
    palette = np.zeros((256, 3), np.uint8)
    for index, area in enumerate(segmentation.areas):
        palette[area.label] = class_colour(index)
    image = Image.fromarray(mask)
    image.putpalette(palette.tobytes())
    return image


def overlay(segmentation: Segmentation, preview: Preview) -> Image.Image:
    """The preview tinted by class, with solid borders between classes and a legend below."""
    picture, mask, areas = Canvas.of(preview).image, segmentation.mask, segmentation.areas
    rows, columns = (
        ((np.arange(n) + 0.5) * of / n).astype(int) for n, of in zip(picture.size[::-1], mask.shape, strict=True)
    )
    labels = mask[np.ix_(rows, columns)]
    border = (np.diff(labels, axis=0, prepend=labels[:1]) != 0) | (np.diff(labels, axis=1, prepend=labels[:, :1]) != 0)
    tint, pixels = np.where(border, 1, _TINT)[..., None], np.asarray(picture, np.float32)
    colours = np.zeros_like(pixels)
    for index, area in enumerate(areas):
        colours[labels == area.label] = class_colour(index)
    legend = [(class_colour(index), describe_area(area, areas)) for index, area in enumerate(areas)]
    return Canvas(Image.fromarray((pixels + tint * (colours - pixels)).astype(np.uint8))).with_legend(
        legend, widen=True
    )


def describe_area(area: Area, areas: tuple[Area, ...]) -> str:
    share = area.pixels / sum(other.pixels for other in areas)
    size = f"{area.area:,.0f}" if area.area >= 100 else f"{area.area:.3g}"
    name = f"class {area.name}:" if area.name == str(area.label) else brief(area.name)
    return f"{name} {share:.1%} ({size} {area.unit})"
