"""The real data beside the checkout, which tests skip without, except in CI."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared(*parts):
    if not ROOT.is_dir() and not os.environ.get("CI"):
        pytest.skip("needs the shared data")
    return ROOT.joinpath(*parts)


def folder_dataset(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
