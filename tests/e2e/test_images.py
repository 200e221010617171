import io
import shutil

import numpy as np
import pytest
from PIL import Image

from kernelgate import InputError, StateError
from kernelgate_core.imaging.boxes import overlaps
from kernelgate_server.demo import streets


def corners_to_boxes(places):
    return np.array([(left, top, right - left, bottom - top) for left, top, right, bottom in places], float)


def test_cars_of_three_sizes_are_found(client, trained):
    trained("camera-detect")
    scene, places = streets.busy_street(np.random.default_rng(5))
    found = client.camera.detect("camera-detect", np.asarray(scene))
    boxes = np.array([list(vars(detection.box).values()) for detection in found.detections])
    assert (found.model, found.version, len(boxes)) == ("camera-detect", 1, 3)
    assert overlaps(corners_to_boxes(places), boxes).max(axis=1).min() > 0.5


def test_a_path_bytes_and_an_array_give_one_answer(client, trained, unseen):
    trained("camera-classify")
    for kind in streets.KINDS:
        path = unseen / "camera-classify" / f"{kind}.png"
        [answer] = {
            client.camera.classify("camera-classify", image)
            for image in (path, str(path), path.read_bytes(), np.asarray(Image.open(path)))
        }
        assert answer.label == kind


@pytest.mark.parametrize(("orientation", "turn"), [(3, "ROTATE_180"), (6, "ROTATE_90"), (5, "TRANSPOSE")])
def test_boxes_and_previews_are_upright(client, trained, unseen, orientation, turn):
    trained("fire")
    upright, exif, file = Image.open(unseen / "fire" / "fire0.png"), Image.Exif(), io.BytesIO()
    exif[274] = orientation
    upright.transpose(Image.Transpose[turn]).save(file, "PNG", exif=exif)
    answer = client.fire.detect("fire", file.getvalue(), preview_pixels=100)
    assert answer.regions == client.fire.detect("fire", np.asarray(upright)).regions != ()
    assert (answer.preview.width, answer.preview.height) == upright.size
    assert Image.open(io.BytesIO(answer.preview.jpeg)).size == (100, 75)


def test_a_covered_camera_is_an_answer_and_not_an_error(trained, kernelgate, tmp_path):
    trained("fire")
    Image.new("RGB", (320, 240)).save(tmp_path / "black.png")
    [line] = kernelgate.lines("predict", "fire", "black.png")
    assert (line["verdict"], line["regions"], bool(line["reason"])) == ("cannot_assess", [], True)


def test_each_input_gets_a_line_in_order_and_a_picture_of_its_own(trained, kernelgate, unseen, tmp_path):
    trained("fire")
    for folder, source in (("a", "fire0.png"), ("b", "lamps.png")):
        (tmp_path / folder).mkdir()
        shutil.copy(unseen / "fire" / source, tmp_path / folder / "frame.png")
    (tmp_path / "notes.jpg").write_text("not an image")
    inputs = ["./a/frame.png", "missing.png", "notes.jpg", "b/frame.png"]
    lines = kernelgate.lines("predict", "fire", *inputs, "--out", "out", status=1)
    assert [(line["input"], line["model"], line["version"]) for line in lines] == [(path, "fire", 1) for path in inputs]
    assert [line.get("verdict") for line in lines] == ["fire", None, None, "no_fire"]
    assert "no such file" in lines[1]["error"]
    assert "not a JPEG" in lines[2]["error"]
    assert set(lines[0]["regions"][0]) == {"box", "score", "features"}
    pictures = [(tmp_path / line["picture"]).read_bytes() for line in (lines[0], lines[3])]
    kernelgate("predict", "fire", "b", "--out", "out")
    assert pictures[0] != pictures[1]
    assert (tmp_path / lines[0]["picture"]).read_bytes() == pictures[0]


def test_a_model_of_another_task_is_named(client, trained, unseen):
    trained("fire")
    with pytest.raises(StateError, match="'fire' is a fire model, and this needs a camera-detect one"):
        client.camera.detect("fire", unseen / "fire" / "fire0.png")


@pytest.mark.parametrize(
    "image", [np.zeros((0, 5, 3), np.uint8), np.zeros(7), np.zeros((4, 4, 9)), np.array([["a"]]), b"", 7]
)
def test_what_is_no_image_is_refused(client, trained, image):
    trained("fire")
    with pytest.raises(InputError):
        client.fire.detect("fire", image)
