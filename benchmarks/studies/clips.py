"""Labelled road videos, and synthetic troubles to paint onto them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from kernelgate_core.arrays import Bytes

MOVING, SHADOW, UNLABELLED = 255, 50, 170  # values of a truth mask; 0 is background

Trouble = Callable[[Bytes, Bytes, float], tuple[Bytes, Bytes]]
"""A frame, its truth mask and its time in seconds -> the troubled frame and its truth."""


def frames(path: Path) -> Iterator[tuple[Bytes, float]]:
    with av.open(path) as video:
        for frame in video.decode(video=0):
            yield np.asarray(frame.to_ndarray(format="rgb24"), np.uint8), frame.time


def long_shadows(slant: tuple[float, float], light: tuple[float, float, float]) -> Trouble:
    """Each object casts a shadow of `slant` times its size, in which `light` of red, green and blue is left."""
    rng = np.random.default_rng(0)

    def paint(rgb: Bytes, truth: Bytes, _: float) -> tuple[Bytes, Bytes]:
        bodies = cv2.dilate((truth == MOVING).view(np.uint8), np.ones((3, 3), np.uint8))
        shade = np.zeros_like(truth)
        for outline in cv2.findContours(bodies, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            _, top, width, height = cv2.boundingRect(outline)
            heights = top + height - outline[:, 0, 1:]
            feet = np.hstack([outline[:, 0, :1], top + height - 0.55 * heights])
            tips = feet + np.multiply(slant, min(width, 1.3 * height)) * np.minimum(2 * heights / height + 0.4, 1)
            cv2.fillConvexPoly(shade, cv2.convexHull(np.vstack([feet, tips]).astype(np.int32)), 1)
        cover = cv2.GaussianBlur(shade.astype(np.float32), (0, 0), 1.2) * (1 - bodies)
        sky = 1 - 0.5 * cv2.GaussianBlur(bodies.astype(np.float32), (0, 0), 8)  # a body hides the sky near it
        dark = rgb * sky[..., None] * light + rng.normal(0, 1.5, (*truth.shape, 1))
        painted = (rgb + (dark - rgb) * cover[..., None]).clip(0, 255).astype(np.uint8)
        jpeg = cv2.imencode(".jpg", painted[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
        truth = np.where((shade > 0) & (truth == 0), np.uint8(SHADOW), truth)
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)), truth

    return paint


def shake(pixels: float, degrees: float) -> Trouble:
    """Every frame is shifted and turned at random, by up to so much."""
    rng = np.random.default_rng(0)

    def move(rgb: Bytes, truth: Bytes, _: float) -> tuple[Bytes, Bytes]:
        height, width = truth.shape
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-degrees, degrees), 1)
        matrix = matrix + np.column_stack([np.zeros((2, 2)), rng.uniform(-pixels, pixels, 2)])
        warp = partial(cv2.warpAffine, M=matrix, dsize=(width, height), borderMode=cv2.BORDER_REFLECT)
        return np.asarray(warp(rgb, flags=cv2.INTER_CUBIC)), np.asarray(warp(truth, flags=cv2.INTER_NEAREST))

    return move


def lighting(gain: Callable[[float], float]) -> Trouble:
    """The brightness is multiplied by a function of the time."""
    return lambda rgb, truth, seconds: (np.asarray(cv2.convertScaleAbs(rgb, alpha=gain(seconds))), truth)
