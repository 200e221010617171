"""A folder on disk as a data set."""

from pathlib import Path

from kernelgate_core.dataset import Dataset


def files(folder: Path) -> Dataset:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
