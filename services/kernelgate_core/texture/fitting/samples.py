"""The labelled pixels that the machines learn from, and the folds that validate them."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from kernelgate_core.arrays import Flags, Ints
from kernelgate_core.dataset import path_groups
from kernelgate_core.errors import InputError
from kernelgate_core.run import Options
from kernelgate_core.svm.fitting.folds import FOLDS, NEVER_VALIDATED, assign_folds, sample_folds, sample_rows
from kernelgate_core.texture.fitting.labels import Labels
from kernelgate_core.texture.fitting.scenes import Scene

MOST_SAMPLES = 24_000
_FEWEST_A_CLASS = 3  # on average; fewer do not show how much a feature varies within a class
_BORDER_SHARE, _BORDER_WIDTH = 0.3, 24  # so much of a mask's sample lies within so many pixels of another class


@dataclass(frozen=True)
class Samples:
    """One value for each sampled pixel, in the order of the scenes."""

    scenes: Ints
    rows: Ints
    columns: Ints
    labels: Ints
    folds: Ints

    def __getitem__(self, chosen: Ints | Flags) -> Self:
        return type(self)(**{name: values[chosen] for name, values in vars(self).items()})

    def thinned(self, limit: int, seed: int) -> Ints:
        """The indices of at most so many samples, spread evenly over classes and folds."""
        return sample_folds(self.labels, self.folds, limit, seed)

    def places(self, cell: int = 1) -> tuple[Ints, Ints]:
        """Each sample's row and column, in cells of this many pixels a side."""
        return self.rows // cell, self.columns // cell

    @property
    def can_validate(self) -> bool:
        return len(np.unique(self.labels[self.folds != NEVER_VALIDATED])) > 1

    @property
    def fullest_fold(self) -> int:
        """The first of those with the most classes."""
        return max(range(FOLDS), key=lambda fold: len(np.unique(self.labels[self.folds == fold])))


@dataclass(frozen=True)
class Split:
    samples: Samples
    folds: list[Labels]  # for each scene, every pixel's fold
    unit: str  # what no fold splits, in the plural
    whole_images: bool
    notes: tuple[str, ...] = ()


def split_scenes(scenes: list[Scene], classes: int, options: Options) -> Split:
    """Sample each class of each scene alike, and keep together the largest units of which there are enough."""
    samples, paths = _draw(scenes, classes, options.seed), [scene.path for scene in scenes]
    groups, files = path_groups(paths, options.group_by), np.unique(paths, return_inverse=True)[1]
    pages = np.unique([f"{scene.path}/{scene.page}" for scene in scenes], return_inverse=True)[1]

    def enough(units: Ints, least: int) -> bool:
        of_classes = (np.unique(units[samples.scenes[samples.labels == label]]) for label in range(classes))
        return bool(units.max() + 1 >= least) and min(map(len, of_classes)) >= 3

    subfolders = groups.max() < files.max()
    if options.group_by or (subfolders and enough(groups, 3)):
        return _by_scenes(scenes, samples, groups, "groups of images", options.seed)
    if enough(files, FOLDS):
        split = _by_scenes(scenes, samples, files, "images", options.seed)
    elif enough(pages, FOLDS):
        split = _by_scenes(scenes, samples, pages, "pages", options.seed)
    else:
        split = _by_pieces(scenes, samples, pages, options.seed)
    ignored = "Subfolders were not kept apart in validation, since a class occurs in fewer than three of them."
    return replace(split, notes=(ignored, *split.notes)) if subfolders else split


def _by_scenes(scenes: list[Scene], samples: Samples, units: Ints, name: str, seed: int) -> Split:
    folds = _folds(samples.labels, units[samples.scenes], seed)
    of_unit = _lookup(units[samples.scenes], folds, len(scenes))
    maps = [np.broadcast_to(of_unit[unit], scene.labels.shape) for scene, unit in zip(scenes, units, strict=True)]
    return Split(replace(samples, folds=folds), maps, name, whole_images=True)


def _by_pieces(scenes: list[Scene], samples: Samples, pages: Ints, seed: int) -> Split:
    most, of_samples = max(int(scene.pieces.max()) for scene in scenes) + 1, pages[samples.scenes]
    pieces = np.concatenate([scene.pieces[samples[samples.scenes == i].places()] for i, scene in enumerate(scenes)])
    folds = _folds(samples.labels, of_samples * most + pieces, seed)
    maps = [
        _lookup(pieces[of_samples == page], folds[of_samples == page], most)[scene.pieces]
        for scene, page in zip(scenes, pages, strict=True)
    ]
    name = "blocks" if all(scene.full for scene in scenes) else "strokes or scattered pixels"
    note = "The held-out pixels share their images with training pixels, so new images may score lower."
    return Split(replace(samples, folds=folds), maps, name, whole_images=False, notes=(note,))


def _folds(labels: Ints, units: Ints, seed: int) -> Ints:
    """A class with a few units of its own takes the first folds, so that one fold can measure all classes."""
    folds = assign_folds(labels, units, seed)
    for label in np.unique(labels):
        own = (labels == label) & (folds != NEVER_VALIDATED)
        if not np.isin(units[own], units[labels != label]).any():
            folds[own] = np.unique(folds[own], return_inverse=True)[1]
    return folds


def _draw(scenes: list[Scene], classes: int, seed: int) -> Samples:
    rng, drawn = np.random.default_rng(seed), []
    for index, scene in enumerate(scenes):
        for label in range(classes):
            found = _pick(scene, label, MOST_SAMPLES // len(scenes) + 1, rng)
            drawn.append(np.broadcast_arrays(index, *np.divmod(found, scene.labels.shape[1]), label, NEVER_VALIDATED))
    samples = Samples(*np.hstack(drawn))
    if len(samples.labels) < _FEWEST_A_CLASS * classes:
        raise InputError(f"Only {len(samples.labels)} pixels are labelled; label at least {_FEWEST_A_CLASS} a class.")
    return samples[sample_rows(samples.labels, MOST_SAMPLES, seed)]


def _pick(scene: Scene, label: int, count: int, rng: np.random.Generator) -> Ints:
    """Flat indices of at most so many of a class's pixels."""
    own = (scene.labels == label).view(np.uint8)
    found = np.flatnonzero(own)
    if len(found) <= count or not scene.full:
        return rng.choice(found, min(count, len(found)), replace=False)
    border = np.flatnonzero(own > cv2.erode(own, np.ones((2 * _BORDER_WIDTH + 1,) * 2, np.uint8)))
    near = rng.choice(border, min(len(border), int(_BORDER_SHARE * count)), replace=False)
    return np.union1d(near, rng.choice(found, count - len(near), replace=False))


def _lookup(groups: Ints, folds: Ints, count: int) -> Labels:
    """Each of `count` groups' fold."""
    table = np.full(count, NEVER_VALIDATED, np.int8)
    table[groups] = folds
    return table
