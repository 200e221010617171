"""Which of a frame's boxes belongs to which track."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from kernelgate_core.arrays import Doubles
from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.video.track import BOX_VARIANCE, Track
from kernelgate_core.imaging.boxes import Box, areas, intersections

_LEAST_SIGHTINGS = 3
_SIZE_VARIANCE = 0.3**2  # of the logs of width and height
_GATE = 16.0  # squared deviations
_MATCH_GAIN, _DOUBT = 22.0, 2.0  # in the same unit; a new or parked track yields to one that is under way
_INSIDE = 0.5  # the share of a track that must lie in a region to join it
_LEAST_MEMBER = 0.1  # the share of the region that it must fill
_ECLIPSE = 0.6


class Tracker:
    def __init__(self, first_number: int = 0) -> None:
        self.next_number = first_number
        self.tracks: list[Track] = []
        self._labelled = False  # in a stream with labels, a track waits for its first

    def update(self, detections: Sequence[Detection], step: float) -> None:
        """Move every track on by `step` seconds, to these detections."""
        for track in self.tracks:
            track.advance(step)
        self.tracks = [track for track in self.tracks if track.alive]
        boxes = np.array([detection.box for detection in detections], np.float64).reshape(-1, 4)
        owners = _assign(self.tracks, boxes)
        guests = _guests([t for t in self.tracks if _under_way(t) and t not in owners.values()], boxes)
        for index, detection in enumerate(detections):
            group, owner = guests.get(index, []), owners.get(index)
            if owner and (owner.travelled or not group):
                group = [owner, *group]
            if len(group) > 1:
                _share(group, detection.box)
            elif group:
                group[0].see(detection)
            else:
                self.tracks.append(Track(detection))
        self._labelled |= any(detection.label for detection in detections)
        for track in self.tracks:
            if track.number is None and track.sightings >= _LEAST_SIGHTINGS and (track.label or not self._labelled):
                track.number = self.next_number
                self.next_number += 1


def _under_way(track: Track) -> bool:
    return track.number is not None and track.travelled and not (track.parked and track.misses > 1)


def _assign(tracks: Sequence[Track], boxes: Doubles) -> dict[int, Track]:
    """The likeliest track of each box that has one."""
    if not tracks or not len(boxes):
        return {}
    centres, sizes = np.array([[t.centre] for t in tracks]), np.array([[t.size] for t in tracks])
    variances = np.array([[t.variance] for t in tracks])
    offsets = np.abs(boxes[:, :2] + boxes[:, 2:] / 2 - centres)
    # A region that gains or loses a part has its centre moved by that alone.
    offsets = (offsets - np.abs(boxes[:, 2:] - sizes) / 4).clip(0)
    distances = (offsets**2).sum(axis=2) / (variances * sizes.prod(axis=2))
    distances += (np.log(boxes[:, 2:].clip(1) / sizes) ** 2).sum(axis=2) / _SIZE_VARIANCE
    doubts = [[_DOUBT * (t.number is None or t.parked)] for t in tracks]
    costs = distances + 2 * np.log(variances / BOX_VARIANCE) + doubts  # minus twice the log of the likelihood
    gains = np.where(distances < _GATE, (_MATCH_GAIN - costs).clip(0.1), 0)
    rows, columns = linear_sum_assignment(gains, maximize=True)
    return {int(column): tracks[row] for row, column in zip(rows, columns, strict=True) if gains[row, column]}


def _guests(strays: Sequence[Track], boxes: Doubles) -> dict[int, list[Track]]:
    """For each box, the tracks without one that have run into it."""
    guests: dict[int, list[Track]] = {}
    if strays and len(boxes):
        expected = np.array([track.expected for track in strays])
        own = areas(expected)[:, None]
        inside = intersections(expected, boxes) / own * (own > _LEAST_MEMBER * areas(boxes))
        for track, shares in zip(strays, inside, strict=True):
            if shares.max() > _INSIDE:
                guests.setdefault(int(shares.argmax()), []).append(track)
    return guests


def _share(group: Sequence[Track], region: Box) -> None:
    """Each side of a shared region belongs to the track nearest to it; the others only have to stay inside."""
    centres, halves = np.array([t.centre for t in group]), np.array([t.size for t in group]) / 2
    corner = np.array(region[:2])
    lowest, highest = corner + halves, corner + region[2:] - halves
    lower, upper = centres - halves, centres + halves
    first, last = lower == lower.min(axis=0), upper == upper.max(axis=0)
    fills = (first & last) | (lowest > highest)
    places = np.select([fills, first, last], [(lowest + highest) / 2, lowest, highest], centres.clip(lowest, highest))
    for track, place in zip(group, places, strict=True):
        track.share(region, place)
    largest_first = sorted(group, key=lambda track: -track.size.prod())
    boxes = np.array([track.box for track in largest_first])
    hidden = np.tril(intersections(boxes, boxes), -1).max(axis=1) / areas(boxes)
    for track, share in zip(largest_first, hidden.tolist(), strict=True):
        track.eclipsed = share > _ECLIPSE
