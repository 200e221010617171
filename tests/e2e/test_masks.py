import csv

import numpy as np
import pytest
import tifffile
from PIL import Image

from kernelgate import InputError
from kernelgate_server.demo.datasets import mosaic

IMAGE, TRUTH = mosaic(np.random.default_rng(3), 1)


@pytest.fixture(autouse=True)
def model(trained):
    trained("texture")


def test_strokes_teach_a_mask_for_another_mosaic(client):
    answer = client.texture.segment("texture", IMAGE)
    assert np.mean(answer.mask == TRUTH) > 0.9
    assert answer.confidence[answer.mask == TRUTH].mean() > answer.confidence[answer.mask != TRUTH].mean()
    assert [(a.name, a.area, a.unit) for a in answer.areas] == [
        (name, np.sum(answer.mask == label), "px") for label, name in enumerate(("brick", "grass", "gravel"), 1)
    ]


def test_an_image_and_a_mask_of_several_chunks_arrive_whole(client):
    tall = np.tile(IMAGE, (9, 1))
    assert np.mean(client.texture.segment("texture", tall).mask == np.tile(TRUTH, (9, 1))) > 0.85


def test_a_stack_gives_a_visible_mask_and_physical_areas_for_each_page(client, kernelgate, tmp_path):
    stack = np.stack([IMAGE[:128], IMAGE[128:]])
    tifffile.imwrite(tmp_path / "=stack.tif", stack, imagej=True, resolution=(2, 2), metadata={"unit": "um"})
    lines = kernelgate.lines("predict", "texture", "=stack.tif", "--out", "out")
    assert [line["page"] for line in lines] == [0, 1]
    for line, page in zip(lines, stack, strict=True):
        mask = Image.open(tmp_path / line["mask"])
        np.testing.assert_array_equal(mask, client.texture.segment("texture", page).mask)
        assert (mask.mode, np.asarray(mask.convert("L")).min() > 50) == ("P", True)
        assert [(a["area"], a["unit"]) for a in line["areas"]] == [(a["pixels"] / 4, "um2") for a in line["areas"]]
        assert Image.open(tmp_path / line["overlay"]).height > mask.height  # the legend
    rows = list(csv.DictReader((tmp_path / "out/areas.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["input"], float(row["area"])) for row in rows] == [
        ("'=stack.tif", area["area"]) for line in lines for area in line["areas"]
    ]
    [line, _] = kernelgate.lines("predict", "texture", "=stack.tif", "--pixel-size", 3)
    assert line["areas"][0]["area"] == 9 * line["areas"][0]["pixels"]
    with pytest.raises(InputError, match="several pages"):
        client.texture.segment("texture", tmp_path / "=stack.tif")
