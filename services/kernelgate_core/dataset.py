"""A data set is its files by relative path. This module reads the common layout: a folder for each class."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kernelgate_core.arrays import Ints
from kernelgate_core.errors import InputError, naming
from kernelgate_core.run import Run

Dataset = Mapping[str, bytes]
"""Contents by path, such as `car/monday/17.png`. The client has left out hidden files and READMEs."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class ClassFolders:
    """The files of a data set, each with its index in `classes` and the group that no fold may split."""

    classes: tuple[str, ...]
    paths: tuple[str, ...]
    labels: Ints
    groups: Ints

    def labels_among(self, classes: Sequence[str]) -> Ints:
        """The labels as indices into a model's classes."""
        if unknown := [label for label in self.classes if label not in classes]:
            raise InputError(f"The model has no class '{unknown[0]}'; it knows {', '.join(classes)}.")
        return np.array([classes.index(label) for label in self.classes])[self.labels]


def class_folders(data: Dataset, group_by: str = "") -> ClassFolders:
    paths = tuple(sorted(data))
    if not paths:
        raise InputError("The data set has no files.")
    if loose := [path for path in paths if "/" not in path]:
        raise InputError(f"'{loose[0]}' is in no class folder; put each image in a folder named for its class.")
    classes, labels = np.unique([path.split("/")[0] for path in paths], return_inverse=True)
    return ClassFolders(tuple(classes.tolist()), paths, labels, path_groups(paths, group_by))


def path_groups(paths: Sequence[str], group_by: str = "") -> Ints:
    """Number the groups: files that share the match of `group_by`, or else a subfolder of a class."""
    try:
        pattern = re.compile(group_by or r"^[^/]+/[^/]+/")
    except re.error as error:
        raise InputError(f"The grouping '{group_by}' is not a regular expression: {error}.") from error
    matches = [pattern.search(path) for path in paths]
    if group_by and not any(matches):
        raise InputError(f"The grouping '{group_by}' matches no file, such as '{paths[0]}'.")
    keys = [repr(match.groups() or match[0]) if match else path for path, match in zip(paths, matches, strict=True)]
    return np.unique(keys, return_inverse=True)[1]


def read_each(data: Dataset, paths: Sequence[str], read: Callable[[bytes], Result], run: Run) -> list[Result]:
    """Apply `read` to each file on the run's threads, naming the file that it cannot use."""

    def read_one(path: str) -> Result:
        with naming(path):
            return read(data[path])

    return run.each(read_one, paths, "reading")
