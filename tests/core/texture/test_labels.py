"""Reading label files, and keeping strokes, images and groups within one fold."""

import numpy as np
import pytest
from scipy import ndimage

from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.run import Options, Run
from kernelgate_core.texture.fitting import scenes as scenes_module
from kernelgate_core.texture.fitting.samples import split_scenes
from kernelgate_core.texture.fitting.scenes import read_scenes
from tests.core.texture.pictures import dataset, mosaic, png, scattered, strokes, tiff

IMAGE, TRUTH = mosaic(shape=(48, 160))
SPARSE = scattered(TRUTH)


def read(data, **options):
    return read_scenes(data, Run(Options(**options)))


def split(data, **options):
    scenes = read(data, **options)
    return scenes, split_scenes(scenes.all, len(scenes.legend.values), Options(**options))


@pytest.mark.parametrize(
    ("name", "file", "values"),
    [
        ("a.png", png(SPARSE, palette=True), (1, 2)),
        ("a.png", png(SPARSE.astype(np.uint16) * 3000), (3000, 6000)),
        ("a.png", png(np.dstack([SPARSE * 100] * 3)), (100, 200)),
        ("a.tif", tiff(np.array([0, -5, 70_000], np.int32)[SPARSE]), (-5, 70_000)),
        ("a.tif", tiff(SPARSE.astype(np.int64)), (1, 2)),
        ("a.tif", tiff(SPARSE.astype(np.float32)), (1, 2)),
    ],
    ids=["palette", "16-bit", "grey as RGB", "signed", "64-bit", "float"],
)
def test_labels_come_in_any_format_and_with_any_values(name, file, values):
    scenes = read({"images/a.png": png(IMAGE), f"labels/{name}": file}, class_names={values[1]: "wall"})
    assert (scenes.legend.values, scenes.legend.names) == (values, (str(values[0]), "wall"))
    assert np.array_equal(scenes.all[0].labels + 1, SPARSE)


@pytest.mark.parametrize(
    ("high", "names", "note"), [(255, {}, "only 0 and 255"), (1, {0: "background"}, "since it has a name")]
)
def test_zero_is_a_class_in_a_0_255_mask_or_when_named(high, names, note):
    scenes = read(dataset((IMAGE, (TRUTH - 1) * np.uint8(high))), class_names=names)
    assert scenes.legend.values == (0, high)
    assert np.array_equal(scenes.all[0].labels, TRUTH - 1)
    assert note in scenes.notes[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (dataset((IMAGE, TRUTH - 1)), "only one class, the value 1.*0=background"),
        (dataset((IMAGE, TRUTH * 0)), "only 0"),
        (dataset((IMAGE, TRUTH[:, :100])), "160 × 48 pixels and labels/0.png has 100 × 48"),
        (dataset((IMAGE, np.dstack([TRUTH, TRUTH, 2 * TRUTH]))), "labels/0.png is a colour picture"),
        (dataset((IMAGE * 0, TRUTH)), "blank"),
        (dataset((IMAGE, TRUTH), (IMAGE.astype(np.uint16), TRUTH)), "Only one of images/0.png and images/1.png"),
        ({"a/1.png": png(IMAGE)}, "images/ and labels/"),
        ({"images/a.png": png(IMAGE), "labels/b.png": png(TRUTH)}, "labels/b.png has no image"),
        ({"images/a.png": b"text", "labels/a.png": png(TRUTH)}, "^images/a.png: "),
        ({"images/a.png": png(IMAGE), "labels/a.tif": tiff(TRUTH / 3)}, "fractions"),
        ({"images/a.tif": tiff(np.stack([IMAGE] * 2)), "labels/a.png": png(TRUTH)}, "number of pages"),
        (dataset((IMAGE, TRUTH)) | {"images/0.tif": tiff(IMAGE)}, "differ only in their extension"),
    ],
)
def test_unusable_data_gets_its_reason(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize(("names", "message"), [({7: "wall"}, "value 7"), ({1: "a", 2: "a"}, "same class name")])
def test_names_must_fit_the_values(names, message):
    with pytest.raises(InputError, match=message):
        read(dataset((IMAGE, TRUTH)), class_names=names)


def test_a_photo_in_place_of_labels_is_past_the_limit():
    with pytest.raises(LimitError, match="different values"):
        read(dataset((IMAGE, IMAGE)))


def test_stacks_pair_page_by_page_and_spare_files_are_named():
    images, labels = np.stack([IMAGE, IMAGE // 2, IMAGE // 3]), np.stack([SPARSE, SPARSE * 0, TRUTH])
    scenes = read({"images/a.tif": tiff(images), "labels/a.tiff": tiff(labels), "images/spare.png": png(IMAGE)})
    assert [(scene.page, scene.full) for scene in scenes.all] == [(0, False), (2, True)]
    assert np.array_equal(scenes.all[1].pixels, IMAGE // 3)
    assert "images/spare.png" in scenes.notes[1]


def test_an_empty_label_file_is_named():
    assert "only 0 were not used: 1, such as labels/1.png" in read(dataset((IMAGE, TRUTH), (IMAGE, 0 * TRUTH))).notes[1]


def test_a_stroke_stays_in_one_fold_even_across_the_pieces_of_a_large_image(monkeypatch):
    monkeypatch.setattr(scenes_module, "_SIDE", 64)
    monkeypatch.setattr(scenes_module, "_MARGIN", 8)
    labels = strokes(TRUTH, range(2, 48, 8))
    scenes, parted = split(dataset((IMAGE, labels)))
    samples, lefts = parted.samples, np.array([scene.frame.left for scene in scenes.all])
    stroke = ndimage.label(labels)[0][samples.rows, samples.columns + lefts[samples.scenes]]
    assert len(scenes.all) > 1
    assert len(stroke) == np.count_nonzero(labels)
    assert len(set(zip(stroke, samples.folds, strict=True))) == stroke.max()
    assert set(samples.folds) == set(range(5))


@pytest.mark.parametrize(
    ("names", "group_by", "groups"),
    [
        ("a b c d e f", "", [0, 1, 2, 3, 4, 5]),
        ("p/a p/b q/c q/d r/e r/f", "", [0, 0, 1, 1, 2, 2]),
        ("a1 a2 a3 b1 c1 c2", r"/(\w)\d", [0, 0, 0, 1, 2, 2]),
    ],
)
def test_images_and_groups_stay_in_one_fold(names, group_by, groups):
    _, parted = split(dataset(*[(IMAGE, SPARSE)] * 6, names=names.split()), group_by=group_by)
    pairs = set(zip(np.array(groups)[parted.samples.scenes], parted.samples.folds, strict=True))
    assert parted.whole_images
    assert len(pairs) == max(groups) + 1


def test_a_large_data_set_is_sampled_and_keeps_its_rare_class(monkeypatch):
    monkeypatch.setattr(scenes_module, "MAX_TRAINING_PIXELS", 3 * IMAGE.size)
    scenes = read(dataset(*[(IMAGE, TRUTH)] * 11, (IMAGE, TRUTH + 1)))
    assert len(scenes.all) == 3
    assert any((scene.labels == 2).any() for scene in scenes.all)
    assert "3 of 12" in scenes.notes[1]
