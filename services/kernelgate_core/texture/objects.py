"""The connected objects of one class, found a strip at a time so that no label image is ever whole."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kernelgate_core.arrays import Bytes, Ints

STRIP_PIXELS = 1 << 22


class Objects:
    """The objects of the pixels where `classes` is `index`. With 8 neighbours, pixels also join at corners."""

    def __init__(self, classes: Bytes, index: int, neighbours: Literal[4, 8] = 8) -> None:
        self._classes, self._index, self._neighbours = classes, index, neighbours
        sizes, rims, pieces = [], [], 0
        for _, count, labels in self._strips():
            sizes.append(np.bincount(labels.ravel(), minlength=count + 1)[1:].astype(np.int32))
            rims.append(np.where(labels[[0, -1]] > 0, labels[[0, -1]] + pieces - 1, -1))
            pieces += count
        links = [np.empty((2, 0), np.int32)]
        for (_, above), (below, _) in pairwise(rims):
            touching = [(above, below), (above[1:], below[:-1]), (above[:-1], below[1:])]
            joined = np.hstack(touching[: 3 if neighbours == 8 else 1])
            links.append(joined[:, (joined >= 0).all(axis=0)])
        ends = np.hstack(links)
        graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(pieces, pieces))
        count, self._object_of_piece = connected_components(graph, directed=False)
        self.sizes: Ints = np.zeros(count, np.int64)
        np.add.at(self.sizes, self._object_of_piece, np.concatenate(sizes))

    def numbered(self) -> Iterator[tuple[slice, NDArray[np.int32]]]:
        """Each strip's rows, and its pixels' indices into `sizes`, or -1 outside the objects."""
        first = 0
        for rows, count, labels in self._strips():
            yield rows, np.insert(self._object_of_piece[first : first + count], 0, -1)[labels]
            first += count

    def _strips(self) -> Iterator[tuple[slice, int, NDArray[np.int32]]]:
        step = max(STRIP_PIXELS // self._classes.shape[1], 1)
        for top in range(0, len(self._classes), step):
            rows = slice(top, top + step)
            mask = (self._classes[rows] == self._index).view(np.uint8)
            count, labels = cv2.connectedComponents(mask, connectivity=self._neighbours)
            yield rows, count - 1, np.asarray(labels, np.int32)
