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
FLAME: Colour = (0, 229, 255)  # stands out against fire


def nth_colour(index: int) -> Colour:
    return PALETTE[index % len(PALETTE)]


def label_colour(label: str) -> Colour:
    return nth_colour(zlib.crc32(label.encode()))


def ink_on(colour: Colour) -> str:
    return "black" if 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2] > 140 else "white"
