"""Synthetic landscapes with a fire, or with something else of its colours."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from kernelgate_core.arrays import Floats
from kernelgate_server.demo.noise import Size, clouds, photographed, shade

_HEAT = (0, 0.25, 0.55, 0.85, 1.2)
_GLOW = np.array([(150, 25, 5), (225, 70, 10), (255, 140, 20), (255, 210, 70), (255, 250, 205)])
DISTRACTORS = ("sunset", "lamps", "sign", "nothing")


def landscape(rng: np.random.Generator, size: Size = (320, 240)) -> Floats:
    width, height = size
    down, light = np.linspace(0, 1, height)[:, None], rng.uniform(0.25, 1)
    sky = np.array((95, 135, 190)) + 60 * down[..., None] + 7 * clouds(rng, size, 60)[..., None]
    ground = np.array(shade(rng, (60, 90, 50))) * (1 + 0.22 * clouds(rng, size, 10)[..., None])
    horizon = rng.uniform(0.35, 0.6) + 0.04 * clouds(rng, (width, 1), 60)
    return np.asarray(light * np.where((down < horizon)[..., None], sky, ground), np.float32)


def with_flame(rng: np.random.Generator, scene: Floats, foot: tuple[float, float], tall: float) -> Image.Image:
    """`foot` and `tall` are shares of the scene's size. Each call gives the flame another shape."""
    height, width = scene.shape[:2]
    y, x = np.mgrid[:height, :width]
    up, across = (foot[1] * height - y) / (tall * height), (x - foot[0] * width) / (tall * height)
    tongues = np.asarray(
        Image.fromarray(clouds(rng, (width, height // 3), max(4, int(tall * height / 7)))).resize((width, height))
    )
    heat = 1.05 - up.clip(0) - (2.4 * across) ** 2 + 7 * up.clip(max=0) + 0.24 * tongues
    colours = np.stack([np.interp(heat, _HEAT, channel) for channel in _GLOW.T], axis=-1)
    cover = (7 * heat).clip(0, 1)[..., None]
    lit = scene + np.array((70, 28, 4)) * np.exp(-2.5 * (across**2 + (up - 0.3) ** 2))[..., None]
    return photographed(rng, lit + cover * (colours - lit))


def fire_photo(rng: np.random.Generator) -> Image.Image:
    return with_flame(rng, landscape(rng), (rng.uniform(0.25, 0.75), rng.uniform(0.7, 0.92)), rng.uniform(0.3, 0.65))


def fireless_photo(rng: np.random.Generator, distractor: str) -> Image.Image:
    scene = Image.fromarray(landscape(rng).clip(0, 255).astype(np.uint8))
    layer = Image.new("RGBA", scene.size, (255, 130, 40, 0))
    draw, x, size = ImageDraw.Draw(layer), int(rng.integers(60, 220)), int(rng.integers(14, 34))
    if distractor == "sunset":
        for y in range(120):
            draw.line((0, y, 320, y), (250, 125, 45, int(230 * np.sin(np.pi * (y / 120) ** 2))))
        draw.circle((x, 70), size, (255, 215, 110, 255))
    elif distractor == "lamps":
        for centre in (x, x + 2 * size):
            draw.circle((centre, 170), size * 0.6, (255, 170, 50, 255))
            draw.circle((centre, 170), size * 0.35, (255, 245, 190, 255))
    elif distractor == "sign":
        draw.rectangle((x + size - 2, 140, x + size + 2, 215), (70, 70, 70, 255))
        draw.rectangle((x, 140 - 1.5 * size, x + 2 * size, 140), (*shade(rng, (235, 110, 25)), 255))
    layer = layer.filter(ImageFilter.GaussianBlur(1.2))
    scene.paste(layer, mask=layer)
    return photographed(rng, scene)
