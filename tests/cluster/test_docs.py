"""Every `kernelgate` command and Python example in the guides runs, in order, on files with the names that they use."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from benchmarks.harness import ROOT
from benchmarks.ledgers import ledger
from kernelgate_server.demo.datasets import write_datasets
from kernelgate_server.local import ServiceProcess, running
from tests import films

GUIDES = ("api", "camera", "fire", "models", "tables", "texture", "toll", "tuning", "video")
PAGES = ["README.md", *(f"docs/{guide}.md" for guide in GUIDES)]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    desk, made = tmp_path_factory.mktemp("desk"), tmp_path_factory.mktemp("made")
    data, unseen = write_datasets(made), made / "unseen"
    for source, names in {
        data["camera-detect"]: ["cars", "labelled-scenes"],
        data["camera-classify"]: ["crops"],
        data["fire"]: ["photos", "other-photos"],
        data["texture"]: ["cells", "other-cells"],
        data["table"]: ["wines.csv", "data.csv"],
        unseen / "table/wines.csv": ["new-wines.csv"],
        unseen / "camera-detect/000.png": ["street.jpg"],
        unseen / "camera-classify/car.png": ["crop.jpg"],
        unseen / "fire/fire0.png": ["frame.jpg"],
        unseen / "texture/000.png": ["new/slice.tif"],
    }.items():
        for name in names:
            (desk / name).parent.mkdir(exist_ok=True)
            (shutil.copytree if source.is_dir() else shutil.copy)(source, desk / name)
    films.road(desk / "junction.mp4")
    films.blaze(desk / "yard.mp4")
    grades = pl.read_csv(data["table"]).rename({"cultivar": "grade"}).with_columns(farm=pl.int_range(pl.len()) % 12)
    grades.write_excel(desk / "past.xlsx")
    trucks = ledger(600).with_columns(fraud=pl.int_range(pl.len()) % 50 == 0)
    trucks.drop("fraud").write_excel(desk / "ledger.xlsx")
    cargoes = trucks.select("cargo").unique()
    for name, table in {
        "new": grades,
        "checked": grades,
        "today": trucks,
        "audited": trucks,
        "catalogue": cargoes,
    }.items():
        table.write_csv(desk / f"{name}.csv")
    return desk


def examples(page):
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        if language == "python":
            yield [sys.executable, "-c", code]
        else:
            lines = re.findall(r"^kernelgate (?!serve|demo).*", code, re.MULTILINE)
            yield from (["bash", "-c", line] for line in lines)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(desk, tmp_path, page):
    commands = list(examples(page))
    assert commands
    with running(server := ServiceProcess(tmp_path)):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"KERNELGATE_GATEWAY": server.address, "PATH": path}
        for command in commands:
            command[-1] = command[-1].replace("127.0.0.1:8500", server.address)
            done = subprocess.run(command, cwd=desk, env=env, capture_output=True, text=True)
            assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
