"""Synthetic rooms, flames and lights."""

import cv2
import numpy as np

from kernelgate_core.fire.alarm import Alarm
from kernelgate_core.fire.observer import FireObserver
from tests.core.files import png

ORANGE = (255, 150, 30)


def clouds(rng, width, height, grain):
    return cv2.resize(rng.random((height // grain + 2, width // grain + 2)), (width, height), interpolation=2)


def room(seed=0, width=240, height=180):
    """Blotches of green, blue and grey."""
    rng = np.random.default_rng(seed)
    planes = [20 + top * clouds(rng, width, height, 16) for top in (70, 130, 150)]
    return np.dstack(planes).clip(0, 255).astype(np.uint8)


def with_flame(rgb, rng, x=90, y=60, size=60):
    """A new ragged flame in the square at x, y."""
    down, across = np.mgrid[0 : 1 : size * 1j, -1 : 1 : size * 1j]
    body = (0.25 + down - 1.3 * np.abs(across)) * np.minimum(8 * (1 - down), 1) * np.minimum(5 * down, 1)
    heat = (body * (0.3 + 1.5 * clouds(rng, size, size, size // 8))).clip(0, 1)[..., None]
    colour = np.dstack([255 + 0 * heat, 60 + 190 * heat, 140 * heat**3])
    opacity = (6 * heat).clip(0, 1)
    painted = rgb.copy()
    painted[y : y + size, x : x + size] = opacity * colour + (1 - opacity) * rgb[y : y + size, x : x + size]
    return painted


def with_lamp(rgb, x=120, y=90, radius=20, colour=ORANGE):
    return cv2.circle(rgb.copy(), (int(x), int(y)), radius, colour, cv2.FILLED, cv2.LINE_AA)


def with_bar(rgb, x=100, y=40, colour=ORANGE):
    return cv2.rectangle(rgb.copy(), (x, y), (x + 16, y + 80), colour, cv2.FILLED)


def photos(count, seed=0):
    rng, data = np.random.default_rng(seed), {}
    for i in range(count):
        x, y, size = rng.integers([10, 10, 32], [130, 70, 100]).tolist()
        colour = (255, int(rng.integers(60, 220)), int(rng.integers(0, 90)))
        data[f"fire/{i}.png"] = png(with_flame(room(seed + i), rng, x, y, size))
        plain = room(seed + 100 + i)
        lit = with_lamp(plain, x + 40, y + 40, size // 3, colour) if i % 2 else with_bar(plain, x, y, colour)
        data[f"no_fire/{i}.png"] = png(lit)
    return data


def video(picture, seconds, rate=10, start=0.0, noise=3):
    """`picture(t)` with a sensor's noise."""
    rng = np.random.default_rng(0)
    for t in start + np.arange(round(seconds * rate)) / rate:
        rgb = picture(t)
        yield cv2.add(rgb, rng.integers(0, 2 * noise + 1, rgb.shape, np.uint8)), float(t)


def watch(model, frames, zones=(), sensitivity=0.5, alarm=None):
    observer, alarm = FireObserver(model, zones, sensitivity), alarm or Alarm(sensitivity)
    situations = []
    for rgb, seconds in frames:
        observation = observer.observe(rgb, seconds)
        situations.append(alarm.update(observation, model.classifier.score(observation.regions.descriptors), seconds))
    return situations


def events(situations):
    return [event for situation in situations for event in situation.events]
