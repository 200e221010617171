"""Masks, boxes and counts on real road videos, without a model: `python -m benchmarks.studies.traffic`."""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import rich
from rich.table import Table
from scipy.optimize import linear_sum_assignment

from benchmarks.harness import DATA
from benchmarks.studies.clips import MOVING, SHADOW, UNLABELLED, Trouble, frames, lighting, long_shadows, shake
from kernelgate_core.arrays import Bytes, Flags
from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.video import masks
from kernelgate_core.camera.video.blobs import LEAST_AREA
from kernelgate_core.camera.video.motion import MotionFinder
from kernelgate_core.camera.video.traffic import Line, Traffic
from kernelgate_core.imaging.boxes import Box, overlaps

_WARM_UP_FRAMES = 50
_CLEAR_PIXELS = 8  # how far past a line a labelled centre must be
_FAR = 10_000


def _upright(*places: int) -> list[Line]:
    return [Line(f"x={x}", x, 0, x, _FAR) for x in places]


def _level(*places: int) -> list[Line]:
    return [Line(f"y={y}", 0, y, _FAR, y) for y in places]


_LINES = {
    "pedestrians": _upright(*range(160, 720, 80)),
    "highway_day_wet": _level(350, 400, 450),
    "highway_night": _level(350, 400, 450),
    "london_cam03601_2019-06-28": _level(150, 180, 210),
    "london_cam03601_2019-07-02": _level(150, 180, 210),
    "london_cam07355_2019-06-28": _level(150, 180, 210),
    "camera_turned_away": _level(150, 180, 210),
}


class _Label(NamedTuple):
    box: Box
    track: str | None
    moving: bool


def main() -> None:
    cv2.setNumThreads(1)
    table = Table("scene", "synthetic trouble", "F-measure", "OpenCV KNN", "resets")
    for scene, name, trouble in _mask_cases():
        table.add_row(scene, name, *_score_masks(scene, trouble))
    rich.print(table)
    table = Table("clip", "precision", "recall", "counted", "reference", "from labelled boxes")
    for clip, lines in _LINES.items():
        table.add_row(clip, *_score_clip(clip, lines))
    rich.print(table)


def _mask_cases() -> Iterator[tuple[str, str, Trouble]]:
    for scene in ("cdnet-highway", "aton-highway2"):
        yield scene, "none", lambda rgb, truth, _: (rgb, truth)
        yield scene, "long shadows, 35% light", long_shadows((-1, 0.1), (0.33, 0.35, 0.42))
        yield scene, "long shadows, 22% light", long_shadows((0.9, 0.3), (0.2, 0.22, 0.28))
        yield scene, "shake", shake(pixels=4, degrees=0.7)
        yield scene, "light swings by 40%", lighting(lambda seconds: 1 - 0.4 * math.sin(seconds / 2))
        yield scene, "light halves at 25 s", lighting(lambda seconds: 1 if seconds < 25 else 0.5)


def _score_masks(scene: str, trouble: Trouble) -> tuple[str, str, str]:
    """Our F-measure over pixels, the peer's with or without its shadow test, and our resets."""
    folder, finder, knn = DATA / "motion" / scene, MotionFinder(), cv2.createBackgroundSubtractorKNN()
    tallies, resets = np.zeros((3, 2)), 0
    for index, (rgb, seconds) in enumerate(frames(folder / "video.mp4")):
        path = folder / "masks" / f"{index:06}.png"
        truth = cv2.imread(path, cv2.IMREAD_GRAYSCALE) if path.exists() else np.full(rgb.shape[:2], UNLABELLED)
        rgb, truth = trouble(rgb, np.asarray(truth, np.uint8), seconds)
        motion = finder.find(rgb, seconds)
        marked = knn.apply(rgb)
        theirs = [_cleaned(marked == MOVING), _cleaned(marked > 0)]
        resets += motion.reset
        if index >= _WARM_UP_FRAMES:
            tallies += [_tally(mask, truth) for mask in (motion.mask, *theirs)]
    ours, *peers = (2 * hits / (2 * hits + errors) for hits, errors in tallies)
    return f"{ours:.3f}", f"{max(peers):.3f}", str(resets)


def _cleaned(mask: Flags) -> Flags:
    return masks.larger(masks.closed(masks.opened(mask.view(np.uint8), 1), 3), LEAST_AREA).view(np.bool_)


def _tally(mask: Flags, truth: Bytes) -> tuple[int, int]:
    """Hits and errors. Shadow counts as background."""
    moving = truth == MOVING
    return int((mask & moving).sum()), int((mask & (truth <= SHADOW) | ~mask & moving).sum())


def _score_clip(clip: str, lines: Sequence[Line]) -> list[str]:
    """Tracked boxes against the labelled moving ones, at an overlap of a half, and crossings of each line."""
    labels, finder, found, labelled = _labels(clip), MotionFinder(), [], []
    for index, (rgb, seconds) in enumerate(frames(DATA / "traffic" / f"{clip}.mp4")):
        motion = finder.find(rgb, seconds)
        found.append(([Box(*box) for box in motion.boxes.tolist()], seconds, motion.reset))
        labelled.append(([label.box for label in labels[index]], seconds, False))
    (tracked, counted), (_, linked) = _follow(found, lines), _follow(labelled, lines)
    wanted = [[label.box for label in labels[index] if label.moving] for index in range(len(found))]
    hits = sum(map(_matches, tracked, wanted))
    shares = [f"{hits / max(sum(map(len, boxes)), 1):.2f}" for boxes in (tracked, wanted)]
    counts = (counted, _labelled_crossings(labels, lines), linked)
    return shares + ["" if c is None else " ".join(str(c[line.name]) for line in lines) for c in counts]


def _follow(
    stream: Iterable[tuple[list[Box], float, bool]], lines: Sequence[Line]
) -> tuple[list[list[Box]], Counter[str]]:
    traffic, tracked, counts = Traffic(lines), [], Counter[str]()
    for boxes, seconds, reset in stream:
        objects, crossings = traffic.update([Detection(box, "", 1) for box in boxes], seconds, reset)
        tracked.append([one.box for one in objects])
        counts.update(crossing.line for crossing in crossings)
    return tracked, counts


def _matches(found: list[Box], wanted: list[Box]) -> int:
    close = overlaps(np.reshape(found, (-1, 4)), np.reshape(wanted, (-1, 4))) >= 0.5
    return int(close[linear_sum_assignment(close, maximize=True)].sum())


def _labels(clip: str) -> defaultdict[int, list[_Label]]:
    labels, path = defaultdict[int, list[_Label]](list), DATA / "traffic" / f"{clip}.csv"
    for row in csv.DictReader(path.read_text().splitlines() if path.exists() else []):
        moving = "1" not in (row.get("stopped"), row.get("parked"))
        labels[int(row["frame"])].append(_Label(Box(*(float(row[key]) for key in "xywh")), row.get("track"), moving))
    return labels


def _labelled_crossings(labels: dict[int, list[_Label]], lines: Sequence[Line]) -> Counter[str] | None:
    """By the labels' own tracks, if they have any."""
    counts, sides = Counter[str](), dict[tuple[Line, str], bool]()
    for label in (label for index in sorted(labels) for label in labels[index]):
        if label.track is None:
            return None
        for line in lines:
            _, across, _ = line.locate(label.box)
            if abs(across) > _CLEAR_PIXELS:
                counts[line.name] += sides.get((line, label.track), across > 0) != (across > 0)
                sides[line, label.track] = across > 0
    return counts


if __name__ == "__main__":
    main()
