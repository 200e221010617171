"""Model files of every format version still open, and answer as they did when they were written."""

import json
from pathlib import Path

import pytest

from kernelgate_core import modelfile
from kernelgate_core.tasks import TASKS
from tests.formats.answers import answer

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("v*/*.safetensors")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_stored_model_answers_as_it_did(path):
    expected = json.loads((path.parent / "answers.json").read_text())[path.name]
    manifest, model = modelfile.load(path.read_bytes())
    assert expected["answer"]
    assert answer(manifest.task, model, path.parent / expected["input"]) == pytest.approx(
        expected["answer"], rel=0.01, abs=0.01
    )


def test_the_present_format_has_a_sample_of_each_task():
    assert {path.name.split(".")[0] for path in HERE.glob(f"v{modelfile.FORMAT_VERSION}/*.safetensors")} == set(TASKS)
