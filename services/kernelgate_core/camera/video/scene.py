"""One view of a fixed camera, from its first frame until it changes too much to follow."""

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Doubles, Flags
from kernelgate_core.camera.video import masks
from kernelgate_core.camera.video.background import Background
from kernelgate_core.camera.video.blobs import changed_blobs
from kernelgate_core.camera.video.shadows import cast_shadows
from kernelgate_core.camera.video.shake import landmarks, reach, shaken, slip, steadied
from kernelgate_core.imaging.transforms import to_grey

_LEAST_SLIP, _MOST_SLIP = 0.4, 16  # pixels
_MOST_LIGHT_STEP = 1.4  # a factor, from one frame to the next
_MOST_CHANGED, _MOST_NEWLY_CHANGED = 0.75, 0.35  # shares of the view
_LANDMARK_SECONDS = 1.0
_STILL_SECONDS = 0.3
# A blob that stands still is judged by the contrast of its outline, as a multiple of the background's there.
_GHOST_EDGE = 1.2  # below this it is a patch of light, or the place that something has left
_SOLID_EDGE = 2.0  # above this it is an object that waits
_WAITING_SECONDS = 120.0  # longer than a red light; then it is parked, and becomes background all at once


class Scene:
    def __init__(self, frame: Bytes, watched: Flags) -> None:
        self.watched = watched
        self._background = Background(frame)
        self._covered: Flags = np.zeros_like(watched)  # by an object or its shadow, in the last frame
        self._changed_share = 0.0
        self._landmarks = landmarks(to_grey(frame))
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
        grey = to_grey(background)
        self._landmark_age += step
        if self._landmark_age > _LANDMARK_SECONDS:
            self._landmarks, self._landmark_age = landmarks(grey), 0.0
        x, y = self._landmarks.astype(np.intp).T
        return slip(grey, to_grey(frame), self._landmarks[~hidden[y, x]])

    def _subtract(self, frame: Bytes, background: Bytes, step: float) -> Bytes | None:
        change = self._background.change(frame)
        blobs, scenery, waiting = [], [], []
        for blob in changed_blobs(change, self.watched):
            if (still := self._seconds_still(blob)) > _STILL_SECONDS:
                edge, old_edge = masks.contrast(frame, blob), masks.contrast(background, blob)
                if edge < _GHOST_EDGE * old_edge or still > _WAITING_SECONDS:
                    scenery.append(blob)
                    continue
                if edge > _SOLID_EDGE * old_edge:
                    waiting.append(blob)
            blobs.append(blob)
        changed = masks.filled(blobs, frame.shape)
        share = cv2.countNonZero(changed) / max(cv2.countNonZero(self.watched.view(np.uint8)), 1)
        if share > min(_MOST_CHANGED, self._changed_share + _MOST_NEWLY_CHANGED):
            return None
        self._covered, self._changed_share = masks.grown(changed, 2).view(np.bool_), share
        self._background.learn(frame, change, self._covered, masks.filled(waiting, frame.shape).view(np.bool_), step)
        if scenery:
            self._background.absorb(frame, masks.filled(scenery, frame.shape).view(np.bool_))
        return masks.opened(changed & ~cast_shadows(frame, background, blobs), 1)

    def _seconds_still(self, blob: masks.Outline) -> float:
        """The median over the middle of its box."""
        left, top, width, height = cv2.boundingRect(blob)
        still = self._background.still[
            top + height // 4 : top + height - height // 4, left + width // 4 : left + width - width // 4
        ]
        return float(np.sort(still, axis=None)[still.size // 2])
