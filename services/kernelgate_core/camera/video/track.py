"""One object's place, speed, size and label, estimated from the boxes that it was seen in."""

import math
from collections import defaultdict

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.camera.detection import Detection
from kernelgate_core.imaging.boxes import Box

# Lengths are in units of the object's size, the square root of its area, so they hold at any resolution.
BOX_VARIANCE = 0.12**2  # of a box's centre
_SHARED_VARIANCE = 5 * BOX_VARIANCE  # of a centre that is inferred from a shared region
_FIRST_SPREAD = (BOX_VARIANCE, 0.0, 3.0**2)  # a new object may cover three times its size a second
_SPEED_DRIFT = 0.6  # in one second
_STANDING_RADIUS = 0.25
_SIZE_SECONDS = 0.4  # time constant
_STANDING_SECONDS = 3.0
_BLIP_SECONDS, _LOST_SECONDS, _PARKED_SECONDS = 0.15, 0.8, 600.0  # how long each kind of track waits for a region
_SHARING_SECONDS = 3.0
_LONGEST_STEP_SECONDS = 2.0


class Track:
    """A constant-velocity Kalman filter. `number` is None until the track has been seen enough to be believed."""

    def __init__(self, detection: Detection) -> None:
        self.number: int | None = None
        self.box = detection.box
        self.centre, self.size = _centre_and_size(detection.box)
        self.sightings = 1
        self.misses = 0  # frames since it was in a region, its own or a shared one
        self.travelled = False  # further than its own size, which leaves and flicker do not
        self.eclipsed = False  # by a larger track in a shared region
        self._velocity = np.zeros(2)
        # Variance of the place, its covariance with the speed, and variance of the speed; x and y share them.
        self._spread = _FIRST_SPREAD
        self._origin = self._stand = self.centre
        self._standing = 0.0  # seconds near `_stand`
        self._unseen = 0.0  # seconds since it was in a region
        self._unowned = 0.0  # seconds since it had one to itself
        self._votes: defaultdict[str, float] = defaultdict(float)
        self._ballots = 0
        self._vote(detection)

    @property
    def label(self) -> str:
        return max(self._votes, key=self._votes.__getitem__, default="")

    @property
    def score(self) -> float:
        """The label's mean score over the track's life; a sighting under another label counts as 0."""
        return self._votes[self.label] / self._ballots if self._ballots else 0.0

    @property
    def variance(self) -> float:
        """Of the next box's centre around the expected one."""
        return self._spread[0] + BOX_VARIANCE

    @property
    def expected(self) -> Box:
        (x, y), (width, height) = self.centre.tolist(), self.size.tolist()
        return Box(x - width / 2, y - height / 2, width, height)

    @property
    def parked(self) -> bool:
        """A vehicle that stands long enough becomes background; its track waits there, so that it is counted once."""
        return self.travelled and self._standing > _STANDING_SECONDS

    @property
    def alive(self) -> bool:
        if self.parked:
            return self._unowned <= _PARKED_SECONDS
        patience = _BLIP_SECONDS if self.number is None else _LOST_SECONDS
        return self._unseen <= (_LONGEST_STEP_SECONDS if self.misses == 1 else patience) and (
            self._unowned <= _SHARING_SECONDS
        )

    def advance(self, step: float) -> None:
        self._unseen += step
        self._unowned += step
        self.misses += 1
        if self.parked and self.misses > 1:
            return
        step = min(step, _LONGEST_STEP_SECONDS)
        place, both, speed = self._spread
        drift = _SPEED_DRIFT**2 * step
        place += step * (2 * both + step * (speed + drift / 3))
        self._spread = (place, both + step * (speed + drift / 2), speed + drift)
        self.centre = self.centre + step * self._velocity

    def see(self, detection: Detection) -> None:
        centre, size = _centre_and_size(detection.box)
        self._correct(centre, BOX_VARIANCE)
        self.sightings += 1
        self.size = self.size + (size - self.size) * max(
            -math.expm1(-self._unowned / _SIZE_SECONDS), 1 / self.sightings
        )
        unit = math.sqrt(self.size.prod())
        self.travelled |= math.dist(self.centre, self._origin) > unit
        self._standing += self._unowned
        if math.dist(self.centre, self._stand) > _STANDING_RADIUS * unit:
            self._stand, self._standing = self.centre, 0.0
        self.box, self._unowned, self.eclipsed = detection.box, 0.0, False
        self._vote(detection)

    def share(self, region: Box, centre: Doubles) -> None:
        """Go on inside a region that holds other objects too. Its label is none of theirs, so it casts no vote."""
        self._correct(centre, _SHARED_VARIANCE)
        self.size = np.minimum(self.size, _centre_and_size(region)[1])
        self.box = self.expected

    def _vote(self, detection: Detection) -> None:
        if detection.label:
            self._votes[detection.label] += detection.score
            self._ballots += 1

    def _correct(self, centre: Doubles, variance: float) -> None:
        place, both, speed = self._spread
        place_gain, speed_gain = place / (place + variance), both / (place + variance)
        error = centre - self.centre
        self.centre = self.centre + place_gain * error
        self._velocity = self._velocity + speed_gain * error
        self._spread = (place * (1 - place_gain), both * (1 - place_gain), speed - speed_gain * both)
        self._unseen, self.misses = 0.0, 0


def _centre_and_size(box: Box) -> tuple[Doubles, Doubles]:
    centre = np.array([box.x + box.width / 2, box.y + box.height / 2], np.float64)
    return centre, np.array([max(box.width, 1), max(box.height, 1)], np.float64)
