"""Follows boxes from frame to frame, with a constant-velocity Kalman filter and an optimal assignment."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from kernelgate_core.arrays import Doubles
from kernelgate_core.camera.detection import Detection
from kernelgate_core.imaging.boxes import Box, areas, intersections

# Deviations are in units of an object's size, the square root of its area, so they hold at any resolution.
_BOX_NOISE = 0.12
_FIRST_SPEED = 3.0  # a second
_ACCELERATION = 0.6  # the drift of the speed in one second
_SIZE_NOISE = 0.3  # of the logs of width and height
_GATE = 16.0  # squared deviations
_SIZE_SECONDS = 0.2
_LEAST_SIGHTINGS = 3
_LOST_SECONDS = 0.7
_HIDDEN_SECONDS = 3.0
_INSIDE = 0.5
_TRAVEL = 1.0
_ECLIPSE = 0.6
_TINY = 0.1
_SH = 4


class Track:
    """One object. `number` is None until it has been seen often enough to be believed."""

    def __init__(self, detection: Detection) -> None:
        self.number: int | None = None
        self.box = detection.box
        self.centre, self.size = _centre_and_size(detection.box)
        self.velocity = np.zeros(2)
        self.sightings = 1
        self.unseen = 0.0  # seconds since it was in a region, its own or a shared one
        self.hidden = 0.0  # seconds since it had a region of its own
        self.misses = 0
        self.eclipsed = False
        self.travelled = False
        self._origin = self.centre
        # Variance of the position, its covariance with the speed, and variance of the speed; x and y share them.
        self._spread = (_BOX_NOISE**2, 0.0, _FIRST_SPEED**2)
        self._votes: defaultdict[str, float] = defaultdict(float, {detection.label: detection.score})

    @property
    def label(self) -> str:
        return max(self._votes, key=self._votes.__getitem__)

    @property
    def score(self) -> float:
        """The mean score of the label over the track's life, a sighting under another label counting as 0."""
        return self._votes[self.label] / self.sightings

    @property
    def variance(self) -> float:
        """Of the next box's centre around the expected one."""
        return self._spread[0] + _BOX_NOISE**2

    @property
    def expected(self) -> Box:
        (x, y), (width, height) = self.centre.tolist(), self.size.tolist()
        return Box(x - width / 2, y - height / 2, width, height)

    def advance(self, step: float) -> None:
        place, both, speed = self._spread
        drift = _ACCELERATION**2 * step
        self._spread = (
            place + step * (2 * both + step * (speed + drift / 3)),
            both + step * (speed + drift / 2),
            speed + drift,
        )
        self.centre = self.centre + step * self.velocity
        self.unseen += step
        self.hidden += step
        self.misses += 1

    def see(self, detection: Detection) -> None:
        centre, size = _centre_and_size(detection.box)
        self._correct(centre, self.variance)
        self.size = self.size + (size - self.size) * max(-math.expm1(-self.hidden / _SIZE_SECONDS), 1 / self.sightings)
        self.box, self.hidden = detection.box, 0.0
        self.sightings += 1
        self.eclipsed = False
        self.travelled |= math.dist(self.centre, self._origin) > _TRAVEL * math.sqrt(self.size.prod())
        self._votes[detection.label] += detection.score

    def share(self, region: Box, place: Doubles) -> None:
        """Go on inside a region that holds other objects too."""
        self._correct(place, self.variance + _SH * _BOX_NOISE**2)
        self.size = np.minimum(self.size, np.maximum(region[2:], 1))
        self.box = self.expected

    def _correct(self, centre: Doubles, variance: float) -> None:
        place, both, speed = self._spread
        error = centre - self.centre
        self.centre = self.centre + place / variance * error
        self.velocity = self.velocity + both / variance * error
        self._spread = (
            place - place * place / variance,
            both - place * both / variance,
            speed - both * both / variance,
        )
        self.unseen, self.misses = 0.0, 0


