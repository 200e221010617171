"""Synthetic streets and vehicles, seen from the side."""

import numpy as np
from PIL import Image, ImageDraw

from kernelgate_server.demo.noise import Size, clouds, photographed, shade

Place = tuple[int, int, int, int]  # left, top, right, bottom

# In hundredths of the width: each vehicle's height, outline, windows and axles.
_VEHICLES = {
    "car": (
        44,
        (5, 35, 5, 23, 24, 20, 34, 7, 64, 7, 76, 20, 95, 24, 95, 35),
        [(36, 10, 48, 19), (51, 10, 65, 19)],
        (24, 76),
    ),
    "truck": (50, (4, 41, 4, 4, 70, 4, 70, 15, 87, 15, 96, 27, 96, 41), [(75, 18, 87, 27)], (16, 32, 82)),
    "bus": (38, (3, 30, 3, 4, 94, 4, 97, 16, 97, 30), [(x, 8, x + 11, 17) for x in range(7, 90, 14)], (20, 78)),
}
KINDS = tuple(_VEHICLES)
_PAINTS = ((200, 40, 40), (30, 80, 170), (230, 230, 230), (235, 190, 40), (40, 130, 90), (150, 160, 170))
_FINE = 4  # vehicles are drawn this many times larger than 100 pixels, then shrunk


def street(rng: np.random.Generator, size: Size = (480, 270)) -> Image.Image:
    width, height = size
    image, kerb = Image.new("RGB", size, shade(rng, (165, 200, 230))), int(height * rng.uniform(0.42, 0.52))
    draw, left = ImageDraw.Draw(image), -10
    while left < width:
        right, top = left + int(rng.integers(45, 110)), int(kerb * rng.uniform(0.1, 0.6))
        draw.rectangle((left, top, right, kerb), shade(rng, (170, 150, 135), 45))
        for x in range(left + 7, right - 12, int(rng.integers(14, 22))):
            for y in range(top + 8, kerb - 16, 20):
                draw.rectangle((x, y, x + 7, y + 10), shade(rng, (70, 90, 110)))
        left = right + int(rng.integers(0, 25))
    draw.rectangle((0, kerb, width, height), shade(rng, (95, 95, 100), 15))
    draw.rectangle((0, kerb, width, kerb + 8), shade(rng, (175, 175, 170)))
    for x in range(int(rng.integers(-40, 0)), width, 70):
        draw.rectangle((x, (kerb + height) // 2, x + 34, (kerb + height) // 2 + 2), (230, 230, 220))
    for x in rng.integers(0, width, 3).tolist():
        draw.rectangle((x - 2, kerb - 30, x + 2, kerb + 3), (80, 60, 40))
        draw.ellipse((x - 17, kerb - 62, x + 17, kerb - 22), shade(rng, (60, 120, 60)))
    return photographed(rng, np.asarray(image) + 5 * clouds(rng, size, 40)[..., None])


def vehicle(rng: np.random.Generator, kind: str, width: int) -> Image.Image:
    """A sprite with a transparent margin."""
    height, outline, windows, axles = _VEHICLES[kind]
    sprite = Image.new("RGBA", (100 * _FINE, height * _FINE))
    draw, paint = ImageDraw.Draw(sprite), shade(rng, _PAINTS[rng.integers(len(_PAINTS))])
    draw.polygon(((np.array(outline) + rng.uniform(-1.5, 1.5, len(outline))) * _FINE).tolist(), paint, (30, 30, 35), 2)
    for window in windows:
        draw.rounded_rectangle([value * _FINE for value in window], _FINE, (45, 60, 80))
    for axle in axles:
        for radius, colour in ((6.5, (20, 20, 22)), (3, (185, 185, 190))):
            draw.circle((axle * _FINE, (height - 9) * _FINE), radius * _FINE, colour)
    facing = sprite.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if rng.random() < 0.5 else sprite
    return facing.resize((width, width * height // 100), Image.Resampling.LANCZOS)


def park(scene: Image.Image, sprite: Image.Image, left: int, bottom: int) -> Place:
    scene.paste(sprite, (left, bottom - sprite.height), sprite)
    return left, bottom - sprite.height, left + sprite.width, bottom


def crop_of(rng: np.random.Generator, kind: str, empty: Image.Image) -> Image.Image:
    scene, sprite = empty.copy(), vehicle(rng, kind, int(rng.integers(80, 130)))
    left, bottom = int(rng.integers(0, scene.width - sprite.width)), int(scene.height * rng.uniform(0.58, 1))
    return photographed(rng, scene.crop(park(scene, sprite, left, bottom)))


def busy_street(rng: np.random.Generator) -> tuple[Image.Image, list[Place]]:
    """A street with three cars of different sizes, and where they are."""
    scene = street(rng, (640, 300))
    lanes = zip(rng.permutation([20, 230, 440]).tolist(), (90, 125, 170), (195, 240, 290), strict=True)
    places = [park(scene, vehicle(rng, "car", width), left, bottom) for left, width, bottom in lanes]
    return photographed(rng, scene), places
