"""The moving objects in the frames of a fixed camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Flags, Floats
from kernelgate_core.camera.video import masks
from kernelgate_core.camera.video.background import Background
from kernelgate_core.camera.video.blobs import LEAST_AREA, changed_blobs, parts
from kernelgate_core.camera.video.shadows import cast_shadows
from kernelgate_core.camera.video.shake import landmarks, shifted, slip
from kernelgate_core.imaging.zones import Zone, zone_mask

WORKING_SIDE = 320  # every length below is in pixels of a frame whose longer side is at most this
_LEAST_SLIP, _MOST_SLIP = 0.25, 12
_MOST_LIGHT_STEP = 1.4
_MOST_CHANGED, _MOST_NEWLY_CHANGED = 0.75, 0.35  # shares of the view
_LANDMARK_SECONDS = 1.0
_GHOST_SECONDS = 0.3
_STEP_SECONDS = (1 / 240, 0.5)  # the least and the most time that one frame stands for


@dataclass(frozen=True)
class Motion:
    mask: Flags  # at the working size
    boxes: Floats  # (objects, 4), in pixels of the frame
    reset: bool = False


class MotionFinder:
    """One stream's background, and what differs from it."""

    def __init__(self, zones: Sequence[Zone] = ()) -> None:
        self._zones = zones
        self._scene: _Scene | None = None
        self._shape: tuple[int, ...] = ()
        self._seconds = 0.0

    def find(self, rgb: Bytes, seconds: float) -> Motion:
        frame, step = _working_size(rgb), float(np.clip(seconds - self._seconds, *_STEP_SECONDS))
        mask = self._scene.moving(frame, step) if self._scene and rgb.shape == self._shape else None
        self._seconds, self._shape = seconds, rgb.shape
        if mask is None:
            reset = self._scene is not None
            self._scene = _Scene(frame, ~zone_mask(self._zones, rgb.shape, frame.shape))
            return Motion(np.zeros(frame.shape[:2], np.bool_), np.zeros((0, 4), np.float32), reset)
        blobs = masks.outlines(mask, LEAST_AREA)
        scale = np.tile(np.divide(rgb.shape[1::-1], frame.shape[1::-1]), 2)
        boxes = np.reshape([cv2.boundingRect(part) for blob in blobs for part in parts(blob)], (-1, 4)) * scale
        return Motion(masks.filled(blobs, mask.shape).view(np.bool_) & self._scene.watched, boxes.astype(np.float32))


class _Scene:
    """A view from its first frame to the next reset."""

    def __init__(self, frame: Bytes, watched: Flags) -> None:
        self.watched = watched
        self._background = Background(frame)
        self._covered: Flags = np.zeros_like(watched)
        self._landmarks = landmarks(_grey(frame))
        self._landmark_age = 0.0

    def moving(self, frame: Bytes, step: float) -> Bytes | None:
        """The mask of objects, or None if the frame no longer shows this scene."""
        if self._background.follow_light(frame, self._covered | ~self.watched) > _MOST_LIGHT_STEP:
            return None
        background = self._background.picture()
        shift = self._slip(frame, background, step)
        if np.abs(shift).max() > _MOST_SLIP:
            return None
        shaken = np.abs(shift).max() > _LEAST_SLIP
        if shaken:
            frame = shifted(frame, -shift, background)
        change = self._background.change(frame)
        blobs: list[masks.Outline] = []
        ghosts: list[masks.Outline] = []
        for blob in changed_blobs(change, self.watched):
            (ghosts if self._is_ghost(blob, frame, background) else blobs).append(blob)
        changed = masks.filled(blobs, frame.shape)
        share, before = (np.count_nonzero(m) / max(self.watched.sum(), 1) for m in (changed, self._covered))
        if share > min(_MOST_CHANGED, before + _MOST_NEWLY_CHANGED):
            return None
        self._covered = masks.grown(changed, 2).view(np.bool_)
        self._background.learn(frame, change, self._covered, step)
        if ghosts:
            self._background.absorb(frame, masks.filled(ghosts, frame.shape).view(np.bool_))
        objects = masks.opened(changed & ~cast_shadows(frame, background, blobs), 1)
        return shifted(objects, np.rint(shift), np.zeros_like(objects)) if shaken else objects

    def _slip(self, frame: Bytes, background: Bytes, step: float) -> Floats:
        grey = _grey(background)
        self._landmark_age += step
        if self._landmark_age > _LANDMARK_SECONDS:
            self._landmarks, self._landmark_age = landmarks(grey), 0.0
        x, y = self._landmarks.astype(np.intp).T
        return slip(grey, _grey(frame), self._landmarks[self.watched[y, x] & ~self._covered[y, x]])

    def _is_ghost(self, outline: masks.Outline, frame: Bytes, background: Bytes) -> bool:
        """Whether a blob stands still and has its edge in the background: the place that something has left."""
        left, top, width, height = cv2.boundingRect(outline)
        middle = np.s_[top + height // 4 : top + height - height // 4, left + width // 4 : left + width - width // 4]
        if (self._background.still[middle] > _GHOST_SECONDS).mean() < 0.5:
            return False
        return masks.contrast(frame, outline) < 1.2 * masks.contrast(background, outline)


def _grey(rgb: Bytes) -> Bytes:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def _working_size(rgb: Bytes) -> Bytes:
    # Halving averages every pixel, at a fraction of the cost of one INTER_AREA step.
    while (side := max(rgb.shape[:2])) > WORKING_SIDE:
        ratio = max(0.5, WORKING_SIDE / side)
        rgb = np.asarray(cv2.resize(rgb, [max(round(n * ratio), 1) for n in rgb.shape[1::-1]]))
    return np.require(rgb, requirements=["C", "W"])
