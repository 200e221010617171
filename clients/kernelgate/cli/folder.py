"""The folder that `--out` names."""

import csv
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Protocol

from kernelgate.images import file_errors


class OutputFolder:
    """Nothing in it is ever overwritten: a name that is taken gets a number."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with file_errors(path, "write to"):
            path.mkdir(parents=True, exist_ok=True)
            # Some file systems ignore case.
            self._taken = {name.partition(".")[0].casefold() for name in os.listdir(path)}  # noqa: PTH208

    def claim(self, name: str) -> str:
        """A stem, made from a file's name, that no other file here has. Add endings such as `.mask.png` to it."""
        wanted = Path(name).stem.replace(".", "_")[:120] or "output"
        stems = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
        stem = next(stem for stem in stems if stem.casefold() not in self._taken)
        self._taken.add(stem.casefold())
        return stem

    def save(self, image: "Saveable", name: str) -> Path:
        with file_errors(path := self.path / name, "write"):
            image.save(path)
        return path

    @contextmanager
    def csv(self, stem: str, headers: Sequence[str]) -> Iterator["CsvFile"]:
        with file_errors(path := self.path / f"{stem}.csv", "write"):
            file = path.open("w", encoding="utf-8-sig", newline="", buffering=1)  # Excel needs the byte-order mark
        with file:
            table = CsvFile(path, file)
            table.add(*headers)
            yield table


class Saveable(Protocol):
    def save(self, path: Path, /) -> None: ...


class CsvFile:
    def __init__(self, path: Path, file: IO[str]) -> None:
        self.path, self._writer = path, csv.writer(file)

    def add(self, *cells: object) -> None:
        """A text that a spreadsheet would run as a formula gets an apostrophe."""
        with file_errors(self.path, "write"):
            self._writer.writerow(
                f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
                for cell in cells
            )
