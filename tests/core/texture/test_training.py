"""Both recipes, from files to masks."""

import cv2
import numpy as np
import pytest
from sklearn.svm import SVC

from kernelgate_core.errors import InputError
from kernelgate_core.run import Run
from kernelgate_core.svm.fitting.tuning import Candidate
from kernelgate_core.svm.kernels import Kernel
from kernelgate_core.svm.scaling import Scaler
from kernelgate_core.texture import fitting
from kernelgate_core.texture.fitting.machines import fit_machines
from tests.core.files import reloaded
from tests.core.texture.pictures import (
    dataset,
    dice,
    mask_of,
    membranes,
    mosaic,
    noise,
    scattered,
    strokes,
    to_bytes,
    train,
)
from tests.shared_data import folder_dataset, shared

IMAGE, TRUTH = mosaic()
NEW_IMAGE, NEW_TRUTH = mosaic(seed=1)


def accuracy(model, image=NEW_IMAGE, truth=NEW_TRUTH):
    return np.mean(mask_of(model, image) == truth)


def test_a_hundred_pixels_segment_a_new_mosaic(from_pixels):
    assert from_pixels.model.classes == ("1", "upright")
    assert accuracy(from_pixels.model) > 0.97
    assert 15 <= sum(figures.examples for figures in from_pixels.report.classes) <= 25  # one fold in five


