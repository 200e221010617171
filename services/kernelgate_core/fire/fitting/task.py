"""The two verbs of the `fire` task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kernelgate_core.arrays import Doubles, Flags, Ints
from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError
from kernelgate_core.fire.fitting.photos import Photos, read_photos, with_stand_ins
from kernelgate_core.fire.fitting.regions import fit_regions, held_out_margins, photo_folds, region_examples
from kernelgate_core.fire.model import CLASSES, FireModel, evidence
from kernelgate_core.fire.recipe import Recipe
from kernelgate_core.fire.shape import SHAPE_FEATURES
from kernelgate_core.imaging.decode import decode_rgb
from kernelgate_core.imaging.preview import preview
from kernelgate_core.imaging.regions import Regions
from kernelgate_core.measures import classification_report, precision_recall
from kernelgate_core.report import Report
from kernelgate_core.run import Options, Progress, Run, Trained
from kernelgate_core.svm.decision import Calibration
from kernelgate_core.svm.fitting.calibrate import calibrate
from kernelgate_core.svm.fitting.folds import NEVER_VALIDATED, reported_fold
from kernelgate_core.svm.fitting.train import Fitted

_PUBLISHED_SHAPE = SHAPE_FEATURES[:3]
_FEWEST_LOOKALIKES = 10


@dataclass(frozen=True)
class Validated:
    """A model fitted on all photos, and what cross-validation says of each photo."""

    model: FireModel
    fitted: Fitted
    unseen: Flags  # the photos of the fold that was kept from the search and from the calibration of `scores`
    scores: Doubles  # by a model that saw no photo of the same fold; NaN if never validated


def train(data: Dataset, run: Run) -> Trained[FireModel]:
    recipe = recipe_for(run.options)
    photos = read_photos(data, recipe, run, with_copies=recipe.appearance)
    notes = []
    if np.count_nonzero(photos.coloured & ~photos.burning) < _FEWEST_LOOKALIKES:
        photos = with_stand_ins(photos, data, recipe, run)
        notes.append(
            "Few no_fire photos show anything flame-coloured, so the model may take anything orange for fire; "
            "add photos of lamps, sunsets and orange objects."
        )
    validated = fit_photos(photos, recipe, run)
    unseen = np.flatnonzero(validated.unseen)
    method = f"Measured on {len(unseen):,} of {len(photos.paths):,} photos, which the search did not see."
    report = _report(method, data, photos, unseen, validated.scores[unseen])
    sample = [regions for regions in photos.originals if len(regions.boxes)][:16]
    return Trained(
        validated.model,
        replace(report, trials=validated.fitted.trials, notes=(*notes, *report.notes)),
        {
            **validated.fitted.settings,
            "shape_features": ",".join(recipe.shape),
            "regions": len(validated.fitted.labels),
        },
        lambda model: _scores(model, sample),
    )


def evaluate(model: FireModel, data: Dataset, run: Run) -> Report:
    photos = read_photos(data, model.recipe, run, with_copies=False)
    method = f"Measured on {len(photos.paths):,} photos."
    return _report(method, data, photos, np.arange(len(photos.paths)), _scores(model, photos.originals))


def recipe_for(options: Options) -> Recipe:
    if unknown := [name for name in options.shape_features if name not in SHAPE_FEATURES]:
        raise InputError(f"There is no shape feature '{unknown[0]}'; choose from {', '.join(SHAPE_FEATURES)}.")
    classic = options.recipe == "classic"
    chosen = tuple(name for name in SHAPE_FEATURES if name in options.shape_features)
    return Recipe(chosen or (_PUBLISHED_SHAPE if classic else SHAPE_FEATURES), appearance=not classic)


def fit_photos(photos: Photos, recipe: Recipe, run: Run) -> Validated:
    """Fit the classifier of regions, then calibrate the score of whole photos on its held-out answers."""
    if photos.burning.all() or not photos.burning.any():
        raise InputError(f"The data has only one class, '{CLASSES[photos.labels[0]]}'; it needs 'fire' and 'no_fire'.")
    if not (photos.coloured & photos.burning).any():
        raise InputError("No photo in 'fire' shows a flame-coloured region; add colour photos of visible flames.")
    examples = region_examples(photos, run.options.seed)
    fitted = fit_regions(examples, recipe, run)
    run.progress(Progress("calibrating"))
    folds = photo_folds(photos, examples, fitted)
    originals = photos.originals
    held_out = held_out_margins(originals, folds, examples, fitted, run)

    def calibrated(left_out: int) -> tuple[Calibration, Doubles]:
        """The photos' calibration and scores. Neither it nor that of the regions learns from the fold `left_out`."""
        used = (fitted.folds >= 0) & (fitted.folds != left_out)
        of_regions, odds = calibrate(fitted.margins, fitted.labels, "pairs", 2, used), np.full((len(folds), 1), np.nan)
        for photo, margins in held_out.items():
            if len(margins):
                odds[photo] = evidence(originals[photo], of_regions.probabilities(margins, "pairs", 2)[:, 0])
        of_photos = calibrate(odds, photos.labels, "pairs", 2, photos.coloured & (folds >= 0) & (folds != left_out))
        return of_photos, np.where(photos.coloured, of_photos.probabilities(odds, "pairs", 2)[:, 0], 0)

    reported = reported_fold(fitted.folds)
    (calibration, _), (_, scores) = calibrated(NEVER_VALIDATED), calibrated(reported)
    return Validated(FireModel(recipe, fitted.classifier, calibration), fitted, folds == reported, scores)


def _scores(model: FireModel, views: Sequence[Regions]) -> Doubles:
    return np.array([model.conclude(regions, model.classifier.score(regions.descriptors)).score for regions in views])


def _report(method: str, data: Dataset, photos: Photos, shown: Ints, scores: Doubles) -> Report:
    def witness(i: int) -> tuple[str, bytes, str]:
        path, regions = photos.paths[shown[i]], photos.views[shown[i]][0]
        detail = regions.obstacle or ("" if len(regions.boxes) else "Nothing in it is flame-coloured.")
        return path, preview(decode_rgb(data[path])), detail

    report = classification_report(method, CLASSES, photos.labels[shown], np.c_[scores, 1 - scores], witness)
    burning = photos.burning[shown]
    blocked = sum(bool(photos.views[i][0].obstacle) for i in shown[scores < 0.5])
    note = f"{blocked:,} of the photos have no colour or no detail; they get cannot_assess, and count as no_fire here."
    return replace(report, curve=precision_recall(scores, burning, int(burning.sum())), notes=(note,) * bool(blocked))
