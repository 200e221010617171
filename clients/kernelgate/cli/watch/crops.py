"""Saving crops to sort and train on: a folder for each class, and in it a subfolder for each track."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from kernelgate.camera import TrackedObject
from kernelgate.cli.folder import OutputFolder
from kernelgate.video.decoding import Frame

CROPS_A_TRACK = 8
UNSORTED = "unsorted"
_FORGET_SECONDS = 5


@dataclass
class _Track:
    label: str = ""
    seen: float = 0
    due: float = 0
    gap: float = 0.25  # seconds between crops, which doubles whenever there are too many
    crops: list[tuple[int, Image.Image]] = field(default_factory=list)


class CropCollector:
    """A track's crops are written when it has ended, since only then is its class settled."""

    def __init__(self, folder: Path, source: str) -> None:
        self._folder, self._name = OutputFolder(folder).path, _safe(Path(source).stem)
        self._classes: dict[str, OutputFolder] = {}
        self._tracks: dict[int, _Track] = {}

    def add(self, number: int, frame: Frame, objects: Sequence[TrackedObject]) -> None:
        for tracked in objects:
            track = self._tracks.setdefault(tracked.track, _Track())
            track.label, track.seen, box = tracked.label, frame.seconds, tracked.box
            left, top, right, bottom = (max(0, round(v)) for v in (box.x, box.y, box.x + box.width, box.y + box.height))
            if frame.seconds >= track.due and (pixels := frame.rgb[top:bottom, left:right]).size:
                track.crops.append((number, Image.fromarray(pixels)))
                if len(track.crops) > CROPS_A_TRACK:
                    track.crops, track.gap = track.crops[::2], 2 * track.gap
                track.due = frame.seconds + track.gap
        for ended in [key for key, track in self._tracks.items() if frame.seconds - track.seen > _FORGET_SECONDS]:
            self._write(ended)

    def close(self) -> None:
        for key in list(self._tracks):
            self._write(key)

    def _write(self, key: int) -> None:
        track = self._tracks.pop(key)
        label = _safe(track.label) or UNSORTED
        if label not in self._classes:
            self._classes[label] = OutputFolder(self._folder / label)
        of_class = self._classes[label]
        folder = OutputFolder(of_class.path / of_class.claim(f"{self._name}-track{key:05}"))
        for number, crop in track.crops:
            folder.save(crop, f"{number:06}.png")


def _safe(name: str) -> str:
    return re.sub(r"[^\w -]", "_", name)[:80]
