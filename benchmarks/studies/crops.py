"""HOG, PCA-HOG, KPCA-HOG and CKPCA-HOG, each with a tree of SVMs and with pairs, beside the two recipes."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import rich
from rich.table import Table
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, race
from benchmarks.studies.folders import files
from kernelgate_core.arrays import Floats, Reals
from kernelgate_core.camera.crops import CropModel
from kernelgate_core.camera.fitting.classify import evaluate, train_recipe
from kernelgate_core.camera.fitting.crop_recipes import CKPCA_HOG, CLASSIC, DEFAULT, Recipe
from kernelgate_core.imaging.decode import decode_rgb
from kernelgate_core.run import Options, Run
from kernelgate_core.svm.fitting.kernel_pca import clustered_kernel_pca, kernel_pca, linear_pca
from kernelgate_core.svm.machine import KernelMachine

_SEEDS = 3
_REDUCTIONS: dict[str, Callable[[Reals, int], KernelMachine] | None] = {
    "HOG": None,
    "PCA-HOG": lambda rows, _: linear_pca(rows),
    "KPCA-HOG": kernel_pca,
    "CKPCA-HOG": clustered_kernel_pca,
}


def _recipes() -> Iterator[tuple[str, Recipe]]:
    for name, reduce in _REDUCTIONS.items():
        yield name, replace(CKPCA_HOG, reduce=reduce)
        yield name, replace(CKPCA_HOG, reduce=reduce, layout="pairs")
    yield "classic", CLASSIC
    yield "default", replace(DEFAULT, layout="tree")
    yield "default", DEFAULT


def _scoring_seconds(model: CropModel, rows: Floats) -> float:
    return race({"score": lambda: model.classifier.score(rows)})["score"] / len(rows)


def main() -> None:
    train, test = files(DATA / "road-users" / "train"), files(DATA / "road-users" / "test")
    crops = [decode_rgb(file) for file in test.values()]
    table = Table("features", "layout", "values", "validation", "test", "training s", "scoring µs")
    table.caption = f"Mean recall and one core's time, as means of {_SEEDS} seeds; scoring is for one crop of a batch."
    with threadpool_limits(1):
        for name, recipe in _recipes():
            runs = []
            for seed in range(_SEEDS):
                started = time.process_time()
                trained = train_recipe(recipe, train, Run(Options(seed=seed)))
                seconds, model = time.process_time() - started, trained.model
                recalls = (report.figures["mean_recall"] for report in (trained.report, evaluate(model, test, Run())))
                runs.append((*recalls, seconds, 1e6 * _scoring_seconds(model, model.appearance.describe(crops))))
            values = trained.settings.get("components", trained.settings["features"])
            table.add_row(name, recipe.layout, str(values), *(f"{mean:.3g}" for mean in np.mean(runs, axis=0)))
    rich.print(table)


if __name__ == "__main__":
    main()
