"""One view of a fixed camera, from its first frame until it changes too much to follow."""

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Doubles, Flags
from kernelgate_core.camera.video import masks
from kernelgate_core.camera.video.background import Background
from kernelgate_core.camera.video.blobs import changed_blobs
from kernelgate_core.camera.video.shadows import cast_shadows
from kernelgate_core.camera.video.shake import landmarks, reach, shaken, slip, steadied

_LEAST_SLIP, _MOST_SLIP = 0.4, 16  # pixels
_MOST_LIGHT_STEP = 1.4  # a factor, from one frame to the next
_MOST_CHANGED, _MOST_NEWLY_CHANGED = 0.75, 0.35  # shares of the view
_LANDMARK_SECONDS = 1.0
_GHOST_SECONDS = 0.3
_GHOST_CONTRAST = 1.2


class Scene:
    def __init__(self, frame: Bytes, watched: Flags) -> None:
        self.watched = watched
        self._background = Background(frame)
        self._covered: Flags = np.zeros_like(watched)  # by an object or its shadow, in the last frame
        self._changed_share = 0.0
        self._landmarks = landmarks(_grey(frame))
        self._landmark_age = 0.0

    def objects(self, frame: Bytes, step: float) -> Bytes | None:
        """The mask of what moves in a frame that stands for `step` seconds, or None if it shows another scene."""
        hidden = self._covered | ~self.watched
        if self._background.follow_light(frame, hidden) > _MOST_LIGHT_STEP:
            return None
        background = self._background.picture()
        move = self._slip(frame, background, hidden, step)
        distance = reach(move, frame.shape)
        if distance > _MOST_SLIP:
            return None
        if distance < _LEAST_SLIP:
            return self._subtract(frame, background, step)
        mask = self._subtract(steadied(frame, move, background), background, step)
        return None if mask is None else shaken(mask, move)

    def _slip(self, frame: Bytes, background: Bytes, hidden: Flags, step: float) -> Doubles:
        grey = _grey(background)
        self._landmark_age += step
        if self._landmark_age > _LANDMARK_SECONDS:
            self._landmarks, self._landmark_age = landmarks(grey), 0.0
        x, y = self._landmarks.astype(np.intp).T
        return slip(grey, _grey(frame), self._landmarks[~hidden[y, x]])

    def _subtract(self, frame: Bytes, background: Bytes, step: float) -> Bytes | None:
        change = self._background.change(frame)
        blobs: list[masks.Outline] = []
        ghosts: list[masks.Outline] = []
        for blob in changed_blobs(change, self.watched):
            (ghosts if self._is_ghost(blob, frame, background) else blobs).append(blob)
        changed = masks.filled(blobs, frame.shape)
        share = cv2.countNonZero(changed) / max(cv2.countNonZero(self.watched.view(np.uint8)), 1)
        if share > min(_MOST_CHANGED, self._changed_share + _MOST_NEWLY_CHANGED):
            return None
        self._covered, self._changed_share = masks.grown(changed, 2).view(np.bool_), share
        self._background.learn(frame, change, self._covered, step)
        if ghosts:
            self._background.absorb(frame, masks.filled(ghosts, frame.shape).view(np.bool_))
        return masks.opened(changed & ~cast_shadows(frame, background, blobs), 1)

    def _is_ghost(self, blob: masks.Outline, frame: Bytes, background: Bytes) -> bool:
        """Whether a blob stands still and adds no edge: a patch of light, or the place that something has left."""
        left, top, width, height = cv2.boundingRect(blob)
        middle = np.s_[top + height // 4 : top + height - height // 4, left + width // 4 : left + width - width // 4]
        if (self._background.still[middle] > _GHOST_SECONDS).mean() < 0.5:
            return False
        return masks.contrast(frame, blob) < _GHOST_CONTRAST * masks.contrast(background, blob)


def _grey(rgb: Bytes) -> Bytes:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
