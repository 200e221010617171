"""A folder on disk as a data set."""

from pathlib import Path

from kernelgate_core.dataset import Dataset


def files(folder: Path, pattern: str = "**/*") -> Dataset:
    paths = sorted(path for path in folder.glob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
