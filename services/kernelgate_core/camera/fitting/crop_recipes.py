"""The recipes of `camera-classify`: a descriptor, and the stages that learn from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernelgate_core.arrays import Reals
from kernelgate_core.camera.appearance import Appearance
from kernelgate_core.camera.crops import CropModel, ShapeFirst
from kernelgate_core.imaging.hog import Hog
from kernelgate_core.run import Run
from kernelgate_core.svm.decision import Layout
from kernelgate_core.svm.fitting.kernel_pca import clustered_kernel_pca
from kernelgate_core.svm.fitting.train import Examples, Fitted, fit_classifier
from kernelgate_core.svm.fitting.tuning import Candidate
from kernelgate_core.svm.fitting.validation import held_out_recall
from kernelgate_core.svm.kernels import Kernel
from kernelgate_core.svm.machine import KernelMachine
from kernelgate_core.svm.scaling import by_blocks, standard

PEDESTRIANS = ("pedestrian", "pedestrians", "person", "people", "行人")

# The best of many noisy trials is mostly the luckiest, so a search must win by this much mean recall.
_CLEAR_LEAD = 0.01


@dataclass(frozen=True)
class Recipe:
    appearance: Appearance
    weights: tuple[float, ...] | None = None  # of the descriptor's parts
    loose_copies: bool = False  # whether each crop is also learned badly framed, as a moving blob would give it
    usual: tuple[float, float] | None = None  # C, and gamma times the mean squared distance, for the search to beat
    reduce: Callable[[Reals, int], KernelMachine] | None = None  # from scaled rows and a seed
    layout: Layout = "pairs"
    shape_stage: bool = False  # whether the first class is split off by the descriptor's shape measures alone

    def fit(self, examples: Examples, run: Run) -> tuple[CropModel, list[Fitted]]:
        """The model and its stages, the main one first."""
        if not self.shape_stage:
            only = self._fit_looks(examples, self.appearance.widths, run)
            return CropModel(self.appearance, only.classifier), [only]
        count, others = self.appearance.shape_features, examples.labels > 0
        shapes, rows = np.hsplit(examples.rows, [count])
        split = Examples(shapes, others.astype(np.int64), (examples.classes[0], ""), examples.groups)
        shape = fit_classifier(split, standard(shapes), run)
        rest = Examples(rows[others], examples.labels[others] - 1, examples.classes[1:], examples.groups[others])
        looks = self._fit_looks(rest, self.appearance.widths[count:], run)
        return CropModel(self.appearance, ShapeFirst(shape.classifier, looks.classifier)), [looks, shape]

    def _fit_looks(self, examples: Examples, widths: Sequence[int], run: Run) -> Fitted:
        scaler = by_blocks(examples.rows, widths, self.weights)
        reduction = self.reduce(scaler.apply(examples.rows), run.options.seed) if self.reduce else None
        fit = partial(fit_classifier, examples, scaler, run, layout=self.layout, reduction=reduction)
        searched = fit()
        if self.usual is None or run.options.kernel or run.options.optimizer:
            return searched
        cost, gamma = self.usual
        spread = 2 * float(scaler.apply(examples.rows).var(axis=0).sum())
        usual = replace(fit(candidate=Candidate(Kernel("rbf", gamma / (spread or 1)), cost)), trials=searched.trials)
        found, to_beat = (held_out_recall(one.margins, one.labels, one.folds, self.layout) for one in (searched, usual))
        return searched if found > to_beat + _CLEAR_LEAD else usual


DEFAULT = Recipe(
    Appearance((64, 64), (Hog(8), Hog(16, 18, signed=True)), "box", lbp_cells=2, colour=True),
    weights=(0.4, 0.4, 1, 1, 1, 0.5),
    loose_copies=True,
    usual=(2.0, 2.5),
)
CKPCA_HOG = Recipe(Appearance((48, 48), (Hog(8, 8, norm="l2"),), blur=1.2), reduce=clustered_kernel_pca, layout="tree")
CLASSIC = replace(CKPCA_HOG, appearance=replace(CKPCA_HOG.appearance, shape="outline"), shape_stage=True)


def ordered(recipe: Recipe, classes: Sequence[str], counts: Sequence[int]) -> tuple[Recipe, tuple[str, ...]]:
    """The recipe as it applies to these classes, and the order in which it splits them off."""
    if recipe.layout == "tree":
        classes = sorted(classes, key=lambda label: -counts[classes.index(label)])
    if not recipe.shape_stage:
        return recipe, tuple(classes)
    walkers = next((label for label in classes if label.lower() in PEDESTRIANS), None)
    if walkers is None or len(classes) < 3:
        return replace(recipe, appearance=replace(recipe.appearance, shape="none"), shape_stage=False), tuple(classes)
    return recipe, (walkers, *(label for label in classes if label != walkers))
