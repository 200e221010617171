from dataclasses import replace

import numpy as np
import pytest

from kernelgate_core.camera import scanner as scanner_module
from kernelgate_core.camera.fitting import detect
from kernelgate_core.camera.fitting.yolo import read_yolo
from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.imaging.boxes import overlaps
from kernelgate_core.run import Options, Run
from tests.core.camera.stills import SIZES, answer, clutter, crop_folders, scene
from tests.core.files import png, reloaded

IMAGE = png(np.zeros((50, 100), np.uint8))


@pytest.fixture(scope="module")
def trained():
    return detect.train(crop_folders(["cart", "post"]), Run())


def assert_finds(model, objects, width=520, height=300):
    found = answer(model, scene(np.random.default_rng(1), width, height, objects))
    assert len(found) == len(objects)
    shared = overlaps(np.array([box for _, box in objects], float), np.array([d.box for d in found]))
    assert shared.max(axis=1).min() > 0.6
    assert [found[i].label for i in shared.argmax(axis=1)] == [label for label, _ in objects]
    assert 1 >= found[0].score >= found[-1].score >= 0.5


def yolo_set(count, seed):
    rng, data = np.random.default_rng(seed), {"data.yaml": b"names: {0: cart, 3: post}"}
    for i in range(count):
        label = "post" if i % 2 else "cart"
        width, height = np.multiply(SIZES[label], rng.uniform(1, 1.5))
        x, y = rng.uniform(0, 50, 2)
        data[f"train/images/{i}.png"] = png(scene(rng, 160, 140, [(label, (x, y, width, height))]))
        line = f"{i % 2 * 3} {(x + width / 2) / 160} {(y + height / 2) / 140} {width / 160} {height / 140}"
        data[f"train/labels/{i}.txt"] = line.encode()
    return data


def test_it_finds_each_class_at_many_sizes(trained):
    carts = [("cart", (10, 10, 56, 28)), ("cart", (100, 20, 100, 50)), ("cart", (10, 120, 300, 150))]
    assert_finds(trained.model, [*carts, ("post", (250, 20, 24, 56)), ("post", (400, 40, 96, 224))])
    assert trained.report.figures["f_measure"] > 0.9
    assert "synthetic" in trained.report.method


def test_it_finds_an_object_that_the_edge_cuts(trained):
    assert_finds(trained.model, [("cart", (-7, 30, 80, 40))], 200, 100)


def test_each_window_takes_the_shape_of_its_class(trained):
    assert np.divide(*trained.model.scanner.smallest.T) == pytest.approx([64 / 32, 24 / 56], rel=0.1)


def test_empty_scenes_have_no_detections(trained):
    assert answer(trained.model, clutter(np.random.default_rng(2), 400, 300)) == []
    assert answer(trained.model, np.zeros((100, 100), np.uint8)) == []


def test_an_image_smaller_than_every_window_is_refused(trained):
    with pytest.raises(InputError, match=r"12 × 10 pixels.*smallest object"):
        answer(trained.model, np.zeros((10, 12), np.uint8))


def test_a_36_megapixel_photo_is_answered_in_its_own_pixels(trained):
    small = scene(np.random.default_rng(3), 360, 250, [("cart", (200, 100, 64, 32))])
    best = answer(trained.model, small.repeat(20, axis=0).repeat(20, axis=1))[0]
    assert overlaps(np.array([best.box]), np.array([[4000.0, 2000, 1280, 640]])) > 0.6


def test_dropping_weak_windows_during_a_scan_changes_nothing(trained, monkeypatch):
    scanner = trained.model.scanner
    eager = replace(scanner, templates=tuple(replace(template, bias=100.0) for template in scanner.templates))
    grey = clutter(np.random.default_rng(0), 320, 240)
    monkeypatch.setattr(scanner_module, "_MAX_WINDOWS", 50)
    whole = eager.windows(grey)
    monkeypatch.setattr(scanner_module, "_MOST_HELD", 100)
    np.testing.assert_equal(eager.windows(grey), whole)
    assert [len(boxes) for boxes, _ in whole] == [50, 50]


def test_the_model_survives_its_file(trained):
    assert len(trained.probe(trained.model))
    np.testing.assert_array_equal(trained.probe(reloaded("camera-detect", trained)), trained.probe(trained.model))


def test_the_classic_recipe_has_the_published_descriptor():
    classic = detect.train(crop_folders(["post"], 8), Run(Options(recipe="classic")))
    assert (classic.settings["windows"], classic.settings["features"]) == ("64×128", 3780)
    assert_finds(
        reloaded("camera-detect", classic), [("post", (20, 20, 30, 70)), ("post", (120, 30, 60, 140))], 220, 200
    )


