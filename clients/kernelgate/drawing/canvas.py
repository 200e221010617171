"""An image that takes marks in the coordinates of its original."""

import io
from collections.abc import Sequence
from typing import Self

from PIL import Image, ImageDraw

from kernelgate.drawing.colours import Colour, ink_on
from kernelgate.drawing.lettering import font_for
from kernelgate.images import Box, Preview

_SMALLEST_SIDE = 480  # a smaller preview is enlarged, so that its captions can be read


class Canvas:
    def __init__(self, image: Image.Image, original_width: int | None = None) -> None:
        self.image, self.draw = image, ImageDraw.Draw(image)
        self.scale = image.width / (original_width or image.width)
        self.stroke = max(2, max(image.size) // 500)
        self.text_size = max(min(18, max(image.size) // 26), max(image.size) // 60, 10)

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
        font = font_for(text, self.text_size)
        _, _, width, height = self.draw.textbbox((4, 2), text, font)
        width, height = width + 4, height + 3
        x = max(0, min(x, self.image.width - width))
        y = max(0, min(y - height if above else y, self.image.height - height))
        self.draw.rectangle((x, y, x + width, y + height), fill=colour)
        self.draw.text((x + 4, y + 2), text, ink_on(colour), font)

    def with_legend(self, entries: Sequence[tuple[Colour, str]], *, widen: bool) -> Image.Image:
        """The image over a row for each entry, where it hides nothing. A video cannot `widen` to fit the text."""
        size, step = self.text_size, self.text_size * 3 // 2
        widths = [round(font_for(text, size).getlength(text)) + step + 12 for _, text in entries] if widen else []
        whole = Image.new(
            "RGB", (max([self.image.width, *widths]), self.image.height + step * len(entries) + 8), "white"
        )
        whole.paste(self.image)
        draw = ImageDraw.Draw(whole)
        for index, (colour, text) in enumerate(entries):
            middle = self.image.height + 4 + index * step + step // 2
            draw.rectangle((6, middle - size // 2, 6 + size, middle + size // 2), fill=colour)
            draw.text((step + 6, middle), text, "black", font_for(text, size), "lm")
        return whole
