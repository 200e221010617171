"""The detector on the UIUC cars, at several sizes, and on traffic videos whose frames are given in the YOLO format."""

import csv
from collections import defaultdict

import cv2
import numpy as np
import rich
from rich.table import Table

from benchmarks.harness import DATA
from benchmarks.studies.clips import frames
from benchmarks.studies.folders import files
from kernelgate_core.arrays import Bytes
from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.detector import Detector
from kernelgate_core.camera.fitting import detect
from kernelgate_core.dataset import Dataset
from kernelgate_core.imaging.boxes import Box
from kernelgate_core.imaging.decode import decode_rgb
from kernelgate_core.run import Options, Run

_ZOOMS = (0.7, 1, 2, 4)
_CLIPS = {"pedestrians": "pedestrian", "highway_day_wet": "vehicle", "highway_night": "vehicle"}


def detections(model: Detector, rgb: Bytes) -> list[Detection]:
    regions = model.describe(rgb)
    return model.conclude(regions, model.classifier.score(regions.descriptors))


def labelled_frames(clip: str, start: float, end: float, count: int) -> Dataset:
    """A YOLO data set of one class, from frames spread between two shares of a clip's length."""
    boxes = defaultdict(list)
    for row in csv.DictReader((DATA / "traffic" / f"{clip}.csv").read_text().splitlines()):
        boxes[int(row["frame"])].append([float(row[side]) for side in "xywh"])
    chosen = set((np.linspace(start, end, count) * max(boxes)).astype(int).tolist())
    data = {"classes.txt": _CLIPS[clip].encode()}
    for number, (rgb, _) in enumerate(frames(DATA / "traffic" / f"{clip}.mp4")):
        if number in chosen:
            high, wide = rgb.shape[:2]
            lines = [
                f"0 {(x + w / 2) / wide} {(y + h / 2) / high} {w / wide} {h / high}" for x, y, w, h in boxes[number]
            ]
            data[f"images/{number}.bmp"] = cv2.imencode(".bmp", rgb[..., ::-1])[1].tobytes()
            data[f"labels/{number}.txt"] = "\n".join(lines).encode()
    return data


def uiuc(model: Detector, zoom: float) -> tuple[float, float, float]:
    """F-measure, precision and recall on the test scenes, resized by `zoom`."""
    cars = defaultdict(list)
    for row in csv.DictReader((DATA / "cars" / "test" / "boxes.csv").read_text().splitlines()):
        cars[row["file"]].append(Box(*(zoom * float(row[side]) for side in Box._fields)))
    hits, said, total = 0, 0, sum(map(len, cars.values()))
    for name, file in files(DATA / "cars" / "test" / "images").items():
        rgb = np.asarray(cv2.resize(decode_rgb(file), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), np.uint8)
        for found in detections(model, rgb):
            said += 1
            if car := next((car for car in cars[name] if _close(found.box, car)), None):
                cars[name].remove(car)
                hits += 1
    return 2 * hits / (said + total), hits / max(said, 1), hits / total


def _close(box: Box, car: Box) -> bool:
    """UIUC's multi-scale rule: the errors of centre and width lie in an ellipsoid of a quarter of the car's size."""
    across = (box.x - car.x + (box.width - car.width) / 2) / car.width
    down = (box.y - car.y + (box.height - car.height) / 2) / car.height
    return across**2 + down**2 + (box.width / car.width - 1) ** 2 <= 0.25**2


def main() -> None:
    table = Table("data", "recipe", "own report", "F-measure", "precision", "recall")

    def add(data: str, recipe: str, *figures: float) -> None:
        table.add_row(data, recipe, *(f"{figure:.3f}" for figure in figures))

    for recipe, zooms in (("default", _ZOOMS), ("classic", (1, 2))):
        trained = detect.train(files(DATA / "cars" / "train"), Run(Options(recipe=recipe)))
        for zoom in zooms:
            add(f"UIUC cars × {zoom}", recipe, trained.report.figures["f_measure"], *uiuc(trained.model, zoom))
    for clip in _CLIPS:
        trained = detect.train(labelled_frames(clip, 0, 0.6, 80), Run())
        later = detect.evaluate(trained.model, labelled_frames(clip, 0.65, 1, 30), Run()).figures
        add(
            clip,
            "default",
            trained.report.figures["f_measure"],
            later["f_measure"],
            later["precision"],
            later["recall"],
        )
    rich.print(table)


if __name__ == "__main__":
    main()
