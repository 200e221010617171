import csv
import io
import json
import os
import zipfile

import fastexcel
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kernelgate.cli import terminal
from kernelgate.cli.folder import OutputFolder
from kernelgate.cli.predict import _files
from kernelgate.drawing.canvas import Canvas
from kernelgate.drawing.lettering import brief, font_for
from kernelgate.drawing.masks import describe_area, mask_image
from kernelgate.errors import InputError
from kernelgate.tables.sheet import read
from kernelgate.texture import Area, Segmentation
from kernelgate.upload import pack

GBK_NAME = os.fsdecode(b"\xb0\xd7.png")


def test_commands_that_share_a_folder_overwrite_nothing(tmp_path):
    folders = [OutputFolder(tmp_path), OutputFolder(tmp_path)]
    names = [f"{folder.claim('camera')}.fire1.png" for folder in folders]
    paths = [folders[shade].save(Image.new("L", (1, 1), shade), names[shade]) for shade in (0, 1)]
    assert [np.asarray(Image.open(path)).item() for path in paths] == [0, 1]


def test_output_names_tell_their_inputs_apart(tmp_path):
    claim = OutputFolder(tmp_path).claim
    names = ["a/x.png", "b/X.jpg", "x.tif", "1.2.840.17", GBK_NAME]
    assert list(map(claim, names)) == ["x", "X-2", "x-3", "1_2_840_17", "%B0%D7"]
    assert len(f"{claim('菜' * 83 + '.png')}.page0001.confidence.png".encode()) <= 255


def test_a_file_is_no_output_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="not a folder"):
        OutputFolder(tmp_path / "file")


def test_earlier_answers_are_not_inputs(tmp_path):
    (tmp_path / "out").mkdir()
    for name in ("a.png", "license.7.png", "LICENSE.txt", "out/a.jpg"):
        (tmp_path / name).touch()
    inputs = [str(tmp_path / "a.png"), str(tmp_path / "license.7.png")]
    assert _files([str(tmp_path)], tmp_path / "out") == inputs
    assert _files([str(tmp_path)], tmp_path)[:2] == inputs


def test_a_name_that_is_not_utf8_can_be_uploaded_printed_and_listed(tmp_path, capsys):
    (tmp_path / GBK_NAME).touch()
    pack("fire", tmp_path, archive := io.BytesIO())
    assert zipfile.ZipFile(archive).namelist() == ["%B0%D7.png"]
    terminal.say(GBK_NAME)
    terminal.say_json([GBK_NAME])
    assert capsys.readouterr().out == '%B0%D7.png\n["%B0%D7.png"]\n'
    with OutputFolder(tmp_path).csv("areas", ["input"]) as table:
        table.add(GBK_NAME, " =1+1", -1)
    assert list(csv.reader(table.path.read_text("utf-8").splitlines()))[1] == ["%B0%D7.png", "' =1+1", "-1"]


@given(st.lists(st.sampled_from(["\\", "udcb0", "ud83d", "💰", "菜", '"'])).map("".join))
def test_json_keeps_every_valid_text(text):
    assert json.loads(terminal.to_json(text)) == text


def test_a_terminal_without_chinese_gets_escapes(monkeypatch):
    monkeypatch.setattr("sys.stdout", narrow := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    terminal.say("菜\x1b[2J")
    assert narrow.buffer.getvalue() == rb"\u83dc?[2J" + b"\n"


def test_a_workbook_keeps_odd_cells_and_the_verdicts_beside_them(tmp_path):
    notes, serials = ["x" * 40_000, "<r>a & b</r>", "{=1+1}"], [10**17 + 1, 2, 3]
    read(pl.DataFrame({"note": notes, "serial": serials})).write(tmp_path / "out.xlsx", {"verdict": ["pass"] * 3})
    written = pl.DataFrame(fastexcel.read_excel(tmp_path / "out.xlsx").load_sheet(0))
    assert written.rows() == [(note[:32_767], str(serial), "pass") for note, serial in zip(notes, serials, strict=True)]


def test_letters_beyond_ascii_have_their_own_shapes():
    assert len({bytes(font_for(letter, 16).getmask(letter)) for letter in "жяαβ"}) == 4


def test_a_long_name_keeps_both_ends_and_its_figures():
    assert brief("a" * 99 + "1") != brief("a" * 99 + "2")
    area = Area(1, "membrane " * 20, 5, 0.00008, "um2", ())
    assert describe_area(area, (area,)) == "membrane mem...membrane  100.0% (8e-05 um2)"


def test_an_unnamed_class_does_not_run_into_its_share():
    area = Area(1, "1", 5, 5, "px", ())
    assert describe_area(area, (area,)) == "class 1: 100.0% (5 px)"


def test_each_of_64_classes_has_its_own_colour():
    labels, areas = np.arange(64, dtype=np.uint8)[None], tuple(Area(n, "", 1, 1, "px", ()) for n in range(64))
    assert len(mask_image(Segmentation("m", 1, 0, labels, labels, areas, None)).convert("RGB").getcolors()) == 64


def test_a_legend_hides_nothing():
    whole = Canvas(Image.new("RGB", (64, 48), "red")).with_legend([((0, 0, 255), "north gate: up 3")], widen=True)
    assert whole.width > 64
    assert whole.crop((0, 0, 64, 48)).getcolors() == [(64 * 48, (255, 0, 0))]
