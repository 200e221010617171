"""Confirming a fire from evidence in one place over time, and announcing each fire once."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.fire.flicker import Motion
from kernelgate_core.fire.model import FIRE, FlameRegion, flame_regions, log_odds
from kernelgate_core.fire.sensitivity import USUAL_SENSITIVITY, Demands
from kernelgate_core.imaging.boxes import Box, areas, intersections
from kernelgate_core.imaging.regions import Observation, Regions
from kernelgate_core.svm.classifier import Scores

OUT_AFTER_SECONDS = 30.0  # a fire that is not seen for this long is over, and the next one there is a new event

_BLIND_AFTER_SECONDS = 3.0  # an obstacle outranks a fire that was last seen longer ago
_SAME_PLACE = 0.3  # of the smaller box, inside the other
_SAME_FIRE_GAP = 2.0  # flames closer than this many times the larger one's size are one fire
_SUSPICIOUS_CHECKS = 2


@dataclass(frozen=True)
class FireEvent:
    id: int
    box: Box
    score: float  # the mean over the checks that confirmed it
    first_seen_seconds: float
    confirmed_seconds: float


@dataclass(frozen=True)
class Situation:
    state: Literal["clear", "suspected", "confirmed", "cannot_assess"]
    regions: tuple[FlameRegion, ...]  # from the latest check, the likeliest first
    events: tuple[FireEvent, ...]  # confirmed on this frame
    reason: str  # for `cannot_assess`


@dataclass
class _Suspect:
    """Evidence that is not yet enough. Its place is that of its first sighting, so a moving light leaves it."""

    sightings: list[FlameRegion]
    first_seen: float
    misses: int = 0


@dataclass
class _Fire:
    box: Box  # all that has burned
    unseen_seconds: float = 0.0


class Alarm:
    """The state of one stream. `burning` and `first_event` carry it over a reconnect.

    A region's score here weighs its motion with the classifier's answer, so any fire model will do.
    """

    def __init__(
        self, sensitivity: float = USUAL_SENSITIVITY, burning: Sequence[Box] = (), first_event: int = 0
    ) -> None:
        self._demands = Demands(sensitivity)
        self._fires = [_Fire(Box(*box)) for box in burning]
        self._next_event = first_event
        self._suspects: list[_Suspect] = []
        self._regions: tuple[FlameRegion, ...] = ()
        self._previous = np.inf

    @property
    def burning(self) -> list[Box]:
        """The places of the fires that have been announced and are not over."""
        return [fire.box for fire in self._fires]

    @property
    def next_event(self) -> int:
        return self._next_event

    def update(self, observation: Observation, scores: Scores, seconds: float) -> Situation:
        regions, events = observation.regions, []
        if observation.status == "reset":  # an outage is no sign that a fire went out
            self._suspects.clear()
        else:
            for fire in self._fires:
                fire.unseen_seconds += max(seconds - self._previous, 0)
            self._fires = [fire for fire in self._fires if fire.unseen_seconds <= OUT_AFTER_SECONDS]
        self._previous = seconds
        if observation.status != "skipped":
            chances = _with_motion(regions, scores)
            self._regions = flame_regions(regions, chances, np.flatnonzero(chances >= self._demands.score))
            self._gather(seconds)
            events = self._confirm(seconds)

        if any(not regions.obstacle or fire.unseen_seconds <= _BLIND_AFTER_SECONDS for fire in self._fires):
            return Situation("confirmed", self._regions, tuple(events), "")
        if any(len(suspect.sightings) >= _SUSPICIOUS_CHECKS for suspect in self._suspects):
            return Situation("suspected", self._regions, (), "")
        return Situation("cannot_assess" if regions.obstacle else "clear", (), (), regions.obstacle)

    def _gather(self, seconds: float) -> None:
        """Credit this check's regions to the suspects in their places."""
        for suspect in self._suspects:
            if here := [region for region in self._regions if _same_place(suspect.sightings[0].box, region.box)]:
                suspect.sightings.append(here[0])
            else:
                suspect.misses += 1
        self._suspects = [suspect for suspect in self._suspects if suspect.misses <= 1]
        # Every region also starts afresh, so that an earlier blip or miss in its place cannot delay an alarm.
        self._suspects += [_Suspect([region], seconds) for region in self._regions]

    def _confirm(self, seconds: float) -> list[FireEvent]:
        ready = [suspect for suspect in self._suspects if len(suspect.sightings) >= self._demands.checks]
        self._suspects = [suspect for suspect in self._suspects if len(suspect.sightings) < self._demands.checks]
        events = []
        for suspect in sorted(ready, key=lambda suspect: -_size(suspect.sightings[-1].box)):
            box = suspect.sightings[-1].box
            known = min(self._fires, key=lambda fire: _gap(fire.box, box), default=None)
            if known and _gap(known.box, box) <= _SAME_FIRE_GAP * max(_size(known.box), _size(box)):
                known.box, known.unseen_seconds = _union(known.box, box), 0.0
                continue
            score = fmean(region.score for region in suspect.sightings)
            events.append(FireEvent(self._next_event, box, score, suspect.first_seen, seconds))
            self._fires.append(_Fire(box))
            self._next_event += 1
        return events


def _with_motion(regions: Regions, scores: Scores) -> Doubles:
    """The classifier knows only photos: lively motion carries a pale flame, and dull motion sinks a lookalike.

    The weights are rounded from a logistic regression on the regions of the clips that docs/fire.md lists.
    """
    if not len(regions.boxes):
        return np.zeros(0)
    change, novelty, deformation = (regions.measures[name] for name in Motion._fields)
    odds = 0.5 * log_odds(scores.of(FIRE)) + 4 * np.log1p(change) + 5.5 * novelty + 11 * deformation - 23.5
    return np.asarray(1 / (1 + np.exp(-odds)))


def _same_place(box: Box, other: Box) -> bool:
    pair = np.array([box, other])
    return bool(intersections(pair[:1], pair[1:])[0, 0] >= _SAME_PLACE * areas(pair).min())


def _size(box: Box) -> float:
    return float(np.sqrt(box.width * box.height))


def _union(box: Box, other: Box) -> Box:
    x, y = min(box.x, other.x), min(box.y, other.y)
    right, bottom = max(box.x + box.width, other.x + other.width), max(box.y + box.height, other.y + other.height)
    return Box(x, y, right - x, bottom - y)


def _gap(box: Box, other: Box) -> float:
    """The wider of the spaces between two boxes, across and down; negative when they overlap."""
    both = _union(box, other)
    return max(both.width - box.width - other.width, both.height - box.height - other.height)
