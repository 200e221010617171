"""An image that takes marks in the coordinates of its original."""

import io
from functools import cache
from typing import Self

from PIL import Image, ImageDraw, ImageFont

from kernelgate.drawing.colours import Colour, ink_on
from kernelgate.images import Box, Preview

_SMALLEST_SIDE = 480  # a smaller preview is enlarged, so that its captions can be read

font = cache(ImageFont.load_default)


class Canvas:
    def __init__(self, image: Image.Image, original_width: int | None = None) -> None:
        self.image, self.draw = image, ImageDraw.Draw(image)
        self.scale = image.width / (original_width or image.width)
        self.stroke = max(2, max(image.size) // 500)
        self.text_size = max(min(18, max(image.size) // 26), max(image.size) // 60, 10)
        self.font = font(self.text_size)

    @classmethod
    def of(cls, preview: Preview) -> Self:
        image = Image.open(io.BytesIO(preview.jpeg)).convert("RGB")
        if (ratio := _SMALLEST_SIDE / max(image.size)) > 1:
            image = image.resize((round(image.width * ratio), round(image.height * ratio)))
        return cls(image, preview.width)

    def box(self, box: Box, caption: str, colour: Colour) -> None:
        left, top, width, height = (value * self.scale for value in (box.x, box.y, box.width, box.height))
        self.draw.rectangle((left, top, left + width, top + height), outline=colour, width=self.stroke)
        if caption:
            self.tag(caption, colour, left, top, above=True)

    def tag(self, text: str, colour: Colour, x: float = 0, y: float = 0, *, above: bool = False) -> None:
        """Text on a coloured ground, at a point of this image, and kept inside it."""
        _, _, width, height = self.draw.textbbox((4, 2), text, self.font)
        width, height = width + 4, height + 3
        x = max(0, min(x, self.image.width - width))
        y = max(0, min(y - height if above else y, self.image.height - height))
        self.draw.rectangle((x, y, x + width, y + height), fill=colour)
        self.draw.text((x + 4, y + 2), text, ink_on(colour), self.font)
