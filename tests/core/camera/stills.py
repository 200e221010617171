"""Synthetic crops and scenes: a wide `cart` with two wheels and an upright `post` with a head, on clutter."""

from dataclasses import replace

import cv2
import numpy as np

from tests.core.files import png

SIZES = {"cart": (64, 32), "post": (24, 56)}


def clutter(rng, width, height):
    coarse = rng.integers(70, 150, (height // 10 + 2, width // 10 + 2), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC) + rng.integers(
        0, 6, (height, width), "u1"
    )


def draw(rng, image, label, box):
    x, y, width, height = box

    def at(across, down):
        across, down = np.add((across, down), rng.uniform(-0.02, 0.02, 2))
        return round(x + across * width), round(y + down * height)

    light, dark = int(rng.integers(190, 255)), int(rng.integers(0, 40))
    if label == "cart":
        cv2.rectangle(image, at(0.08, 0.15), at(0.92, 0.65), light, -1)
        for across in (0.25, 0.75):
            cv2.circle(image, at(across, 0.7), round(height * 0.2), dark, -1)
    else:
        cv2.rectangle(image, at(0.25, 0.35), at(0.75, 0.94), dark, -1)
        cv2.circle(image, at(0.5, 0.2), round(width * 0.33), light, -1)


def scene(rng, width, height, objects=()):
    image = clutter(rng, width, height)
    for label, box in objects:
        draw(rng, image, label, box)
    return image


def crop_folders(labels, count=15, seed=0):
    rng, data = np.random.default_rng(seed), {}
    for i in range(count):
        data[f"background/{i}.png"] = png(clutter(rng, 90, 90))
        for label in labels:
            data[f"{label}/{i}.png"] = png(scene(rng, *SIZES[label], [(label, (0, 0, *SIZES[label]))]))
    return data


def answer(model, image):
    """As the services do it: `conclude` sees no descriptors."""
    regions = model.describe(image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB))
    scores = model.classifier.score(regions.descriptors)
    return model.conclude(replace(regions, descriptors=regions.descriptors[:, :0]), scores)
