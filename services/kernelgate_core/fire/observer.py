"""Watching one stream for flame-coloured regions that flicker."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Flags
from kernelgate_core.fire.candidates import SEARCH_SIDE, Candidate, find_candidates, heat_of
from kernelgate_core.fire.flicker import SAMPLE_SECONDS, History
from kernelgate_core.fire.model import FireModel
from kernelgate_core.fire.obstacles import FROZEN, TOO_SMALL, FreezeWatch, obstacle_in
from kernelgate_core.fire.sensitivity import Demands
from kernelgate_core.imaging.preview import shrink
from kernelgate_core.imaging.regions import Observation, Regions
from kernelgate_core.imaging.zones import Zone, zone_mask

FLICKER = "flicker"  # the share of a region's pixels that flicker
NOVELTY = "novelty"  # see `History.novelty`

CHECK_SECONDS = 0.29  # a little under 0.3, so that rounded timestamps do not skip a frame
LONGEST_GAP_SECONDS = 3.0  # after more, what came before says nothing about flicker

_FEWEST_PIXELS = 6


class FireObserver:
    """Samples a stream's frames, and describes its flickering regions about three times a second."""

    def __init__(self, model: FireModel, zones: Sequence[Zone], sensitivity: float = 0.5) -> None:
        self._recipe, self._zones, self._demands = model.recipe, zones, Demands(sensitivity)
        self._nothing = self._recipe.describe(np.zeros((1, 1, 3), np.uint8))
        self._freeze = FreezeWatch()
        self._history: History | None = None
        self._frame_shape: tuple[int, ...] = ()
        self._watched: Flags = np.ones((), np.bool_)
        self._sampled = self._checked = -np.inf
        self._obstacle = ""

    def observe(self, rgb: Bytes, seconds: float) -> Observation:
        elapsed = seconds - self._sampled
        continuous = rgb.shape == self._frame_shape and 0 <= elapsed <= LONGEST_GAP_SECONDS
        if continuous and elapsed < SAMPLE_SECONDS:
            return self._skipped()
        self._sampled = seconds

        searched = shrink(rgb, SEARCH_SIDE)
        grey = np.asarray(cv2.cvtColor(searched, cv2.COLOR_RGB2GRAY))
        was_reset = self._history is not None and not continuous
        if self._history is None or was_reset:
            self._history, self._frame_shape, self._checked = History(grey), rgb.shape, -np.inf
            self._watched = ~zone_mask(self._zones, rgb.shape, grey.shape)
        heat = heat_of(searched) * self._watched
        self._history.add(grey, heat, seconds)
        if seconds - self._checked < CHECK_SECONDS:
            return self._skipped()
        self._checked = seconds

        frozen = self._freeze.frozen(rgb, seconds)
        self._obstacle = obstacle_in(searched) or (FROZEN if frozen else "")
        return Observation(self._check(rgb, searched, heat, self._history), "reset" if was_reset else "analysed")

    def _skipped(self) -> Observation:
        return Observation(replace(self._nothing, obstacle=self._obstacle), "skipped")

    def _check(self, rgb: Bytes, searched: Bytes, heat: Bytes, history: History) -> Regions:
        flickering = history.flickering()
        if self._obstacle == TOO_SMALL or np.count_nonzero(flickering) < _FEWEST_PIXELS:
            return replace(self._nothing, obstacle=self._obstacle)
        # Only colour near flicker is searched, which parts a flame from an orange wall behind it.
        reach = max(heat.shape) // 32 | 1
        near = cv2.dilate(flickering.view(np.uint8), np.ones((reach, reach), np.uint8))
        lively = []
        for candidate in find_candidates(heat * near):
            measures = _liveliness(candidate, flickering, history)
            if measures[FLICKER] >= self._demands.flicker and measures[NOVELTY] >= self._demands.novelty:
                lively.append(replace(candidate, measures=measures))
        return self._recipe.describe_regions(rgb, searched, lively, self._obstacle, with_scene=False)


def _liveliness(candidate: Candidate, flickering: Flags, history: History) -> dict[str, float]:
    rows, columns = np.nonzero(flickering[candidate.window] & candidate.mask)
    if len(rows) < _FEWEST_PIXELS:
        return {FLICKER: 0, NOVELTY: 0}
    # The pixels that flicker but are dark just now count too: they tell this picture from one where all were lit.
    around = np.nonzero(flickering[candidate.window])
    novelty = history.novelty(around[0] + candidate.y, around[1] + candidate.x)
    return {FLICKER: len(rows) / cv2.countNonZero(candidate.mask), NOVELTY: novelty}
