"""Training and evaluating `camera-detect`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kernelgate_core.camera.appearance import Appearance
from kernelgate_core.camera.detector import Detector
from kernelgate_core.camera.fitting.collage import read_folders
from kernelgate_core.camera.fitting.figures import detection_report
from kernelgate_core.camera.fitting.matching import operating_point, outcome
from kernelgate_core.camera.fitting.mining import second_stage_lessons
from kernelgate_core.camera.fitting.scenes import Scene, Scenes
from kernelgate_core.camera.fitting.templates import Window, blank_scanner, fit_scanner
from kernelgate_core.camera.fitting.yolo import is_yolo, read_yolo
from kernelgate_core.camera.scanner import MAX_TEMPLATES, Scanner
from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.imaging.hog import Hog
from kernelgate_core.report import Report
from kernelgate_core.run import Progress, Run, Setting, Trained
from kernelgate_core.svm.fitting.train import Examples, Fitted, fit_classifier
from kernelgate_core.svm.fitting.tuning import Candidate
from kernelgate_core.svm.scaling import by_blocks

CLASSIC_WINDOW = Window((64, 128), Hog(cell=8, bins=9))
_PATCH_CELLS = 18


@dataclass(frozen=True)
class _Plan:
    """What is settled before anything is fitted."""

    blank: Scanner
    appearance: Appearance
    classes: tuple[str, ...]

    def fit(self, scenes: Sequence[Scene], run: Run, candidate: Candidate | None = None) -> tuple[Detector, Fitted]:
        scanner = fit_scanner(self.blank, scenes, run)
        crops, labels, homes = zip(*second_stage_lessons(scanner, scenes, run), strict=True)
        folds = np.array([scenes[home].fold for home in homes])
        groups = folds if len(np.unique(folds)) >= 3 else np.array(homes)
        examples = Examples(self.appearance.describe(crops), np.array(labels), self.classes, groups)
        fitted = fit_classifier(examples, by_blocks(examples.rows, self.appearance.widths), run, candidate=candidate)
        return Detector(scanner, self.appearance, fitted.classifier), fitted


def train(data: Dataset, run: Run) -> Trained[Detector]:
    """Fit without two folds, scan those for the threshold and the figures, then fit on everything."""
    source = _read(data, run)
    if len(source.classes) - 1 > MAX_TEMPLATES:
        raise LimitError(f"The data has {len(source.classes) - 1} kinds of object, and the limit is {MAX_TEMPLATES}.")
    known, halves = _hold_out(source)
    if run.options.recipe == "classic":
        run, blank = run.preferring("ga"), blank_scanner(source, CLASSIC_WINDOW)
        plan = _Plan(blank, Appearance(CLASSIC_WINDOW.size, (CLASSIC_WINDOW.hog,)), source.classes)
    else:
        blank = blank_scanner(source, None)
        plan = _Plan(blank, _appearance(blank), source.classes)

    trial, searched = plan.fit(known, run)
    run.progress(Progress("validating"))
    first, second = (run.each(lambda scene: outcome(trial, scene), half) for half in halves)
    report = detection_report(
        f"Measured on {len(first + second):,} of {len(source.scenes):,} {source.kind}, which neither the search nor"
        " the mining saw, each half at the threshold that the other half chose.",
        source.classes,
        first + second,
        [operating_point(second)] * len(first) + [operating_point(first)] * len(second),
    )

    detector, fitted = plan.fit(source.scenes, run, searched.candidate)
    threshold, slope = operating_point(first + second)
    detector = replace(detector, threshold=threshold, slope=slope)
    settings: dict[str, Setting] = {
        **fitted.settings,
        "windows": ", ".join("{}×{}".format(*template.window(blank.hog)) for template in blank.templates),
        "smallest_objects": ", ".join(f"{width:.0f}×{height:.0f}" for width, height in blank.smallest),
        "features": plan.appearance.features,
        "threshold": threshold,
    }
    sample = next(scene.grey for scene in source.scenes if len(scene.labels))

    def probe(model: Detector) -> object:
        regions = model.regions(sample)
        return np.hstack([regions.boxes, model.classifier.score(regions.descriptors).values])

    return Trained(detector, replace(report, trials=searched.trials, notes=source.notes), settings, probe)


def evaluate(model: Detector, data: Dataset, run: Run) -> Report:
    source, classes = _read(data, run), model.classifier.classes
    if unknown := [label for label in source.classes if label not in classes]:
        raise InputError(f"The model has no class '{unknown[0]}'; it knows {', '.join(classes[1:])}.")
    own = np.array([classes.index(label) for label in source.classes])
    run.progress(Progress("validating"))
    outcomes = run.each(lambda scene: outcome(model, replace(scene, labels=own[scene.labels])), source.scenes)
    method = f"Measured on {len(outcomes):,} {source.kind}, at the model's threshold."
    report = detection_report(method, classes, outcomes, [(model.threshold, model.slope)] * len(outcomes))
    return replace(report, notes=source.notes)


def _read(data: Dataset, run: Run) -> Scenes:
    source = read_yolo(data, run) if is_yolo(data) else read_folders(data, run)
    if lacking := _lacking(source.classes, source.scenes):
        raise InputError(f"The class '{lacking}' has no box of a usable size; correct or remove its labels.")
    return source


def _lacking(classes: Sequence[str], scenes: Sequence[Scene]) -> str | None:
    """A class that has no object in these scenes."""
    present = {label for scene in scenes for label in scene.labels.tolist()}
    return next((classes[k] for k in range(1, len(classes)) if k not in present), None)


def _hold_out(source: Scenes) -> tuple[list[Scene], tuple[list[Scene], list[Scene]]]:
    """The scenes to fit on, which hold every class, and two lots of others."""
    known, held = list(source.scenes), list[list[Scene]]()
    for fold in sorted({scene.fold for scene in source.scenes if scene.fold >= 0 and len(scene.labels)}):
        rest = [scene for scene in known if scene.fold != fold]
        if len(held) < 2 and len(rest) >= 2 and not _lacking(source.classes, rest):
            held.append([scene for scene in known if scene.fold == fold])
            known = rest
    if len(held) == 1:
        held = [held[0][::2], held[0][1::2]]
    if not (held and all(held)):
        raise InputError(
            "There are too few separate examples or groups (such as subfolders) to validate a detector; add more."
        )
    return known, (held[0], held[1])


def _appearance(blank: Scanner) -> Appearance:
    """The default second stage's descriptor, in about the objects' shape."""
    aspect = float(np.exp(np.log(np.divide(*blank.smallest.T)).mean()))
    wide, high = (max(2, round((_PATCH_CELLS * ratio) ** 0.5)) for ratio in (aspect, 1 / aspect))
    return Appearance((12 * wide, 12 * high), (Hog(6), Hog(12, 18, signed=True)), lbp_cells=4)
