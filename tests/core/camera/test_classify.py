import numpy as np
import pytest

from kernelgate_core.camera.crops import ShapeFirst
from kernelgate_core.camera.fitting import classify
from kernelgate_core.camera.fitting.grouping import RUNS, runs_of_neighbours
from kernelgate_core.camera.silhouette import outline_measures
from kernelgate_core.errors import InputError
from kernelgate_core.run import Options, Run
from tests.core.camera.stills import answer, clutter, crop_folders, scene
from tests.core.files import png, reloaded
from tests.shared_data import folder_dataset, shared


def road_users(count, seed):
    """Posts stand in for pedestrians, and the carts are the rarest."""
    data = crop_folders(["cart", "post"], count, seed)
    return {path.replace("post", "Pedestrian"): file for path, file in data.items() if path != "cart/0.png"}


@pytest.fixture(scope="module", params=["default", "classic"])
def trained(request):
    return classify.train(road_users(20, 0), Run(Options(recipe=request.param)))


def test_it_labels_new_crops(trained):
    assert trained.report.figures["mean_recall"] > 0.9
    assert classify.evaluate(trained.model, road_users(10, 1), Run()).figures["mean_recall"] > 0.95


def test_the_model_survives_its_file(trained):
    np.testing.assert_array_equal(trained.probe(reloaded("camera-classify", trained)), trained.probe(trained.model))


def test_boxes_of_a_frame_get_the_answers_of_their_crops(trained):
    model, objects = trained.model, [("cart", (10, 20, 64, 32)), ("post", (100, 30, 24, 56))]
    frame = np.dstack([scene(np.random.default_rng(2), 160, 120, objects)] * 3)
    regions = model.describe_boxes(frame, np.array([box for _, box in objects], np.float32))
    scores = model.classifier.score(regions.descriptors)
    found = model.conclude(regions, scores)
    assert [(d.label, d.box) for d in found] == [("cart", objects[0][1]), ("Pedestrian", objects[1][1])]
    assert found[0].score == pytest.approx(answer(model, frame[20:52, 10:74])[0].score, abs=1e-4)
    assert [d.score for d in found] == scores.values.max(axis=1).tolist()
    np.testing.assert_allclose(scores.values.sum(axis=1), 1)


@pytest.mark.parametrize("boxes", [[], [[0, 0, 0, 0], [-50, -50, 20, 20], [30, 0, 40, 1]]])
def test_no_boxes_and_odd_boxes_are_answered(trained, boxes):
    model = trained.model
    regions = model.describe_boxes(np.zeros((40, 40, 3), np.uint8), np.array(boxes, np.float32).reshape(-1, 4))
    found = model.conclude(regions, model.classifier.score(regions.descriptors))
    assert [0 < d.score <= 1 for d in found] == [True] * len(boxes)


def test_classic_splits_pedestrians_by_shape_then_the_rest_by_frequency():
    data = {path.replace("background", "verge"): file for path, file in road_users(10, 0).items()}
    stages = classify.train(data, Run(Options(recipe="classic"))).model.classifier
    assert isinstance(stages, ShapeFirst)
    assert stages.classes == ("Pedestrian", "verge", "cart")
    assert (stages.by_shape.features, stages.by_looks.layout) == (4, "tree")
    assert stages.by_looks.reduction.machines < stages.by_looks.features == 800


def test_classic_has_no_shape_stage_without_pedestrians():
    result = classify.train(crop_folders(["cart", "post"], 10), Run(Options(recipe="classic")))
    assert (result.model.classifier.features, result.report.notes) == (800, ())


def test_a_disc_is_more_compact_and_less_complex_than_a_cross():
    y, x = np.abs(np.mgrid[-24:24, -24:24])
    masks = np.hypot(x, y) < 18, (np.minimum(x, y) < 4) & (np.maximum(x, y) < 20)
    disc, cross = (outline_measures(np.dstack([mask * np.uint8(200)] * 3), 1.0) for mask in masks)
    assert disc == pytest.approx([1, 1], abs=0.13)
    assert cross[0] > 1.15
    assert cross[1] < 0.45


def test_neighbouring_files_share_a_group_and_given_groups_stay():
    paths = sorted([f"a/frame{i}.png" for i in range(10 * RUNS)] + ["a/track/1.png", "a/track/2.png"])
    given = np.minimum(np.arange(len(paths)), 10 * RUNS)
    group = dict(zip(paths, runs_of_neighbours(paths, np.zeros(len(paths), int), given), strict=True))
    assert group["a/frame0.png"] == group["a/frame9.png"] != group["a/frame10.png"]
    assert list(group.values()).count(group["a/track/1.png"]) == 2


def test_copies_of_one_crop_do_not_flatter_the_report():
    rng, data = np.random.default_rng(0), {}
    for track in range(40):
        crop = png(clutter(rng, 40, 40))
        data |= {f"{'ab'[track % 2]}/t{track}/{i}.png": crop for i in range(3)}
    assert classify.train(data, Run()).report.figures["mean_recall"] < 0.9


def test_two_subfolders_a_class_are_enough_and_a_seed_repeats():
    data = {path.replace("/", f"/day{int(path[-5]) % 2}/"): file for path, file in road_users(8, 0).items()}
    first, second = classify.train(data, Run()), classify.train(data, Run(workers=3))
    assert first.report.figures["mean_recall"] == 1
    np.testing.assert_array_equal(first.probe(first.model), first.probe(second.model))


def test_one_class_is_refused():
    with pytest.raises(InputError, match="only one class"):
        classify.train(crop_folders([]), Run())


def test_real_road_users():
    model = classify.train(folder_dataset(shared("road-users", "train")), Run(Options(budget_seconds=0))).model
    assert classify.evaluate(model, folder_dataset(shared("road-users", "test")), Run()).figures["mean_recall"] > 0.88
