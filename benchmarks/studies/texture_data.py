"""What the texture benchmark and studies share: data sets, training, and the usual tools as a peer."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import DATA
from benchmarks.studies.folders import files
from kernelgate_core.dataset import Dataset
from kernelgate_core.imaging.decode import decode
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.run import Options, Run, Trained
from kernelgate_core.texture import fitting
from kernelgate_core.texture.model import TextureModel

MOSAICS, SCANS = DATA / "mosaics", DATA / "scans"


def read(path: Path) -> Pixels:
    return decode(path.read_bytes())


def labelled(folder: Path) -> Dataset:
    """The images and their labels, without the truth that lies beside a mosaic's."""
    return files(folder, "*/*")


def trained(data: Dataset, recipe: str = "default", seed: int = 0) -> Trained[TextureModel]:
    return fitting.train(data, Run(Options(recipe=recipe, seed=seed)))


def mask(model: TextureModel, pixels: Pixels) -> Pixels:
    return np.array(model.values)[model.segment(pixels).classes]


def forest(pixels: Pixels, labels: Pixels) -> Callable[[Pixels], Pixels]:
    """scikit-image's trainable segmentation, with its default features and 50 trees, on one core."""

    def rows(image: Pixels) -> Pixels:
        return np.reshape(multiscale_basic_features(image, workers=1), (image.size, -1))  # type: ignore[no-untyped-call]

    marked = labels.ravel() > 0
    trees = RandomForestClassifier(50, random_state=0).fit(rows(pixels)[marked], labels.ravel()[marked])
    return lambda image: np.reshape(trees.predict(rows(image)), image.shape)
