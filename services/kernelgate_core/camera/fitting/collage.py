"""Synthetic scenes from folders of crops: objects pasted on a patchwork of backgrounds.

A detector meets far more background than objects, and parts of objects in every framing. Crops alone show neither.
"""

from collections.abc import Sequence

import numpy as np

from kernelgate_core.arrays import Bytes, Ints
from kernelgate_core.camera.detector import BACKGROUND
from kernelgate_core.camera.fitting.grouping import runs_of_neighbours
from kernelgate_core.camera.fitting.scenes import Scene, Scenes
from kernelgate_core.camera.patches import cut
from kernelgate_core.dataset import Dataset, class_folders, read_each
from kernelgate_core.errors import InputError
from kernelgate_core.imaging.decode import decode_rgb
from kernelgate_core.imaging.transforms import mirror, resize, shrink, to_grey
from kernelgate_core.run import Run
from kernelgate_core.svm.fitting.folds import assign_folds, sample_rows

MAX_CROPS = 3000
_OBJECT_SIDE, _BACKGROUND_SIDE = 160, 1280  # larger images are shrunk to these
_FULL_BACKGROUNDS = 300  # more are shrunk further, to take no more memory than so many
_SMALLEST_PATCH = 16  # pixels a side
_PASTED, _MOST_REPEATS = 300, 4  # few objects are pasted several times, so that the scenes show enough background
_GRID = 2  # objects along each side of a scene
_ROOM = 2  # each has a slot of this many times its width and height
_LARGEST_ZOOM = 2.0
_NO_BOXES, _NO_LABELS = np.empty((0, 4), np.float32), np.empty(0, np.int64)


def read_folders(data: Dataset, run: Run) -> Scenes:
    folders = class_folders(data, run.options.group_by)
    if BACKGROUND not in folders.classes or len(folders.classes) < 2:
        raise InputError(
            f"The data has the folders {', '.join(folders.classes)}; a detector needs '{BACKGROUND}' and a folder of"
            " crops for each kind of object, or whole images with YOLO label files."
        )
    classes = (BACKGROUND, *(label for label in folders.classes if label != BACKGROUND))
    labels = folders.labels_among(classes)
    used = sample_rows(labels, MAX_CROPS, run.options.seed)
    groups = runs_of_neighbours(folders.paths, labels, folders.groups)[used]
    paths, labels = np.array(folders.paths)[used], labels[used]
    folds = assign_folds(labels, groups, run.options.seed)

    def read(which: Ints, side: int) -> dict[int, Bytes]:
        images = read_each(data, paths[which].tolist(), lambda file: shrink(to_grey(decode_rgb(file)), side), run)
        return dict(zip(which.tolist(), images, strict=True))

    objects, empty = read(np.flatnonzero(labels), _OBJECT_SIDE), np.flatnonzero(labels == 0)
    grounds = read(empty, round(_BACKGROUND_SIDE * min(1, _FULL_BACKGROUNDS / len(empty)) ** 0.5))
    roomy = (_GRID * _ROOM) ** 2 * np.median([crop.size for crop in objects.values()])
    scenes = [
        Scene(ground, _NO_BOXES, _NO_LABELS, int(folds[i]), str(paths[i]))
        for i, ground in grounds.items()
        if ground.size >= roomy
    ]
    rng, repeats = np.random.default_rng(run.options.seed), min(-(-_PASTED // len(objects)), _MOST_REPEATS)
    for fold in np.unique(folds[labels > 0]).tolist():
        backdrops = [ground for i, ground in grounds.items() if folds[i] == fold] or list(grounds.values())
        members = rng.permutation(np.flatnonzero((folds == fold) & (labels > 0)).repeat(repeats))
        for few in np.array_split(members, -(-len(members) // _GRID**2)):
            grey, boxes = _paste([objects[i] for i in few], backdrops, rng)
            sources = tuple(paths[few].tolist())
            scenes.append(Scene(grey, boxes.astype(np.float32), labels[few], fold, "a synthetic scene", sources))

    notes = ["Real scenes are harder than pasted crops: evaluate on whole images with YOLO labels if you have some."]
    if len(used) < len(folders.paths):
        notes.append(f"A sample of {len(used):,} of the {len(folders.paths):,} images was used.")
    if set(folds[labels > 0].tolist()) - set(folds[labels == 0].tolist()):
        notes.append("There are too few separate backgrounds to keep some unseen, so false alarms are understated.")
    return Scenes(classes, tuple(scenes), "synthetic scenes made of the crops", 1.0, tuple(notes))


def _paste(crops: Sequence[Bytes], grounds: Sequence[Bytes], rng: np.random.Generator) -> tuple[Bytes, Ints]:
    """An image with each crop somewhere in a slot of its own, and their boxes."""
    crops = [_zoomed(crop, rng) for crop in crops]
    sizes = np.array([crop.shape[::-1] for crop in crops])
    slot = sizes.max(axis=0) * _ROOM
    places = np.column_stack(np.divmod(np.arange(len(crops)), _GRID))
    corners = places * slot + rng.integers(slot - sizes)
    image = _patchwork(grounds, slot[0] * _GRID, slot[1] * _GRID, rng)
    for crop, (x, y) in zip(crops, corners, strict=True):
        image[y : y + crop.shape[0], x : x + crop.shape[1]] = crop
    return image, np.hstack([corners, sizes])


def _patchwork(grounds: Sequence[Bytes], width: int, height: int, rng: np.random.Generator) -> Bytes:
    """Rows of backgrounds, some mirrored, each row at one zoom."""
    image, y = np.empty((height, width), np.uint8), 0
    while y < height:
        x, high = 0, 0
        while x < width:
            ground = grounds[int(rng.integers(len(grounds)))]
            ground = resize(ground, (max(ground.shape[1], _SMALLEST_PATCH), max(ground.shape[0], _SMALLEST_PATCH)))
            size = np.minimum(ground.shape[::-1], (width, high or height))
            piece = cut(ground, np.append(rng.integers(ground.shape[::-1] - size + 1), size))
            piece = mirror(piece) if rng.random() < 0.5 else piece
            piece = resize(piece, (piece.shape[1] * high // piece.shape[0], high)) if high else _zoomed(piece, rng)
            image[y : y + piece.shape[0], x : x + piece.shape[1]] = piece[: height - y, : width - x]
            x, high = x + piece.shape[1], piece.shape[0]
        y += high
    return image


def _zoomed(image: Bytes, rng: np.random.Generator) -> Bytes:
    zoom = _LARGEST_ZOOM ** (rng.random() ** 2)
    return resize(image, (round(image.shape[1] * zoom), round(image.shape[0] * zoom)))
