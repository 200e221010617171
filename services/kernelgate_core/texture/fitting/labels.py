"""Pairing images with their label files, and what the values in those mean."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError, LimitError, naming
from kernelgate_core.imaging.decode import decode_pages
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.svm.fitting.train import MAX_CLASSES

UNLABELLED = -1
Labels = NDArray[np.int8]
"""(height, width): each pixel's class, or `UNLABELLED`."""


@dataclass(frozen=True)
class Pair:
    image: str
    labels: str

    def label_pages(self, data: Dataset) -> Iterator[Pixels]:
        for values in _pages(data, self.labels, indices=True):
            if values.ndim == 3 and (values != values[..., :1]).any():
                raise InputError(f"{self.labels} is a colour picture; save labels as a palette or grey image.")
            if values.dtype.kind == "f" and (values != np.rint(values)).any():
                raise InputError(f"{self.labels} holds fractions; labels are whole numbers.")
            yield values[..., 0] if values.ndim == 3 else values

    def pages(self, data: Dataset) -> Iterator[tuple[Pixels, Pixels]]:
        """Each page's pixels and label values."""
        for pixels, values in zip_longest(_pages(data, self.image, indices=False), self.label_pages(data)):
            if pixels is None or values is None:
                raise InputError(f"{self.image} and {self.labels} differ in their number of pages; label each page.")
            if pixels.shape[:2] != values.shape:
                ours, theirs = (f"{array.shape[1]} × {array.shape[0]}" for array in (pixels, values))
                raise InputError(f"{self.image} has {ours} pixels and {self.labels} has {theirs}; they must match.")
            yield pixels, values


@dataclass(frozen=True)
class Legend:
    """The classes. The value 0 marks unlabelled pixels unless it is one of them."""

    values: tuple[int, ...]
    names: tuple[str, ...]

    def labels(self, values: Pixels) -> Labels:
        labels = np.full(values.shape, UNLABELLED, np.int8)
        for index, value in enumerate(self.values):
            labels[values == value] = index
        return labels


def pair_files(data: Dataset) -> tuple[list[Pair], list[str]]:
    """The pairs, which share their path below `images/` and `labels/` but for the extension, and notes."""
    images, labels = _by_stem(data, "images"), _by_stem(data, "labels")
    if not images or not labels:
        raise InputError("Texture data needs the folders images/ and labels/, with files of matching names.")
    if orphans := [path for stem, path in labels.items() if stem not in images]:
        raise InputError(f"{orphans[0]} has no image; give it the name of its file in images/, with any extension.")
    pairs = [Pair(images[stem], path) for stem, path in labels.items()]
    unused = sorted(set(data) - {path for pair in pairs for path in (pair.image, pair.labels)})
    return pairs, [f"Files in no pair were not used: {len(unused):,}, such as {unused[0]}."] if unused else []


def values_in(values: Pixels, path: str) -> set[int]:
    # A value's first pixel differs from the one before it, and few pixels do.
    flat = values.ravel()
    found = np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0]))
    if len(found) > MAX_CLASSES + 1:
        raise LimitError(
            f"{path} has {len(found):,} different values and the limit is {MAX_CLASSES} classes; "
            "give each class one value, and save without JPEG compression or smoothing."
        )
    return {int(value) for value in found}


def read_legend(found: set[int], names: Mapping[int, str]) -> tuple[Legend, str]:
    """The classes among the values found, and a sentence that says how they were read."""
    if absent := sorted(set(names) - found):
        raise InputError(f"The name '{names[absent[0]]}' is for the value {absent[0]}, which no label file holds.")
    binary = found == {0, 255}
    values = tuple(sorted(found if binary or 0 in names else found - {0}))
    if len(values) > MAX_CLASSES:
        raise LimitError(f"The labels have {len(values):,} classes, and the limit is {MAX_CLASSES}.")
    if not found - {0}:
        raise InputError("The label files hold only 0, which means unlabelled; paint at least two classes.")
    if len(values) < 2:
        remedy = ", or name the value 0 (--class-name 0=background) if it is one" if 0 in found else ""
        raise InputError(f"The labels have only one class, the value {values[0]}; paint a second class{remedy}.")
    legend = Legend(values, tuple(names.get(value) or str(value) for value in values))
    if len(set(legend.names)) < len(values):
        raise InputError("Two label values have the same class name; give each its own.")
    if binary:
        return legend, "The labels hold only 0 and 255, so they were read as full masks: 0 is a class, not unlabelled."
    return legend, f"The label value 0 was read as {'a class, since it has a name' if 0 in values else 'unlabelled'}."


def _by_stem(data: Dataset, folder: str) -> dict[str, str]:
    paths: dict[str, str] = {}
    for path in sorted(data):
        if path.startswith(f"{folder}/"):
            stem = str(PurePosixPath(path).with_suffix("")).removeprefix(folder)
            if paths.setdefault(stem, path) != path:
                raise InputError(f"{paths[stem]} and {path} differ only in their extension; rename or remove one.")
    return paths


def _pages(data: Dataset, path: str, indices: bool) -> Iterator[Pixels]:
    with naming(path):
        yield from (page.pixels for page in decode_pages(data[path], indices=indices))
