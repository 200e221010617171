"""Watching one stream for flame-coloured regions that flicker."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Flags
from kernelgate_core.fire.candidates import SEARCH_SIDE, find_candidates, heat_of
from kernelgate_core.fire.flicker import SAMPLE_SECONDS, History
from kernelgate_core.fire.model import FireModel
from kernelgate_core.fire.obstacles import FROZEN, TOO_SMALL, UNTIMED, FreezeWatch, obstacle_in
from kernelgate_core.fire.sensitivity import USUAL_SENSITIVITY, Demands
from kernelgate_core.imaging.regions import Observation, Regions
from kernelgate_core.imaging.transforms import shrink, to_grey
from kernelgate_core.imaging.zones import Zone, zone_mask

_CHECK_SECONDS = 0.29  # a little under 0.3, so that rounded timestamps do not skip a frame
_LONGEST_GAP_SECONDS = 3.0  # after more, what came before says nothing about flicker
_JITTER_SECONDS = 0.5  # a frame that is late by less than this is skipped
_MOST_SKIPS = 100
_FEWEST_PIXELS = 6


class FireObserver:
    """Samples a stream's frames, and describes its flickering regions about three times a second."""

    def __init__(self, model: FireModel, zones: Sequence[Zone], sensitivity: float = USUAL_SENSITIVITY) -> None:
        self._recipe, self._zones, self._demands = model.recipe, zones, Demands(sensitivity)
        self._freeze = FreezeWatch()
        self._history: History | None = None
        self._frame_shape: tuple[int, ...] = ()
        self._watched: Flags = np.ones((), np.bool_)
        self._sampled = self._checked = -np.inf
        self._skips = self._gaps = 0  # in a row
        self._obstacle = ""

    def observe(self, rgb: Bytes, seconds: float) -> Observation:
        elapsed = seconds - self._sampled
        gap = not -_JITTER_SECONDS <= elapsed <= _LONGEST_GAP_SECONDS
        reset = self._history is not None and (gap or rgb.shape != self._frame_shape)
        if not reset and elapsed < SAMPLE_SECONDS:
            self._skips += 1
            return Observation(self._nothing(UNTIMED if self._skips > _MOST_SKIPS else self._obstacle), "skipped")
        self._sampled, self._skips, self._gaps = seconds, 0, self._gaps + 1 if reset and gap else 0

        searched = shrink(rgb, SEARCH_SIDE)
        grey = to_grey(searched)
        if self._history is None or reset:
            self._history, self._frame_shape, self._checked = History(grey), rgb.shape, -np.inf
            self._watched = ~zone_mask(self._zones, rgb.shape, grey.shape)
        heat = heat_of(searched) * self._watched
        self._history.add(grey, heat, seconds)
        if seconds - self._checked < _CHECK_SECONDS:
            return Observation(self._nothing(self._obstacle), "skipped")
        self._checked = seconds

        frozen = self._freeze.frozen(rgb, seconds)
        self._obstacle = obstacle_in(searched) or (UNTIMED if self._gaps > 1 else FROZEN if frozen else "")
        return Observation(self._check(rgb, searched, heat, self._history), "reset" if reset else "analysed")

    def _nothing(self, obstacle: str) -> Regions:
        return Regions(np.zeros((0, 4), np.float32), np.zeros((0, sum(self._recipe.blocks)), np.float32), {}, obstacle)

    def _check(self, rgb: Bytes, searched: Bytes, heat: Bytes, history: History) -> Regions:
        flickering = history.flickering()
        if self._obstacle == TOO_SMALL or np.count_nonzero(flickering) < _FEWEST_PIXELS:
            return self._nothing(self._obstacle)
        # Only colour near flicker is searched, which parts a flame from an orange wall behind it.
        reach = max(heat.shape) // 32 | 1
        near = np.asarray(cv2.dilate(flickering.view(np.uint8), np.ones((reach, reach), np.uint8)), np.uint8)
        lively = []
        for candidate in find_candidates(heat * near):
            rows, columns = np.nonzero(flickering[candidate.window] & candidate.mask)
            flicker = len(rows) / cv2.countNonZero(candidate.mask)
            if len(rows) >= _FEWEST_PIXELS and flicker >= self._demands.flicker:
                motion = history.motion(rows + candidate.y, columns + candidate.x)
                if motion.novelty >= self._demands.novelty:
                    lively.append(replace(candidate, measures={"flicker": flicker, **motion._asdict()}))
        return self._recipe.describe_regions(rgb, searched, lively, self._obstacle, with_scene=False)
