"""A synthetic road, seen from above, with a textured verge on either side."""

import cv2
import numpy as np

from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.video.observer import CameraObserver
from kernelgate_core.camera.video.traffic import Traffic
from kernelgate_core.imaging.boxes import Box, overlaps

WIDTH, HEIGHT = 240, 160


def empty_road(seed=0):
    blocks = np.random.default_rng(seed).uniform(60, 170, (HEIGHT // 8, WIDTH // 8, 3)).astype(np.float32)
    road = cv2.GaussianBlur(blocks.repeat(8, axis=0).repeat(8, axis=1), (0, 0), 1)
    road[40:120] = 120
    road[104:106, np.arange(WIDTH) % 30 < 15] = 200
    return road


def patch(x, y, width, height):
    return np.s_[y : y + height, max(round(x), 0) : max(round(x) + width, 0)]


def with_car(road, x, y=56, paint=(200, 40, 40)):
    """A car of 40 by 24 pixels with a grey window, which has a shadow's colour."""
    frame = road.copy()
    frame[patch(x, y, 40, 24)] = paint
    frame[patch(x + 10, y + 5, 18, 14)] = 50
    return frame


def filmed(frame, noise=1.5, seed=0):
    grain = np.random.default_rng(seed).standard_normal((*frame.shape[:2], 1), np.float32)
    return (frame + noise * grain).clip(0, 255).astype(np.uint8)


def watch(frames, fps=10, zones=(), noise=1.5):
    observer = CameraObserver(None, zones)
    return [observer.observe(filmed(frame, noise, index), index / fps) for index, frame in enumerate(frames)]


def crossings_of(observations, lines, fps=10):
    traffic, crossings = Traffic(lines), []
    for index, seen in enumerate(observations):
        detections = [Detection(Box(*box), "", 1) for box in seen.regions.boxes.tolist()]
        crossings += traffic.update(detections, index / fps, seen.status == "reset")[1]
    return crossings


def shows_only(observation, *boxes):
    found = observation.regions.boxes
    return len(found) == len(boxes) and (not boxes or overlaps(np.array(boxes), found).max(axis=1).min() > 0.75)
