"""A multi-scale scan of a 720p frame against OpenCV 4, with the same window, scales and stride, on one core."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, Comparison, peer, race, show
from benchmarks.studies.clips import frames
from benchmarks.studies.detection import detections, labelled_frames
from benchmarks.studies.folders import files
from kernelgate_core.arrays import Bytes
from kernelgate_core.camera.detector import Detector
from kernelgate_core.camera.fitting.detect import train
from kernelgate_core.imaging.transforms import resize, to_grey
from kernelgate_core.run import Options, Run

_PEER = "OpenCV 4 detectMultiScale"


def compare() -> Iterator[Comparison]:
    cv2.setNumThreads(1)
    rgb = resize(next(iter(frames(DATA / "traffic" / "pedestrians.mp4")))[0], (1280, 720))
    with threadpool_limits(1):
        people = train(labelled_frames("pedestrians", 0.1, 0.6, 20), Run(Options(recipe="classic"))).model
        cars = train(files(DATA / "cars" / "train"), Run()).model
        for model in (people, cars):
            yield from _race(model, rgb)


def _race(model: Detector, rgb: Bytes) -> Iterator[Comparison]:
    # OpenCV starts at the image's own size, and keeps its windows inside it.
    scanner = replace(model.scanner, zoom=(1.0, 1.0), padding=0)
    model, grey, cell = replace(model, scanner=scanner), to_grey(rgb), scanner.hog.cell
    width, height = scanner.templates[0].window(scanner.hog)
    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(image := str(Path(folder, "frame.png")), grey)
        with peer("opencv4", "opencv4_scan.py", image, width, height, cell, scanner.step) as opencv:
            times = race({"scan": lambda: scanner.propose(grey), "all": lambda: detections(model, rgb), _PEER: opencv})
    case = f"720p, {width}×{height} window, stride {cell}"
    yield Comparison(f"{case}: the scan", _PEER, times["scan"], times[_PEER], goal=3)
    yield Comparison(f"{case}: with the RBF stage too", _PEER, times["all"], times[_PEER])


if __name__ == "__main__":
    show(compare())
