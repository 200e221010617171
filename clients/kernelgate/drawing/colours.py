"""One colour for each class, the same in every picture."""

import zlib

Colour = tuple[int, int, int]

# Okabe and Ito's palette, which people with the common kinds of colour blindness can tell apart, and three more.
PALETTE: tuple[Colour, ...] = (
    (0, 114, 178),
    (230, 159, 0),
    (0, 158, 115),
    (204, 121, 167),
    (86, 180, 233),
    (240, 228, 66),
    (213, 94, 0),
    (190, 150, 255),
    (150, 210, 60),
    (255, 120, 120),
)
_SHADES = (1, 0.5, 0.4, 0.75, 0.7, 0.3, 0.2)  # the share of a colour that is kept, beside black and white in turn
FLAME: Colour = (0, 229, 255)  # stands out against fire


def nth_colour(index: int) -> Colour:
    return PALETTE[index % len(PALETTE)]


def class_colour(index: int) -> Colour:
    """Past the palette come darker and lighter shades of it, so that no two of 70 classes are alike."""
    lap, (red, green, blue) = index // len(PALETTE), nth_colour(index)
    kept = _SHADES[lap % len(_SHADES)]
    white = 0 if lap % 2 else 255 * (1 - kept)
    return round(red * kept + white), round(green * kept + white), round(blue * kept + white)


def label_colour(label: str) -> Colour:
    return nth_colour(zlib.crc32(label.encode()))


def ink_on(colour: Colour) -> str:
    return "black" if 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2] > 140 else "white"
