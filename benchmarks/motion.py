"""The moving-object pipeline on 720p against OpenCV's KNN subtractor alone, on one core; and a stream's memory."""

import itertools
import pickle
from collections.abc import Iterator

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, Comparison, race, show
from benchmarks.studies.clips import frames
from benchmarks.studies.folders import files
from kernelgate_core.arrays import Bytes
from kernelgate_core.camera.crops import CropModel
from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.fitting.classify import train
from kernelgate_core.camera.video.observer import CameraObserver
from kernelgate_core.camera.video.traffic import Line, Traffic
from kernelgate_core.imaging.boxes import Box
from kernelgate_core.run import Options, Run

_ROUNDS, _ROUND_FRAMES = 5, 30
_LONG_STREAM = 50_000


def compare() -> Iterator[Comparison]:
    cv2.setNumThreads(1)
    crops = files(DATA / "road-users" / "train")
    with threadpool_limits(1):
        model = train(crops, Run(Options(budget_seconds=10))).model
        for clip in ("highway_day_wet", "pedestrians"):
            yield _speed(model, clip)
        yield _memory()


def _speed(model: CropModel, clip: str) -> Comparison:
    source = itertools.islice(frames(DATA / "traffic" / f"{clip}.mp4"), (_ROUNDS + 1) * _ROUND_FRAMES)
    video = [(np.asarray(cv2.resize(rgb, (1280, 720)), np.uint8), seconds) for rgb, seconds in source]
    observer, traffic = CameraObserver(model, []), Traffic([Line("gate", 0, 450, 1280, 450)])
    knn = cv2.createBackgroundSubtractorKNN()
    for_us, for_them = iter(video), iter(video)

    def pipeline() -> None:
        for rgb, seconds in itertools.islice(for_us, _ROUND_FRAMES):
            regions = observer.observe(rgb, seconds).regions
            traffic.update(model.conclude(regions, model.classifier.score(regions.descriptors)), seconds)

    def subtractor() -> None:
        for rgb, _ in itertools.islice(for_them, _ROUND_FRAMES):
            knn.apply(rgb)

    ours, theirs = (t / _ROUND_FRAMES for t in race({"ours": pipeline, "theirs": subtractor}, _ROUNDS).values())
    return Comparison(f"720p frame, masks to counts, {clip}", "OpenCV KNN subtractor alone", ours, theirs, goal=2)


def _memory() -> Comparison:
    """The size of all that a stream keeps, on small synthetic frames in which a block passes every second."""
    observer, traffic, sizes = CameraObserver(None, []), Traffic([Line("gate", 32, 0, 32, 32)]), []
    for index in range(_LONG_STREAM):
        rgb: Bytes = np.full((32, 64, 3), 100, np.uint8)
        rgb[12:20, index % 25 * 4 :][:, :12] = 220
        boxes = observer.observe(rgb, index / 25).regions.boxes
        traffic.update([Detection(Box(*box), "", 1) for box in boxes.tolist()], index / 25)
        if index % 1000 == 10:
            sizes.append(len(pickle.dumps((observer, traffic))) / 1000)
    case = f"largest state in {_LONG_STREAM:,} frames, {traffic.next_track:,} tracks"
    return Comparison(case, "itself after 1,000 frames", max(sizes), sizes[1], goal=0.98, unit="kB")


if __name__ == "__main__":
    show(compare())
