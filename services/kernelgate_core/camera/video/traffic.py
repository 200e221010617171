"""One stream's tracks, and their crossings of count lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.video.clock import Clock
from kernelgate_core.camera.video.lines import Direction, Line, Passage
from kernelgate_core.camera.video.track import Track
from kernelgate_core.camera.video.tracker import Tracker
from kernelgate_core.imaging.boxes import Box

__all__ = ["Crossing", "Direction", "Line", "TrackedObject", "Traffic"]


@dataclass(frozen=True)
class TrackedObject:
    box: Box
    track: int
    label: str
    score: float


@dataclass(frozen=True)
class Crossing:
    line: str
    direction: Direction
    track: int
    label: str


@dataclass
class _Journey:
    passages: list[Passage]
    unreported: list[tuple[str, Direction]] = field(default_factory=list)  # held while the track is new or eclipsed


class Traffic:
    """Tracks are numbered from `first_track`."""

    def __init__(self, lines: Sequence[Line], first_track: int = 0) -> None:
        self._lines = tuple(lines)
        self._tracker = Tracker(first_track)
        self._journeys: dict[Track, _Journey] = {}
        self._clock = Clock()

    @property
    def next_track(self) -> int:
        return self._tracker.next_number

    def update(
        self, detections: Sequence[Detection], seconds: float, reset: bool = False
    ) -> tuple[list[TrackedObject], list[Crossing]]:
        """The objects in a frame, and the crossings that it completes. A reset ends every track."""
        if reset:
            self._tracker = Tracker(self.next_track)
        self._tracker.update(detections, self._clock.step(seconds))
        self._journeys = {
            track: self._journeys.get(track) or _Journey([Passage(line) for line in self._lines])
            for track in self._tracker.tracks
        }
        objects, crossings = [], []
        for track, journey in self._journeys.items():
            if track.misses:
                continue
            box = track.expected
            journey.unreported += [(p.line.name, way) for p in journey.passages if (way := p.follow(box))]
            if track.number is not None and not track.eclipsed:
                objects.append(TrackedObject(track.box, track.number, track.label, track.score))
                crossings += [Crossing(line, way, track.number, track.label) for line, way in journey.unreported]
                journey.unreported.clear()
        return objects, crossings
