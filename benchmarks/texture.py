"""Segmenting against scikit-image's features and a forest, dense co-occurrence, training time and memory."""

import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cv2
import numpy as np
from skimage.feature import graycomatrix, graycoprops

from benchmarks.harness import Comparison, race, show
from benchmarks.studies.texture_data import MOSAICS, forest, labelled, read, trained
from kernelgate_core.arrays import Bytes
from kernelgate_core.texture.areas import class_areas
from kernelgate_core.texture.curvelet import plan
from kernelgate_core.texture.glcm import STATISTICS, directions, glcm_statistics
from kernelgate_core.texture.model import TextureModel

_MOSAIC = MOSAICS / "outex" / "outex000"  # 512 × 512, five classes, 100 labelled pixels
_LEVELS, _WINDOW, _LOOPED_SIDE = 16, 16, 20
_LARGE_SIDE = 8000


def compare() -> Iterator[Comparison]:
    cv2.setNumThreads(1)
    data, image = labelled(_MOSAIC), read(_MOSAIC / "images" / "mosaic.png")
    model, peer = trained(data).model, forest(image, read(_MOSAIC / "labels" / "mosaic.png"))
    times = race({"ours": lambda: model.segment(image), "theirs": lambda: peer(image)}, rounds=5)
    peer_name = "multiscale_basic_features and a 50-tree forest"
    yield Comparison("texture: a 512 × 512 mosaic", peer_name, times["ours"], times["theirs"], goal=3)
    yield _cooccurrence(image // (256 // _LEVELS))

    def train_afresh() -> None:
        plan.cache_clear()
        trained(data)

    seconds = race({"ours": train_afresh}, rounds=3)["ours"]
    yield Comparison("texture: training from 100 pixels", "a limit of 3 s", seconds, 3, goal=1)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        peak = fresh.submit(_peak_gigabytes, model, image).result()
    yield Comparison("texture: peak memory for 8,000 × 8,000", "a limit of 1.5 GB", peak, 1.5, goal=1, unit="GB")


def _cooccurrence(grey: Bytes) -> Comparison:
    """Eight statistics in four directions. The loop is timed on a corner of the image, and scaled up."""

    def loop() -> None:
        for row, column in np.ndindex(_LOOPED_SIDE, _LOOPED_SIDE):
            window = grey[row : row + _WINDOW, column : column + _WINDOW]
            matrix = graycomatrix(window, [1], np.arange(4) * np.pi / 4, _LEVELS, True, True)  # type: ignore[no-untyped-call]
            for name in STATISTICS:
                graycoprops(matrix, name)  # type: ignore[no-untyped-call]

    times = race({"ours": lambda: glcm_statistics(grey, _LEVELS, _WINDOW, directions(1)), "theirs": loop}, rounds=5)
    theirs = times["theirs"] * grey.size / _LOOPED_SIDE**2
    return Comparison(
        "texture: GLCM of each of 512 × 512 pixels", "a loop over graycomatrix", times["ours"], theirs, 300
    )


def _peak_gigabytes(model: TextureModel, image: Bytes) -> float:
    large = np.pad(image, [(0, _LARGE_SIDE - side) for side in image.shape], mode="wrap")
    class_areas(model.segment(large, workers=2).classes, len(model.classes))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB


if __name__ == "__main__":
    show(compare())
