"""Training and evaluating `camera-classify`."""


import numpy as np

from kernelgate_core.arrays import Floats
from kernelgate_core.camera.appearance import Appearance
from kernelgate_core.camera.crops import CropModel
from kernelgate_core.camera.fitting.grouping import runs_of_neighbours
from kernelgate_core.dataset import Dataset, class_folders, read_each
from kernelgate_core.imaging.decode import decode_rgb
from kernelgate_core.imaging.hog import Hog
from kernelgate_core.imaging.preview import preview
from kernelgate_core.measures import Witness, classification_report
from kernelgate_core.report import Report
from kernelgate_core.run import Run, Trained
from kernelgate_core.svm.fitting.train import Examples, fit_classifier
from kernelgate_core.svm.scaling import by_blocks

DEFAULT = Appearance((64, 64), (Hog(8), Hog(16, 18, signed=True)), "box", lbp_cells=4, colour=True)
_WEIGHTS = (0.3, 0.3, 1, 1, 1, 0.5)


def train(data: Dataset, run: Run) -> Trained[CropModel]:
    folders = class_folders(data, run.options.group_by)
    rows = _describe(DEFAULT, data, folders.paths, run)
    groups = runs_of_neighbours(folders.paths, folders.labels, folders.groups)
    fitted = fit_classifier(
        Examples(rows, folders.labels, folders.classes, groups), by_blocks(rows, DEFAULT.widths, _WEIGHTS), run
    )
    sample = decode_rgb(data[folders.paths[0]])
    return Trained(
        CropModel(DEFAULT, fitted.classifier),
        fitted.report(_witness(data, folders.paths), "crops"),
        fitted.settings,
        lambda model: model.classifier.score(model.describe(sample).descriptors).values,
    )


def evaluate(model: CropModel, data: Dataset, run: Run) -> Report:
    folders, classes = class_folders(data), model.classifier.classes
    truth = folders.labels_among(classes)
    scores = model.classifier.score(_describe(model.appearance, data, folders.paths, run))
    method = f"Measured on {len(truth):,} crops."
    return classification_report(method, classes, truth, scores.values, _witness(data, folders.paths))


def _describe(appearance: Appearance, data: Dataset, paths: tuple[str, ...], run: Run) -> Floats:
    return np.vstack(read_each(data, paths, lambda file: appearance.describe([decode_rgb(file)]), run))


def _witness(data: Dataset, paths: tuple[str, ...]) -> Witness:
    return lambda i: (paths[i], preview(decode_rgb(data[paths[i]])), "")
