"""From labelled rows to a tuned, calibrated classifier and an honest figure for it."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernelgate_core.arrays import Doubles, Flags, Ints, Reals
from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.measures import Witness, classification_report
from kernelgate_core.report import Report, Trial
from kernelgate_core.run import Progress, Run, Setting
from kernelgate_core.svm.classifier import Classifier
from kernelgate_core.svm.decision import Layout, machine_count
from kernelgate_core.svm.fitting.calibrate import calibrate
from kernelgate_core.svm.fitting.folds import assign_folds, reported_fold, training_rows
from kernelgate_core.svm.fitting.landmarks import fit_on_landmarks, most_rows
from kernelgate_core.svm.fitting.solver import solve
from kernelgate_core.svm.fitting.tuning import Candidate, tune
from kernelgate_core.svm.fitting.validation import CrossValidation
from kernelgate_core.svm.machine import KernelMachine, kernel_machine
from kernelgate_core.svm.scaling import Scaler

MAX_CLASSES = 64
NESTED_ROWS = 1000  # up to here one fold is too few examples for a steady figure
EXACT_ROWS = 10_000  # the exact solver holds 12 bytes for each two rows


@dataclass(frozen=True)
class Examples:
    rows: Reals  # (examples, features)
    labels: Ints  # indices into `classes`
    classes: tuple[str, ...]
    groups: Ints  # examples with the same number stay in one fold


@dataclass(frozen=True)
class Fitted:
    """A classifier fitted on every example, and what cross-validation says of it."""

    classifier: Classifier
    candidate: Candidate
    trials: tuple[Trial, ...]
    labels: Ints
    folds: Ints  # each example's fold
    margins: Doubles  # (examples, machines), from machines fitted on the other folds; NaN if never validated
    unseen: Flags  # the fold that was kept from the search
    unseen_probabilities: Doubles  # (unseen examples, classes), calibrated without them
    other_folds: Callable[[], Iterable[tuple[Flags, Doubles]]] = tuple  # those two again, each from a new search

    @property
    def settings(self) -> dict[str, Setting]:
        kernel = self.candidate.kernel
        vectors = len(self.classifier.machine.vectors)
        return {"kernel": kernel.name, "C": self.candidate.cost, "gamma": kernel.gamma, "vectors": vectors}

    def report(self, witness: Witness, things: str = "examples") -> Report:
        """Figures on the fold that the search did not see; for a small set, on each fold after a search without it."""
        folds, probabilities = zip((self.unseen, self.unseen_probabilities), *self.other_folds(), strict=True)
        measured = np.concatenate([np.flatnonzero(fold) for fold in folds])
        which = "which the search did not see" if len(folds) == 1 else "each in a fold that its search did not see"
        report = classification_report(
            f"Measured on {len(measured):,} of {len(self.labels):,} {things}, {which}.",
            self.classifier.classes,
            self.labels[measured],
            np.vstack(probabilities),
            lambda i: witness(int(measured[i])),
        )
        return replace(report, trials=self.trials)


def fit_classifier(
    examples: Examples,
    scaler: Scaler,
    run: Run,
    *,
    layout: Layout = "pairs",
    reduction: KernelMachine | None = None,
    candidate: Candidate | None = None,
) -> Fitted:
    """Search on four folds, unless a `candidate` is given; calibrate on all five; fit on everything."""
    labels, count = examples.labels, len(examples.classes)
    folds = validation_folds(examples, run.options.seed)
    if len(labels) > (limit := most_rows(machine_count(layout, count))):
        raise LimitError(f"The data has {len(labels):,} examples, and the limit for {count} classes is {limit:,}.")
    unseen = folds == reported_fold(folds)
    rows = scaler.apply(examples.rows)
    rows = (reduction.decide(rows) if reduction else rows).astype(np.float32, copy=False)

    trials: tuple[Trial, ...] = ()
    if candidate is None:
        candidate, trials = tune(rows[~unseen], labels[~unseen], folds[~unseen], run, layout)
    run.progress(Progress("fitting"))
    if len(rows) <= EXACT_ROWS:
        machine, margins = _fit_exactly(rows, labels, folds, candidate, layout)
    else:
        machine, margins = fit_on_landmarks(rows, labels, folds, candidate, layout, run)

    calibration = calibrate(margins, labels, layout, count, folds >= 0)
    classifier = Classifier(examples.classes, scaler, machine, calibration, layout, reduction)
    probabilities = _blind_probabilities(margins, labels, folds, unseen, layout)
    others = partial(_other_folds, rows, labels, folds, layout, run) if trials and len(rows) <= NESTED_ROWS else tuple
    return Fitted(classifier, candidate, trials, labels, folds, margins, unseen, probabilities, others)


def validation_folds(examples: Examples, seed: int) -> Ints:
    """The folds that `fit_classifier` uses, or the reason why these examples cannot train a classifier."""
    classes = examples.classes
    if len(classes) < 2:
        found = f"only one class, '{classes[0]}'" if classes else "no labelled example"
        raise InputError(f"The data has {found}; training needs at least two classes.")
    if len(classes) > MAX_CLASSES:
        raise LimitError(f"The data has {len(classes):,} classes, and the limit is {MAX_CLASSES}.")
    if (empty := np.bincount(examples.labels, minlength=len(classes)) == 0).any():
        raise InputError(f"The class '{classes[empty.argmax()]}' has no usable example.")
    folds = assign_folds(examples.labels, examples.groups, seed)
    if (folds < 0).all():
        raise InputError(
            "No class has two separate examples or groups (such as subfolders), so nothing can be validated; add more."
        )
    return folds


def _blind_probabilities(margins: Doubles, labels: Ints, folds: Ints, unseen: Flags, layout: Layout) -> Doubles:
    """For the unseen rows, by a calibration on the other folds."""
    count = int(labels.max()) + 1
    return calibrate(margins, labels, layout, count, (folds >= 0) & ~unseen).probabilities(
        margins[unseen], layout, count
    )


def _other_folds(rows: Reals, labels: Ints, folds: Ints, layout: Layout, run: Run) -> Iterator[tuple[Flags, Doubles]]:
    """Nested cross-validation: each fold after the first, while the budget lasts."""
    validation, others = CrossValidation(labels, folds, layout), training_rows(folds)[1:]
    for done, seen in enumerate(others):
        run.progress(Progress("validating", done, len(others)))
        if time.monotonic() >= run.deadline:
            return
        candidate, _ = tune(rows[seen], labels[seen], folds[seen], replace(run, progress=lambda _: None), layout)
        margins, _ = validation.margins(candidate.kernel.gram(rows), candidate.cost)
        yield ~seen, _blind_probabilities(margins, labels, folds, ~seen, layout)


def _fit_exactly(
    rows: Reals, labels: Ints, folds: Ints, candidate: Candidate, layout: Layout
) -> tuple[KernelMachine, Doubles]:
    """The machine for all rows, and each row's margins from a machine that did not train on its fold."""
    gram = candidate.kernel.gram(rows)
    margins, _ = CrossValidation(labels, folds, layout).margins(gram, candidate.cost)
    weights, intercepts = solve(gram, labels, candidate.cost, layout)
    del gram  # building the machine copies the rows
    return kernel_machine(candidate.kernel, rows, weights, intercepts), margins