def test_it_learns_from_yolo_labels_alike_on_any_number_of_threads():
    data = yolo_set(30, 0)
    alone, threaded = detect.train(data, Run()), detect.train(data, Run(workers=3))
    np.testing.assert_array_equal(alone.probe(alone.model), alone.probe(threaded.model))
    report = detect.evaluate(alone.model, yolo_set(10, 1), Run())
    assert [(c.label, c.examples, c.f_measure) for c in report.classes] == [("cart", 5, 1), ("post", 5, 1)]


def test_an_evaluation_counts_misses_false_alarms_and_wrong_classes(trained):
    data = yolo_set(4, 1)
    data["train/labels/0.txt"] += b"\n0 0.9 0.93 0.15 0.1"
    data["train/labels/1.txt"] = b""
    data["train/labels/2.txt"] = b"3" + data["train/labels/2.txt"][1:]
    report = detect.evaluate(trained.model, data, Run())
    assert (report.figures["precision"], report.figures["recall"]) == (0.5, 0.5)
    assert sorted((m.source, m.truth, m.said) for m in report.mistakes) == [
        ("train/images/0.png", "cart", "background"),
        ("train/images/1.png", "background", "post"),
        ("train/images/2.png", "post", "cart"),
    ]
    with pytest.raises(InputError, match="no class 'bus'"):
        detect.evaluate(trained.model, {**data, "data.yaml": b"names: [bus]"}, Run())


@pytest.mark.parametrize(
    ("image", "label", "names", "expected"),
    [
        ("a.png", "a.txt", {"classes.txt": b"van\r\nbus\r\n"}, "bus"),
        ("images/val/a.b.jpg", "labels/val/a.b.txt", {"data.yaml": b"names: [van, no]"}, "no"),
        ("obj/a.png", "obj/a.txt", {"obj.names": "van\n货车".encode(), "train.txt": b"obj/a.png"}, "货车"),
        ("images/a.png", "labels/a.txt", {}, "1"),
    ],
)
def test_yolo_layouts_and_name_files(image, label, names, expected):
    box, polygon, overhanging = "1 0.5 0.5 0.2 0.4", "1 0.4 0.3 0.6 0.3 0.5 0.7", "1 1.0 0.5 0.2 0.4 0.9"
    source = read_yolo({image: IMAGE, label: f"{box}\n\n{polygon}\n{overhanging}\n".encode(), **names}, Run())
    assert source.classes == ("background", expected)
    np.testing.assert_allclose(source.scenes[0].boxes, [[40, 15, 20, 20]] * 2 + [[90, 15, 10, 20]], atol=1e-4)


@pytest.mark.parametrize(
    "line", ["0 50 25 20 20", "car 0.5 0.5 0.1 0.1", "0 0.5 0.5", "-1 0.5 0.5 0.1 0.1", "0 nan 0.5 0.1 0.1"]
)
def test_a_bad_yolo_line_is_named(line):
    with pytest.raises(InputError, match=r"a\.txt, line 2"):
        read_yolo({"a.png": IMAGE, "a.txt": f"0 0.5 0.5 0.1 0.1\n{line}".encode()}, Run())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"car/a.png": IMAGE, "bus/a.png": IMAGE}, "needs 'background'"),
        ({"background/a.png": IMAGE}, "a folder of crops"),
        ({"background/a.png": IMAGE, "car/a.png": IMAGE}, "too few"),
        ({"background/a.png": IMAGE, "car/a.png": b"junk"}, "car/a.png"),
        ({"a.png": IMAGE, "a.txt": b""}, "no box"),
        ({"a.png": IMAGE, "a.txt": b"0 0.5 0.5 0 0"}, "usable size"),
        ({"a.png": IMAGE, "a.txt": b"0 0.5 0.5 0.3 0.3", "data.yaml": b"names: ["}, "not valid YAML"),
    ],
)
def test_unusable_data_gets_a_reason(data, message):
    with pytest.raises(InputError, match=message):
        detect.train(data, Run())


def test_too_many_classes_are_refused():
    with pytest.raises(LimitError, match="17 kinds"):
        detect.train({f"{label}/a.png": IMAGE for label in ("background", *range(17))}, Run())


def test_one_empty_view_and_two_subfolders_are_enough():
    carts = [file for path, file in crop_folders(["cart"], 12).items() if path.startswith("cart")]
    data = {f"cart/day{i % 2}/{i}.png": file for i, file in enumerate(carts)}
    result = detect.train({**data, "background/road.png": png(clutter(np.random.default_rng(0), 400, 300))}, Run())
    assert_finds(result.model, [("cart", (100, 20, 100, 50))], 300, 150)
    assert any("too few separate backgrounds" in note for note in result.report.notes)


def test_a_model_whose_parts_do_not_fit_is_refused(trained):
    model = trained.model
    with pytest.raises(ValueError, match="fits its classifier"):
        replace(model, appearance=replace(model.appearance, lbp_cells=1))
    with pytest.raises(ValueError, match="out of range"):
        replace(model.scanner, step=1.0)