def test_confidence_falls_at_the_borders(from_pixels):
    border = cv2.morphologyEx(NEW_TRUTH, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 0
    confidence = from_pixels.model.segment(NEW_IMAGE).confidence
    assert confidence[border].mean() < 190 < 220 < confidence[~border].mean()


def test_the_classic_recipe_is_the_published_one(classic, sparse_data):
    assert (classic.settings["features"], classic.settings["pixels"], classic.settings["kernel"]) == (136, 100, "rbf")
    vectors = classic.model.classifier.machine.vectors
    assert -1e-5 <= vectors.min() <= vectors.max() <= 1 + 1e-5
    assert classic.report.trials == train(sparse_data, recipe="classic", optimizer="ncspso-afsa").report.trials
    assert classic.report.trials != train(sparse_data, recipe="classic", optimizer="ga").report.trials
    assert accuracy(classic.model) > 0.93


def test_strokes_teach_as_well():
    trained = train(dataset((IMAGE, strokes(TRUTH, range(10, 160, 32)))))
    assert accuracy(trained.model) > 0.96
    assert trained.report.figures["mean_dice"] > 0.9


def test_one_stroke_a_class_trains_but_claims_no_figure():
    trained = train(dataset((IMAGE, strokes(TRUTH, [80]))))
    assert accuracy(trained.model) > 0.9
    assert trained.report.figures == {}
    assert any("too few separate strokes" in note for note in trained.report.notes)


@pytest.mark.parametrize("each", [2, 3])
def test_the_figure_from_a_few_strokes_covers_every_class(each):
    labels = np.zeros_like(TRUTH)
    for row in (20, 80, 140)[:each]:
        labels[row, 10:40], labels[row, 110:140] = 1, 2
    labels[50, 20] = 7  # a slip of the brush
    report = train(dataset((IMAGE, labels))).report
    assert [figures.examples for figures in report.classes] == [30, 30, 0]
    assert "The figures leave out '7', of which no pixel was held out." in report.notes


def test_masks_of_thin_lines_choose_a_fine_scale(from_masks):
    image, truth = membranes(seed=9)
    assert from_masks.model.descriptor.cell == 2
    assert dice(mask_of(from_masks.model, image) == 2, truth == 2) > 0.88
    assert "of images that no choice saw" in from_masks.report.method


def test_scattered_pixels_on_thin_lines_choose_a_fine_scale_too():
    image, truth = membranes()
    assert train(dataset((image, scattered(truth)))).model.descriptor.cell == 2


def test_the_figure_is_near_chance_when_strokes_are_labelled_at_random():
    labels, rng = np.zeros((192, 192), np.uint8), np.random.default_rng(0)
    for row, column in np.ndindex(12, 12):
        labels[16 * row + 8, 16 * column + 6 : 16 * column + 9] = rng.integers(1, 3)
    assert train(dataset((to_bytes(noise(labels.shape, (1,), 0)), labels))).report.figures["accuracy"] < 0.75


def test_deep_images_keep_differences_that_eight_bits_would_lose():
    def deep(image):
        return image.astype(np.uint16) // 2 + 40_000

    model = train(dataset((deep(IMAGE), scattered(TRUTH)))).model
    assert 40_000 <= model.window.low < model.window.high <= 40_128
    hot = deep(NEW_IMAGE)
    hot[0, 0] = 65_535
    assert accuracy(model, hot) > 0.97
    with pytest.raises(InputError, match="8 bits a sample"):
        model.segment(NEW_IMAGE)


def test_colour_separates_what_brightness_cannot():
    def stained(truth, seed):
        tint = np.where(truth[..., None] == 1, [0.6, -0.6, 0], [-0.6, 0.6, 0])
        return to_bytes(0.5 * noise(truth.shape, (1,), seed)[..., None] + tint)

    model = train(dataset((stained(TRUTH, 0), scattered(TRUTH)))).model
    assert accuracy(model, stained(NEW_TRUTH, 1)) > 0.95


def test_a_seed_gives_one_model_on_any_number_of_threads(from_pixels, sparse_data):
    again = train(sparse_data, workers=2, class_names={2: "upright"})
    assert again.report == from_pixels.report
    np.testing.assert_array_equal(again.probe(again.model), from_pixels.probe(from_pixels.model))


def test_a_spent_budget_still_gives_a_model(sparse_data):
    trained = train(sparse_data, budget_seconds=0)
    assert len(trained.report.trials) == 1
    assert accuracy(trained.model) > 0.9


@pytest.mark.parametrize("name", ["from_pixels", "classic", "from_masks"])
def test_a_reloaded_model_answers_the_same(name, request):
    trained = request.getfixturevalue(name)
    np.testing.assert_array_equal(trained.probe(reloaded("texture", trained)), trained.probe(trained.model))


def test_evaluation_counts_the_labelled_pixels(from_pixels):
    labels = np.where(np.arange(160)[:, None] < 100, NEW_TRUTH, 0).astype(np.uint8)
    report = fitting.evaluate(from_pixels.model, dataset((NEW_IMAGE, labels)), Run())
    said = mask_of(from_pixels.model, NEW_IMAGE)[:100]
    assert report.figures["accuracy"] == pytest.approx(np.mean(said == labels[:100]))
    assert report.classes[1].f_measure == pytest.approx(dice(said == 2, labels[:100] == 2))
    assert report.mistakes[0].source == "images/0.png"
    with pytest.raises(InputError, match=r"labels/0\.png has the value 3"):
        fitting.evaluate(from_pixels.model, dataset((NEW_IMAGE, NEW_TRUTH + 1)), Run())


@pytest.mark.parametrize(("count", "vectors", "agreement"), [(300, 300, 0.95), (1500, 60, 0.92)])
def test_the_machines_agree_with_scikit_learns(count, vectors, agreement):
    rows = np.random.default_rng(0).normal(size=(count, 3)).astype(np.float32)
    labels, folds = np.digitize(rows[:, 0] * rows[:, 1], [-0.3, 0.3]), np.arange(count) % 5
    machines = fit_machines(rows, labels, folds, Candidate(Kernel("rbf", 0.3), 10), landmarks=60)
    ours = machines.classifier(("a", "b", "c"), Scaler(np.zeros(3), np.ones(3)), without=2)
    theirs = SVC(C=10, gamma=0.3, class_weight="balanced", decision_function_shape="ovo")
    theirs.fit(rows[folds != 2], labels[folds != 2])
    held = rows[folds == 2]
    assert len(ours.machine.vectors) <= vectors
    np.testing.assert_allclose(ours.margins(held), machines.margins[folds == 2], atol=2e-3)
    assert np.mean(ours.score(held).winners == theirs.predict(held)) >= agreement


def test_a_real_mosaic_of_five_textures():
    folder = shared("mosaics", "outex", "outex002")
    image, truth = (cv2.imread(folder / name, cv2.IMREAD_UNCHANGED) for name in ("images/mosaic.png", "truth.png"))
    assert accuracy(train(folder_dataset(folder)).model, image, truth) > 0.96


@pytest.mark.parametrize("kernel", ["poly", "sigmoid", "linear"])
def test_other_kernels(sparse_data, kernel):
    trained = train(sparse_data, kernel=kernel)
    assert trained.settings["kernel"] == kernel
    assert accuracy(trained.model) > 0.95


def test_three_pixels_a_class_are_the_fewest():
    assert accuracy(train(dataset((IMAGE, scattered(TRUTH, 3)))).model) > 0.9
    with pytest.raises(InputError, match="Only 4 pixels"):
        train(dataset((IMAGE, scattered(TRUTH, 2))))
