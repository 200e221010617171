"""A texture model, and how it segments an image of any size."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Floats
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.svm.classifier import Classifier
from kernelgate_core.texture.cleanup import Cleanup, Segmentation
from kernelgate_core.texture.descriptor import Descriptor
from kernelgate_core.texture.structures import SURROUNDINGS, surroundings
from kernelgate_core.texture.tiles import Tile, tiles
from kernelgate_core.texture.window import Window

__all__ = ["Segmentation", "TextureModel"]

# In working pixels, and multiples of 32, so that the cells and curvelets of all tiles line up.
TILE_SIDE = 832
_HALO = 96
_CONTEXT_HALO = 160

MAX_CONTEXT_CLASSES = 4
TILES_AT_ONCE = 3  # bounds memory, however many workers there are
_CELLS_AT_ONCE = 2048


@dataclass(frozen=True)
class TextureModel:
    values: tuple[int, ...]  # each class's value in label files
    window: Window
    descriptor: Descriptor
    classifier: Classifier
    context: Classifier | None  # a second opinion, which also sees the first one's around each cell
    cleanup: Cleanup

    def __post_init__(self) -> None:
        count, features = len(self.classes), len(self.descriptor.names(self.window.colour))
        if not count == len(set(self.values)) == len(self.values) == len(self.cleanup.log_odds) <= 256:
            raise ValueError("each of at most 256 classes needs its own label value and its log-odds")
        if self.classifier.features != features or not self.classifier.calibration:
            raise ValueError(f"the classifier must be calibrated and take {features} features")
        if self.context and (
            self.context.classes != self.classes
            or count > MAX_CONTEXT_CLASSES
            or self.context.features != features + SURROUNDINGS * (count - 1)
            or not self.context.calibration
        ):
            raise ValueError("the context classifier does not fit the first one")

    @property
    def classes(self) -> tuple[str, ...]:
        return self.classifier.classes

    def segment(self, pixels: Pixels, workers: int = 1) -> Segmentation:
        """Each pixel's class and its probability."""
        self.window.check(pixels)
        height, width = pixels.shape[:2]
        whole = Segmentation(np.empty((height, width), np.uint8), np.empty((height, width), np.uint8))

        def fill(tile: Tile) -> None:
            part = self._segment_tile(pixels[tile.outer])
            whole.classes[tile.core], whole.confidence[tile.core] = (
                part.classes[tile.inner],
                part.confidence[tile.inner],
            )

        shrink, halo = self.descriptor.shrink, _CONTEXT_HALO if self.context else _HALO
        with ThreadPoolExecutor(min(workers, TILES_AT_ONCE)) as pool:
            list(pool.map(fill, tiles(height, width, TILE_SIDE * shrink, halo * shrink)))
        self.cleanup.tidy(whole)
        return whole

    def _segment_tile(self, pixels: Pixels) -> Segmentation:
        planes = self.window.planes(pixels, self.descriptor.shrink)
        features = self.descriptor.describe(planes)
        cells = probabilities(self.classifier, features)
        if self.context:
            cells = probabilities(self.context, with_context(features, cells))
        return self.cleanup.decide(cells, planes[0], self.descriptor, pixels.shape)


def probabilities(classifier: Classifier, features: Floats) -> Floats:
    """(features, ...) -> (classes, ...)."""
    rows = features.reshape(len(features), -1).T
    blocks = [rows[start : start + _CELLS_AT_ONCE] for start in range(0, len(rows), _CELLS_AT_ONCE)]
    scores = np.concatenate([classifier.score(block).values.T for block in blocks], axis=1, dtype=np.float32)
    return scores.reshape(-1, *features.shape[1:])


def with_context(features: Floats, cells: Floats) -> Floats:
    """The features, and the surroundings of each class's probability but the first, which the others imply."""
    return np.concatenate([features, *map(surroundings, cells[1:])])