class Tracker:
    def __init__(self, first_number: int = 0) -> None:
        self.next_number = first_number
        self.tracks: list[Track] = []

    def update(self, detections: Sequence[Detection], step: float) -> None:
        """Move every track on by `step` seconds, to these detections."""
        for track in self.tracks:
            track.advance(step)
        self.tracks = [track for track in self.tracks if _alive(track)]
        boxes = np.array([detection.box for detection in detections], np.float64).reshape(-1, 4)
        owners = _assign(self.tracks, boxes)
        groups = _groups(self.tracks, boxes, owners)
        for index, detection in enumerate(detections):
            if index in groups:
                _share(groups[index], detection.box)
            elif index in owners:
                owners[index].see(detection)
            else:
                self.tracks.append(Track(detection))
        for track in self.tracks:
            if track.number is None and track.sightings >= _LEAST_SIGHTINGS:
                track.number = self.next_number
                self.next_number += 1


def _alive(track: Track) -> bool:
    patience = _LOST_SECONDS if track.number is not None else 0.15
    return (track.unseen <= patience or (track.misses == 1 and track.unseen < 2)) and track.hidden <= _HIDDEN_SECONDS


def _assign(tracks: Sequence[Track], boxes: Doubles) -> dict[int, Track]:
    """The likeliest track of each box that has one."""
    if not tracks or not len(boxes):
        return {}
    centres, sizes = np.array([t.centre for t in tracks]), np.array([t.size for t in tracks])
    variances = np.array([t.variance for t in tracks])[:, None]
    # When a region gains or loses a part, its centre moves by half the change of its size.
    offsets = np.abs(boxes[:, :2] + boxes[:, 2:] / 2 - centres[:, None])
    offsets -= np.minimum(offsets, np.abs(boxes[:, 2:] - sizes[:, None]) / 4)
    distances = (offsets**2).sum(axis=2) / (variances * sizes.prod(axis=1)[:, None])
    distances += (np.log(np.maximum(boxes[:, 2:], 1) / sizes[:, None]) ** 2).sum(axis=2) / _SIZE_NOISE**2
    costs = distances + 2 * np.log(variances / _BOX_NOISE**2) + [[2 * (t.number is None)] for t in tracks]
    gains = np.where(distances < _GATE, np.maximum(_GATE + 6 - costs, 0.1), 0)
    rows, columns = linear_sum_assignment(gains, maximize=True)
    return {int(column): tracks[row] for row, column in zip(rows, columns, strict=True) if gains[row, column]}


def _groups(tracks: Sequence[Track], boxes: Doubles, owners: dict[int, Track]) -> dict[int, list[Track]]:
    """The boxes that several tracks have run into, with those tracks."""
    placed = set(owners.values())
    strays = [track for track in tracks if track.travelled and track.number is not None and track not in placed]
    if not strays or not len(boxes):
        return {}
    expected = np.array([track.expected for track in strays])
    inside = intersections(expected, boxes) / areas(expected)[:, None]
    inside *= areas(expected)[:, None] > _TINY * areas(boxes)
    groups: dict[int, list[Track]] = {}
    for track, shares in zip(strays, inside, strict=True):
        if shares[index := int(shares.argmax())] > _INSIDE:
            owner = owners.get(index)
            groups.setdefault(index, [owner] if owner and owner.number is not None and owner.travelled else []).append(
                track
            )
    for index in [index for index, group in groups.items() if len(group) == 1]:
        owners[index] = groups.pop(index)[0]
    return groups


def _share(group: Sequence[Track], region: Box) -> None:
    """Each side of a shared region belongs to the track nearest to it; the others only have to stay inside."""
    centres, halves = np.array([t.centre for t in group]), np.array([t.size for t in group]) / 2
    first = np.array(region[:2])
    lowest, highest = first + halves, first + region[2:] - halves
    lower, upper = centres - halves, centres + halves
    at_first, at_last = lower == lower.min(axis=0), upper == upper.max(axis=0)
    places = np.where(at_first, lowest, np.where(at_last, highest, centres.clip(lowest, highest)))
    places = np.where((at_first & at_last) | (lowest > highest), (lowest + highest) / 2, places)
    for track, place in zip(group, places, strict=True):
        track.share(region, place)
    boxes = np.array([track.box for track in group])
    order = np.argsort(-areas(boxes), kind="stable")
    covered = np.tril(intersections(boxes[order], boxes[order]), -1).max(axis=1) / areas(boxes[order])
    for index, share in zip(order, covered, strict=True):
        group[index].eclipsed = share > _ECLIPSE


def _centre_and_size(box: Box) -> tuple[Doubles, Doubles]:
    centre = np.array([box.x + box.width / 2, box.y + box.height / 2], np.float64)
    return centre, np.array([max(box.width, 1), max(box.height, 1)], np.float64)
