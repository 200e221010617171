"""Whole images with boxes in the YOLO text format: a line `class x y width height` for each object."""

from collections.abc import Mapping
from pathlib import PurePosixPath

import numpy as np
import yaml

from kernelgate_core.arrays import Bytes, Doubles
from kernelgate_core.camera.detector import BACKGROUND
from kernelgate_core.camera.fitting.grouping import runs_of_neighbours
from kernelgate_core.camera.fitting.scenes import Scene, Scenes
from kernelgate_core.dataset import Dataset, path_groups, read_each
from kernelgate_core.errors import InputError
from kernelgate_core.imaging.decode import decode_rgb
from kernelgate_core.imaging.transforms import shrink, to_grey
from kernelgate_core.run import Run
from kernelgate_core.svm.fitting.folds import assign_folds, sample_rows

MAX_IMAGES = 400
_LONGEST_SIDE = 1920
_CONTEXT = 1.25
_SMALLEST_SIDE = 2  # pixels; a thinner box is a slip of the mouse
_NAME_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")
_NOT_IMAGES = (".txt", ".yaml", ".yml", ".names", ".labels", ".data", ".cache", ".json")


def is_yolo(data: Dataset) -> bool:
    return bool(_label_files(data))


def read_yolo(data: Dataset, run: Run) -> Scenes:
    images, label_file = _images(data), _label_files(data)
    rows = [
        _parse(label_file[path], data[label_file[path]]) if path in label_file else _parse("", b"") for path in images
    ]
    numbers, counts = np.unique(np.concatenate(rows)[:, 0].astype(int), return_counts=True)
    if not len(numbers):
        raise InputError("The YOLO label files hold no box; label some objects.")
    names = _names(data)
    named = [names.get(number, str(number)) for number in numbers.tolist()]
    if BACKGROUND in named:
        raise InputError(f"A YOLO class is named '{BACKGROUND}', which stands for all that has no box; rename it.")
    classes = (BACKGROUND, *dict.fromkeys(named))
    label_of = np.array([classes.index(name) for name in named])
    kinds = [np.searchsorted(numbers, boxes[:, 0]) for boxes in rows]

    # An image stands for its rarest class, so that sampling and folds lose none.
    rarest = np.array([label_of[kind[counts[kind].argmin()]] if len(kind) else 0 for kind in kinds])
    groups = path_groups(images, run.options.group_by) if run.options.group_by else np.arange(len(images))
    groups = runs_of_neighbours(images, np.zeros(len(images), np.int64), groups)
    used = sample_rows(rarest, MAX_IMAGES, run.options.seed)
    folds = assign_folds(rarest[used], groups[used], run.options.seed)

    scenes = []
    for i, fold, grey in zip(used, folds, read_each(data, [images[i] for i in used], _read, run), strict=True):
        boxes = (rows[i][:, 1:] * np.tile(grey.shape[::-1], 2)).astype(np.float32)
        real = boxes[:, 2:].min(axis=1) >= _SMALLEST_SIDE
        scenes.append(Scene(grey, boxes[real], label_of[kinds[i]][real], int(fold), images[i]))
    notes = []
    if bare := [path for path in images if path not in label_file]:
        notes.append(f"{len(bare):,} of the images have no label file, and were taken to show no object.")
    if len(used) < len(images):
        notes.append(f"A sample of {len(used):,} of the {len(images):,} images was used.")
    return Scenes(classes, tuple(scenes), "images", _CONTEXT, tuple(notes))


def _read(file: bytes) -> Bytes:
    return shrink(to_grey(decode_rgb(file)), _LONGEST_SIDE)


def _images(data: Dataset) -> list[str]:
    return sorted(path for path in data if not path.lower().endswith(_NOT_IMAGES))


def _label_files(data: Dataset) -> dict[str, str]:
    """Each image's label file, which lies beside it or in the `labels` twin of its `images` folder."""
    found = {}
    for image in _images(data):
        beside = str(PurePosixPath(image).with_suffix(".txt"))
        apart = "/labels/".join(f"/{beside}".rsplit("/images/", 1))[1:]
        if path := next((path for path in (apart, beside) if path in data), None):
            found[image] = path
    return found


def _parse(path: str, file: bytes) -> Doubles:
    """(objects, 5): the class number, then x, y, width and height as shares of the image, cut off at its edges."""
    rows = []
    for number, line in enumerate(file.decode("utf-8-sig", "replace").splitlines(), 1):
        if line.strip():
            try:
                rows.append(_parse_line(line))
            except ValueError as error:
                raise InputError(
                    f"{path}, line {number}: expected a class number, then the centre's x and y, the width and the"
                    " height, each as a share of the image from 0 to 1."
                ) from error
    return np.array(rows).reshape(-1, 5)


def _parse_line(line: str) -> Doubles:
    """A box, which may be followed by a confidence, or a polygon, which gives its bounding box."""
    kind, *words = line.split()
    values = np.array(words, float)
    if not (0 <= int(kind) < 1_000_000 and len(values) >= 4 and (np.abs(values - 0.5) <= 1).all()):
        raise ValueError(line)
    corners = values[:2] + np.outer([-0.5, 0.5], values[2:4]) if len(values) <= 5 else values.reshape(-1, 2)
    corners = corners.clip(0, 1)
    return np.array([int(kind), *corners.min(axis=0), *np.ptp(corners, axis=0)])


def _names(data: Dataset) -> Mapping[int, str]:
    """Class names by number, from `names` in a YAML file or from a list with one name a line."""
    for path in sorted(data):
        if path.endswith((".yaml", ".yml")):
            try:
                document = yaml.load(data[path], yaml.BaseLoader)  # every scalar stays a string
            except (yaml.YAMLError, RecursionError) as error:
                raise InputError(f"{path} is not valid YAML; correct it, or list the names in classes.txt.") from error
            names = document.get("names") if isinstance(document, dict) else None
            if isinstance(names, list | dict):
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(key): name for key, name in pairs if str(key).isdecimal() and isinstance(name, str)}
        elif path.endswith(".names") or PurePosixPath(path).name in _NAME_LISTS:
            lines = data[path].decode("utf-8-sig", "replace").splitlines()
            return {number: line.strip() for number, line in enumerate(lines) if line.strip()}
    return {}
