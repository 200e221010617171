"""A texture model, and how it segments an image of any size."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Floats
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.svm.classifier import Classifier
from kernelgate_core.texture.cleanup import Cleanup, Segmentation
from kernelgate_core.texture.descriptor import Descriptor
from kernelgate_core.texture.frame import Frame
from kernelgate_core.texture.tiles import Tile, tiles
from kernelgate_core.texture.window import Window

__all__ = ["Segmentation", "TextureModel"]

# In working pixels, and multiples of 32, so that the cells and curvelets of all tiles line up.
TILE_SIDE = 832
_HALO, _HALO_FOR_PEAKS = 96, 160
TILES_AT_ONCE = 2  # bounds memory, however many workers there are
_CELLS_AT_ONCE = 2048


@dataclass(frozen=True)
class TextureModel:
    values: tuple[int, ...]  # each class's value in label files
    window: Window
    descriptor: Descriptor
    classifier: Classifier
    cleanup: Cleanup

    def __post_init__(self) -> None:
        if not len(self.classes) == len(set(self.values)) == len(self.values) == len(self.cleanup.log_odds) <= 64:
            raise ValueError("each of at most 64 classes needs its own label value and its log-odds")
        if self.classifier.features != self.descriptor.features or not self.classifier.calibration:
            raise ValueError(f"the classifier must be calibrated and take {self.descriptor.features} features")
        if "colour" in self.descriptor.parts and not self.window.colour:
            raise ValueError("colour features need a colour window")

    @property
    def classes(self) -> tuple[str, ...]:
        return self.classifier.classes

    def window_for(self, pixels: Pixels) -> Window:
        """The window through which the model sees a whole image."""
        self.window.check(pixels)
        return self.window.levelled(Frame.of(pixels), self.descriptor.levelling)

    def segment(self, pixels: Pixels, workers: int = 1, frame: Frame | None = None) -> Segmentation:
        """Each pixel's class and its probability. With a `frame`, the pixels are that piece of a larger image."""
        self.window.check(pixels)
        frame, (height, width) = frame or Frame.of(pixels), pixels.shape[:2]
        whole = Segmentation(np.empty((height, width), np.uint8), np.empty((height, width), np.uint8))

        def fill(tile: Tile) -> None:
            part = self._segment_tile(pixels[tile.outer], frame.at(tile.outer))
            whole.classes[tile.core] = part.classes[tile.inner]
            whole.confidence[tile.core] = part.confidence[tile.inner]

        shrink, halo = self.descriptor.shrink, _HALO_FOR_PEAKS if self.cleanup.peak_share else _HALO
        with ThreadPoolExecutor(min(workers, TILES_AT_ONCE)) as pool:
            list(pool.map(fill, tiles(height, width, TILE_SIDE * shrink, halo * shrink)))
        self.cleanup.tidy(whole)
        return whole

    def _segment_tile(self, pixels: Pixels, frame: Frame) -> Segmentation:
        view = self.descriptor.view(pixels, frame, self.window)
        return self.cleanup.decide(probabilities(self.classifier, self.descriptor.describe(view)), view, pixels.shape)


def probabilities(classifier: Classifier, features: Floats) -> Floats:
    """(features, ...) -> (classes, ...)."""
    rows = features.reshape(len(features), -1).T
    blocks = (rows[start : start + _CELLS_AT_ONCE] for start in range(0, len(rows), _CELLS_AT_ONCE))
    scores = np.concatenate([classifier.score(block).values.T.astype(np.float32) for block in blocks], axis=1)
    return scores.reshape(-1, *features.shape[1:])
