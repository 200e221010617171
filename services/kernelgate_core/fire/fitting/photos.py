"""Reading labelled photos into described regions."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from kernelgate_core.arrays import Flags, Ints
from kernelgate_core.dataset import Dataset, class_folders, read_each
from kernelgate_core.errors import InputError
from kernelgate_core.fire.candidates import SEARCH_SIDE, Candidate
from kernelgate_core.fire.fitting.copies import altered_copies
from kernelgate_core.fire.model import CLASSES, FIRE
from kernelgate_core.fire.recipe import Recipe
from kernelgate_core.imaging.decode import decode_rgb
from kernelgate_core.imaging.regions import Regions
from kernelgate_core.imaging.transforms import shrink
from kernelgate_core.run import Run

_COPIED_PHOTOS = 1000  # about so many at most get altered copies, since more regions would not all be used


@dataclass(frozen=True)
class Photos:
    paths: tuple[str, ...]
    labels: Ints  # indices into `CLASSES`
    groups: Ints
    views: list[list[Regions]]  # of each photo as it is, and then of any altered copies

    @property
    def originals(self) -> list[Regions]:
        return [views[0] for views in self.views]

    @property
    def burning(self) -> Flags:
        return np.equal(self.labels, CLASSES.index(FIRE))

    @property
    def coloured(self) -> Flags:
        """The photos that have a flame-coloured region."""
        return np.array([len(regions.boxes) > 0 for regions in self.originals])


def read_photos(data: Dataset, recipe: Recipe, run: Run, *, with_copies: bool) -> Photos:
    folders = class_folders(data, run.options.group_by)
    if unknown := [name for name in folders.classes if name not in CLASSES]:
        raise InputError(f"The data has a folder '{unknown[0]}'; put the photos in 'fire' and 'no_fire'.")

    def describe(file: bytes) -> list[Regions]:
        rgb = decode_rgb(file)
        rng = np.random.default_rng([abs(run.options.seed), zlib.crc32(file)])
        copies = altered_copies(rgb, rng) if with_copies and rng.random() * len(data) < _COPIED_PHOTOS else []
        return [recipe.describe(image) for image in (rgb, *copies)]

    views = read_each(data, folders.paths, describe, run)
    return Photos(folders.paths, folders.labels_among(CLASSES), folders.groups, views)


def with_stand_ins(photos: Photos, data: Dataset, recipe: Recipe, run: Run) -> Photos:
    """Let each photo with neither fire nor a region stand as one region, so that there is something to learn from."""

    def describe(file: bytes) -> Regions:
        rgb = shrink(decode_rgb(file), SEARCH_SIDE)
        whole = Candidate(0, 0, np.ones(rgb.shape[:2], np.uint8), 1)
        return recipe.describe_regions(rgb, rgb, [whole], "", with_scene=recipe.appearance)

    plain = np.flatnonzero(~photos.coloured & ~photos.burning)
    views = list(photos.views)
    for photo, regions in zip(plain, read_each(data, [photos.paths[i] for i in plain], describe, run), strict=True):
        views[photo] = [*views[photo], regions]
    return replace(photos, views=views)
