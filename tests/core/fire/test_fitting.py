from dataclasses import replace

import numpy as np
import pytest

from kernelgate_core.errors import InputError
from kernelgate_core.fire import fitting
from kernelgate_core.fire.fitting import task
from kernelgate_core.fire.fitting.photos import read_photos
from kernelgate_core.fire.fitting.regions import fit_regions, photo_folds, region_examples
from kernelgate_core.fire.recipe import Recipe
from kernelgate_core.run import Options, Run
from kernelgate_core.svm.fitting.calibrate import calibrate
from tests.core.files import png, reloaded
from tests.core.fire.scenes import photos, room, with_flame, with_lamp

RECIPES = pytest.mark.parametrize("recipe", ["default", "classic"])


@RECIPES
def test_a_recipe_tells_new_flames_from_lights(trained, recipe):
    report = fitting.evaluate(trained[recipe].model, photos(10, seed=500), Run())
    assert report.figures["mean_recall"] >= 0.9
    assert "did not see" in trained[recipe].report.method


@RECIPES
def test_a_saved_model_answers_the_same(trained, recipe):
    result = trained[recipe]
    np.testing.assert_array_equal(result.probe(reloaded("fire", result)), result.probe(result.model))


def test_a_recipe_that_does_not_fit_the_classifier_is_refused(model):
    with pytest.raises(ValueError, match="descriptor"):
        replace(model, recipe=Recipe(("centroid",), appearance=False))


def test_training_repeats_on_any_number_of_threads():
    one, two = (fitting.train(photos(5), Run(workers=workers)) for workers in (1, 2))
    np.testing.assert_array_equal(one.probe(one.model), two.probe(two.model))


def test_classic_uses_the_published_features_unless_told(trained):
    assert trained["classic"].model.recipe.shape == ("circularity", "rectangularity", "centroid")
    chosen = fitting.train(photos(5), Run(Options("classic", shape_features=("roughness", "centroid"))))
    assert chosen.model.classifier.features == 2
    assert chosen.settings["shape_features"] == "centroid,roughness"


def test_a_weak_region_of_a_fire_photo_is_not_taken_for_flame():
    picture = png(with_lamp(with_flame(room(), np.random.default_rng(0)), 20, 20, 4))
    recipe = Recipe(("circularity",), appearance=False)
    read = read_photos({"fire/a.png": picture, "no_fire/a.png": picture}, recipe, Run(), with_copies=False)
    assert region_examples(read, 0).labels.tolist() == [0, 1, 1]


def test_a_subfolder_stays_in_one_fold():
    data = {path.replace("/", f"/{i // 4}/"): file for i, (path, file) in enumerate(photos(12).items())}
    recipe = Recipe(("circularity",), appearance=False)
    read = read_photos(data, recipe, Run(), with_copies=True)
    examples = region_examples(read, 0)
    folds = photo_folds(read, examples, fit_regions(examples, recipe, Run()))
    assert len(set(zip(read.groups, folds, strict=True))) == len(set(read.groups)) == 12


def test_the_reported_scores_owe_nothing_to_a_calibration_on_their_own_fold(monkeypatch):
    def with_that_fold_reversed(*arguments):
        fitted = fit_regions(*arguments)
        margins = np.where(fitted.unseen[:, None], -fitted.margins, fitted.margins)
        classifier = replace(fitted.classifier, calibration=calibrate(margins, fitted.labels, "pairs", 2))
        return replace(fitted, margins=margins, classifier=classifier)

    recipe = Recipe(("circularity",), appearance=False)
    read = read_photos(photos(10), recipe, Run(), with_copies=False)
    plain = task.fit_photos(read, recipe, Run())
    monkeypatch.setattr(task, "fit_regions", with_that_fold_reversed)
    altered = task.fit_photos(read, recipe, Run())
    np.testing.assert_array_equal(altered.scores, plain.scores)
    assert altered.model.calibration.slopes != plain.model.calibration.slopes


@RECIPES
def test_photos_without_lookalikes_train_with_a_warning(recipe):
    data = {path: file if path.startswith("fire") else png(room(len(file))) for path, file in photos(6).items()}
    result = fitting.train(data, Run(Options(recipe)))
    assert "anything orange" in result.report.notes[0]
    assert result.model.assess(with_flame(room(9), np.random.default_rng(9))).verdict == "fire"


def test_mistakes_name_their_photo(model):
    report = fitting.evaluate(model, {"fire/empty.png": png(room())}, Run())
    [mistake] = report.mistakes
    assert (mistake.source, mistake.said, mistake.detail) == (
        "fire/empty.png",
        "no_fire",
        "Nothing in it is flame-coloured.",
    )


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"smoke/a.png": png(room())}, Options(), "folder 'smoke'"),
        ({"fire/a.png": png(room())}, Options(), "only one class, 'fire'"),
        ({"fire/a.png": png(room()), "no_fire/b.png": png(room())}, Options(), "No photo in 'fire'"),
        ({**photos(2), "fire/notes.png": b"text"}, Options(), "fire/notes.png"),
        (photos(1), Options(), "add more"),
        (photos(2), Options(shape_features=("size",)), "no shape feature 'size'"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        fitting.train(data, Run(options))
