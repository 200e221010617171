"""A small data set for each task, laid out as a user would, with inputs that the models have not seen."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from skimage import data as pictures
from sklearn.datasets import load_breast_cancer, load_wine

from kernelgate_core.arrays import Bytes
from kernelgate_server.demo import flames, streets
from kernelgate_server.demo.noise import clouds

TEXTURES = {1: "brick", 2: "grass", 3: "gravel"}
USUAL_TEST_RECORDS = 100  # the first rows of toll's unseen file; the rest are of the other class
_MOSAIC_SIDE = 256


def write_datasets(folder: Path, seed: int = 0) -> dict[str, Path]:
    """Each task's training data. Its unseen inputs are in `folder / "unseen" / task`."""
    writers = {
        "camera-detect": _cars,
        "camera-classify": _vehicles,
        "fire": _fires,
        "texture": _mosaics,
        "toll": _records,
        "table": _wines,
    }
    paths = {}
    for task, write in writers.items():
        (unseen := folder / "unseen" / task).mkdir(parents=True)
        paths[task] = write(np.random.default_rng(seed), folder / task, unseen)
    return paths


def _cars(rng: np.random.Generator, folder: Path, unseen: Path) -> Path:
    empty = [streets.street(rng) for _ in range(10)]
    _save(folder / "background", empty)
    _save(folder / "car", (streets.crop_of(rng, "car", empty[i % 10]) for i in range(60)))
    _save(unseen, (streets.busy_street(rng)[0] for _ in range(2)))
    return folder


def _vehicles(rng: np.random.Generator, folder: Path, unseen: Path) -> Path:
    empty = [streets.street(rng) for _ in range(5)]
    for kind in streets.KINDS:
        _save(folder / kind, (streets.crop_of(rng, kind, empty[i % 5]) for i in range(30)))
        streets.crop_of(rng, kind, streets.street(rng)).save(unseen / f"{kind}.png")
    return folder


def _fires(rng: np.random.Generator, folder: Path, unseen: Path) -> Path:
    _save(folder / "fire", (flames.fire_photo(rng) for _ in range(32)))
    _save(folder / "no_fire", (flames.fireless_photo(rng, distractor) for distractor in flames.DISTRACTORS * 8))
    for number, distractor in enumerate(flames.DISTRACTORS[:2]):
        flames.fire_photo(rng).save(unseen / f"fire{number}.png")
        flames.fireless_photo(rng, distractor).save(unseen / f"{distractor}.png")
    return folder


def mosaic(rng: np.random.Generator, half: int) -> tuple[Bytes, Bytes]:
    """Patches from the upper (0) or lower (1) half of three photographs, and each pixel's label."""
    side = _MOSAIC_SIDE
    y, x = np.mgrid[:side, : 2 * side]
    bands = (
        ((x + 0.5 * (y - side / 2) + 14 * clouds(rng, (2 * side, side), 96)) / (2 * side) * 3).clip(0, 2).astype(int)
    )
    labels = rng.permutation(list(TEXTURES))[bands].astype(np.uint8)
    photos = np.stack([getattr(pictures, name)()[half * side : (half + 1) * side] for name in TEXTURES.values()])
    return photos[labels - 1, y, x], labels


def _mosaics(rng: np.random.Generator, folder: Path, unseen: Path) -> Path:
    image, labels = mosaic(rng, 0)
    strokes = Image.new("1", image.shape[::-1])
    for x in range(20, strokes.width, 58):
        for y in range(20, strokes.height, 80):
            ImageDraw.Draw(strokes).line((x, y, x + int(rng.integers(-15, 16)), y + 45), 1, 3)
    _save(folder / "images", [Image.fromarray(image)])
    _save(folder / "labels", [Image.fromarray(labels * np.asarray(strokes))])
    _save(unseen, [Image.fromarray(mosaic(rng, 1)[0])])
    return folder


def _records(rng: np.random.Generator, folder: Path, unseen: Path) -> Path:
    table = load_breast_cancer()
    usual, other = (rng.permutation(table.data[table.target == target]) for target in (1, 0))
    _write(unseen / "records.csv", table.feature_names, [*usual[:USUAL_TEST_RECORDS], *other[:10]])
    return _write(folder.with_suffix(".csv"), table.feature_names, usual[USUAL_TEST_RECORDS:])


def _wines(rng: np.random.Generator, folder: Path, unseen: Path) -> Path:
    table = load_wine()
    rows = [[*table.data[i], f"cultivar {table.target[i] + 1}"] for i in rng.permutation(len(table.data))]
    _write(unseen / "wines.csv", [*table.feature_names, "cultivar"], rows[:30])
    return _write(folder.with_suffix(".csv"), [*table.feature_names, "cultivar"], rows[30:])


def _save(folder: Path, images: Iterable[Image.Image]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images):
        image.save(folder / f"{number:03}.png", compress_level=1)


def _write(path: Path, headers: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([headers, *rows])
    return path
