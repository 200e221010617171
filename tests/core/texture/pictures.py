"""Synthetic images, their labels, and data sets of them."""

import io

import cv2
import numpy as np
import tifffile
from PIL import Image

from kernelgate_core.run import Options, Run
from kernelgate_core.texture import fitting


def noise(shape, sigma, seed):
    field = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), *sigma[:1], sigmaY=sigma[-1])
    return field / field.std()


def to_bytes(field):
    return (128 + 35 * field).clip(0, 255).astype(np.uint8)


def mosaic(seed=0, shape=(160, 160)):
    """Wavy bands of two grains, which have the same brightness and contrast, and the truth: 1 or 2."""
    y, x = np.indices(shape)
    truth = (1 + (x + 12 * np.sin(y / 25 + seed) + 20) // 100 % 2).astype(np.uint8)
    return to_bytes(np.where(truth == 1, noise(shape, (2, 0.5), seed), noise(shape, (0.5, 2), seed + 99))), truth


def membranes(seed=0, shape=(96, 96)):
    """Thin dark lines, of the class 2, on a noisy ground."""
    field = noise(shape, (7,), seed)
    lines = abs(field) < 1.8 * np.hypot(*np.gradient(field))
    return to_bytes(0.5 * noise(shape, (0.6,), seed + 99) - 2 * lines), (1 + lines).astype(np.uint8)


def scattered(truth, each=50, seed=0):
    rng, labels = np.random.default_rng(seed), np.zeros_like(truth)
    for value in np.unique(truth):
        labels.flat[rng.choice(np.flatnonzero(truth == value), each, replace=False)] = value
    return labels


def strokes(truth, rows):
    """Lines across the image, broken where the class changes."""
    labels = np.zeros_like(truth)
    inside = cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8)) == 0
    for row in rows:
        labels[row : row + 2] = (truth * inside)[row : row + 2]
    return labels


def png(array, palette=False):
    image, file = Image.fromarray(array), io.BytesIO()
    if palette:
        image.putpalette(np.random.default_rng(0).integers(0, 256, 768).tolist())
    image.save(file, "PNG")
    return file.getvalue()


def tiff(array):
    tifffile.imwrite(file := io.BytesIO(), array, photometric="minisblack")
    return file.getvalue()


def dataset(*pairs, names=None):
    names = names or [str(index) for index in range(len(pairs))]
    return {
        f"{folder}/{name}.png": png(array)
        for name, pair in zip(names, pairs, strict=True)
        for folder, array in zip(("images", "labels"), pair, strict=True)
    }


def train(data, workers=1, **options):
    return fitting.train(data, Run(Options(**options), workers))


def mask_of(model, image):
    return np.array(model.values)[model.segment(image).classes]


def dice(said, truth):
    return 2 * (said & truth).sum() / (said.sum() + truth.sum())
