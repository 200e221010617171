"""The classic fire recipe with each combination of two or more shape features, and with each published kernel."""

from itertools import combinations

import rich
from rich.table import Table

from benchmarks.studies.fire_data import photos, trained
from kernelgate_core.fire import fitting
from kernelgate_core.fire.shape import SHAPE_FEATURES
from kernelgate_core.run import Options, Run


def main() -> None:
    test = photos("test")
    cases = [(shape, "rbf") for count in (2, 3, 4) for shape in combinations(SHAPE_FEATURES, count)]
    cases += [(SHAPE_FEATURES[:3], kernel) for kernel in ("poly", "sigmoid")]
    table = Table("shape features", "kernel", "validation", "test: fire", "no fire", "mean recall")
    for shape, kernel in cases:
        result = trained(Options(recipe="classic", kernel=kernel, shape_features=shape))
        report = fitting.evaluate(result.model, test, Run())
        recalls = [label.recall for label in report.classes]
        figures = result.report.figures["mean_recall"], *recalls, report.figures["mean_recall"]
        table.add_row(", ".join(shape), kernel, *(f"{figure:.3f}" for figure in figures))
    rich.print(table)


if __name__ == "__main__":
    main()
