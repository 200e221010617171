"""The labelled pixels that the machines learn from, and the folds that validate them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kernelgate_core.arrays import Flags, Floats, Ints
from kernelgate_core.dataset import path_groups
from kernelgate_core.run import Options
from kernelgate_core.svm.fitting.folds import FOLDS, NEVER_VALIDATED, assign_folds, sample_rows
from kernelgate_core.texture.fitting.labels import Labels
from kernelgate_core.texture.fitting.scenes import Scene

MOST_SAMPLES = 24_000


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
        return sample_rows(self.labels * (FOLDS + 1) + self.folds + 1, limit, seed)

    def read(self, scene: int, cells: Floats, cell: int) -> Floats:
        """(samples, features) of one scene, from (features, rows, columns) on cells of this many pixels a side."""
        own = self.scenes == scene
        return cells[:, self.rows[own] // cell, self.columns[own] // cell].T

    @property
    def can_validate(self) -> bool:
        return len(np.unique(self.labels[self.folds != NEVER_VALIDATED])) > 1


@dataclass(frozen=True)
class Split:
    samples: Samples
    folds: list[Labels]  # for each scene, every pixel's fold
    unit: str  # what no fold splits, in the plural


def split_scenes(scenes: list[Scene], classes: int, options: Options) -> Split:
    """Sample each class of each scene alike, and keep together the largest units of which there are enough."""
    samples = _draw(scenes, classes, options.seed)
    pages = np.unique([f"{scene.path}/{scene.page}" for scene in scenes], return_inverse=True)[1]
    files = path_groups([scene.path for scene in scenes], options.group_by)
    several = len(set(files.tolist())) < len({scene.path for scene in scenes})
    for unit, groups in (("groups of images" if several else "images", files), ("pages", pages)):
        of_samples = groups[samples.scenes]
        fewest = min(len(np.unique(of_samples[samples.labels == label])) for label in range(classes))
        if options.group_by or several or (groups.max() + 1 >= FOLDS and fewest >= 3):
            folds = assign_folds(samples.labels, of_samples, options.seed)
            of_group = _lookup(of_samples, folds, len(scenes))
            whole = [np.broadcast_to(of_group[group], s.labels.shape) for s, group in zip(scenes, groups, strict=True)]
            return Split(replace(samples, folds=folds), whole, unit)

    most = max(int(scene.pieces.max()) for scene in scenes) + 1
    pieces = np.concatenate([samples.read(i, scene.pieces[None], 1)[:, 0] for i, scene in enumerate(scenes)])
    folds = assign_folds(samples.labels, pages[samples.scenes] * most + pieces, options.seed)
    maps = [
        _lookup(pieces[own], folds[own], most)[scene.pieces]
        for scene, own in zip(scenes, (pages[samples.scenes] == page for page in pages), strict=True)
    ]
    unit = "blocks of the images" if all(scene.full for scene in scenes) else "strokes or scattered pixels"
    return Split(replace(samples, folds=folds), maps, unit)


def _draw(scenes: list[Scene], classes: int, seed: int) -> Samples:
    rng, drawn = np.random.default_rng(seed), []
    for index, scene in enumerate(scenes):
        for label in range(classes):
            found = np.flatnonzero(scene.labels == label)
            found = rng.choice(found, min(len(found), MOST_SAMPLES // len(scenes) + 1), replace=False)
            drawn.append(np.broadcast_arrays(index, *np.divmod(found, scene.labels.shape[1]), label, NEVER_VALIDATED))
    samples = Samples(*np.hstack(drawn))
    return samples[sample_rows(samples.labels, MOST_SAMPLES, seed)]


def _lookup(groups: Ints, folds: Ints, count: int) -> Labels:
    """Each of `count` groups' fold."""
    table = np.full(count, NEVER_VALIDATED, np.int8)
    table[groups] = folds
    return table
