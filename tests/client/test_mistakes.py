from contextlib import ExitStack
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image

from kernelgate import Client
from kernelgate.cli.folder import OutputFolder
from kernelgate.cli.options import file_ending_in
from kernelgate.cli.predict_masks import MaskPredictor
from kernelgate.cli.predictor import Setup
from kernelgate.errors import InputError
from kernelgate.images import Preview
from kernelgate.texture import Area, Segmentation
from kernelgate.video.sources import open_source
from kernelgate_server.runtime.settings import read_settings


def noise_recording(path, rotation=0):
    with av.open(path, "w") as video:
        stream = video.add_stream("mpeg4", 2, width=104, height=96)
        stream.set_display_rotation(rotation)
        for pixels in np.random.default_rng(0).integers(0, 256, (20, 96, 104, 3), np.uint8):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        video.mux(stream.encode())
    return path


@pytest.mark.parametrize("turns", [-1, 1, 2])
def test_a_phones_recording_is_turned_upright(tmp_path, turns):
    paths = noise_recording(tmp_path / "level.mp4"), noise_recording(tmp_path / "turned.mp4", 90 * turns)
    level, turned = (next(iter(open_source(str(path)).frames())).rgb for path in paths)
    assert np.array_equal(turned, np.rot90(level, turns))


@pytest.mark.parametrize("ending", ["mkv", "avi"])
def test_a_recording_that_is_cut_short_is_reported(tmp_path, ending):
    path = noise_recording(tmp_path / f"road.{ending}")
    assert len(list(open_source(str(path)).frames())) == 20
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        list(open_source(str(path)).frames())


def test_large_images_go_to_the_server_one_at_a_time(tmp_path):
    with (tmp_path / "large.tif").open("wb") as file:
        file.truncate(300 << 20)
    setup, small = Setup(None, None, None, as_json=True), [__file__, "missing.tif"]
    assert MaskPredictor(setup, small, 0, None).at_once == 2
    assert MaskPredictor(setup, [*small, file.name], 0, None).at_once == 1


def test_a_lone_stacks_pages_are_shown_as_they_come(capsys):
    def segment_pages(*_, **__):
        yield from (Segmentation("cells", 1, page, None, None, (), None) for page in range(3))
        raise KeyboardInterrupt

    client = SimpleNamespace(texture=SimpleNamespace(segment_pages=segment_pages))
    setup = Setup(client, SimpleNamespace(reference="cells@1"), None, as_json=True)
    with pytest.raises(KeyboardInterrupt):
        MaskPredictor(setup, ["stack.tif"], 0, None).answer("stack.tif", "")()
    assert len(capsys.readouterr().out.splitlines()) == 3


@pytest.mark.parametrize(("whole_pages", "files"), [(1, 1), (3, 1), (3, 2)])
def test_the_pages_before_a_damaged_one_are_answered(tmp_path, capsys, whole_pages, files):
    Image.new("RGB", (8, 8)).save(tmp_path / "preview.jpg")
    preview, ones = Preview((tmp_path / "preview.jpg").read_bytes(), 8, 8), np.ones((8, 8), np.uint8)

    def segment_pages(*_, **__):
        for page in range(whole_pages):
            yield Segmentation("cells", 1, page, ones, ones, (Area(1, "cell", 64, 64, "px", (64,)),), preview)
        raise InputError("The image is damaged.")

    client = SimpleNamespace(texture=SimpleNamespace(segment_pages=segment_pages))
    setup = Setup(client, SimpleNamespace(reference="cells@1"), OutputFolder(tmp_path), as_json=True)
    with ExitStack() as stack, pytest.raises(InputError, match=f"from page {whole_pages} on"):
        MaskPredictor(setup, ["stack.tif"] * files, 0, stack).answer("stack.tif", "stack")()
    masks = sorted(path.name for path in tmp_path.glob("*.mask.png"))
    assert masks == [f"stack.page{page:04}.mask.png" for page in range(whole_pages)]
    assert len(capsys.readouterr().out.splitlines()) == whole_pages
    assert len((tmp_path / "areas.csv").read_text().splitlines()) == 1 + whole_pages


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda c: c.train("toll", "lane", "past.csv", allowed={"cargo": "produce.txt"}), "list of texts"),
        (lambda c: c.train("fire", "yard", "photos", shape_features="circularity"), "list of texts"),
        (lambda c: c.toll.screen({"axles": 2}, "lane"), "named by a text"),
        (lambda c: c.toll.screen("lane", {"axles": 2}, inspect_rate="5%"), "a number such as"),
        (lambda c: c.toll.screen("lane", {"cargo": "\udcff"}), "not valid Unicode"),
        (lambda c: c.toll.screen("lane", [{"cargo": "\udcff"}]), "not valid Unicode"),
        (lambda c: c.texture.segment("cells", Image.new("L", (8, 8))), "path, bytes or a numpy array"),
        (lambda c: c.camera.watch(None, ignore=[(0, 0, 10, 10)]), "list of corners"),
        (lambda c: c.fire.watch("yard", ignore=[(0, 0), (10, 10)]), "list of corners"),
    ],
)
def test_an_argument_of_the_wrong_shape_is_refused_before_any_call(tmp_path, call, words):
    with Client(f"unix:{tmp_path}/nobody") as client, pytest.raises(InputError, match=words):
        call(client)


def test_a_report_replaces_only_a_report(tmp_path):
    check = file_ending_in(".html")
    for name in ("old.html", "data.csv"):
        (tmp_path / name).touch()
    assert [check(tmp_path / name).name for name in ("old.html", "new")] == ["old.html", "new"]
    for path in (tmp_path / "data.csv", tmp_path):
        with pytest.raises(InputError, match="name another"):
            check(path)


def test_the_help_of_serve_speaks_of_values_not_types(capsys):
    with pytest.raises(SystemExit):
        read_settings(["--help"])
    text = capsys.readouterr().out
    assert "--listen HOST:PORT" in text
    assert "Example:" in text
    assert not any(noise in text for noise in ("SecretStr", "null", "(default: )"))
