"""The folder that `--out` names."""

import csv
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, Protocol

from kernelgate.errors import InputError
from kernelgate.images import file_errors
from kernelgate.names import legible
from kernelgate.tables import FORMULA

_STEM_BYTES = 200  # of the 255 that a file's name may have


class OutputFolder:
    """Nothing in it is ever overwritten: a name that is taken gets a number."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
        with file_errors(path, "write to"):
            if path.is_file():
                raise InputError(f"Cannot write to '{path}': it is a file, not a folder.")
            path.mkdir(parents=True, exist_ok=True)
            # Some file systems ignore case.
            self._taken = {name.partition(".")[0].casefold() for name in os.listdir(path)}  # noqa: PTH208

    def claim(self, name: str) -> str:
        """A stem, made from a file's name, that no other file here has. Add endings such as `.mask.png` to it."""
        path = Path(legible(name))
        wanted = path.name if path.suffix[1:].isdecimal() else path.stem  # DICOM files are often named 1.2.840.17
        wanted = wanted.replace(".", "_").encode()[:_STEM_BYTES].decode(errors="ignore") or "output"
        stems = (_numbered(wanted, number) for number in self._numbers[wanted])
        stem = next(stem for stem in stems if stem.casefold() not in self._taken)
        self._taken.add(stem.casefold())
        return stem

    def create(self, name: str) -> Path:
        """A new, empty file. Another command that writes here may have claimed the same stem."""
        stem, _, ending = name.partition(".")
        numbers = count(1)
        while True:
            path = self.path / f"{_numbered(stem, next(numbers))}.{ending}"
            with file_errors(path, "write"), suppress(FileExistsError):
                path.touch(exist_ok=False)
                return path

    def save(self, image: "Saveable", name: str) -> Path:
        with file_errors(path := self.create(name), "write"):
            image.save(path)
        return path

    @contextmanager
    def csv(self, stem: str, headers: Sequence[str]) -> Iterator["CsvFile"]:
        with file_errors(path := self.create(f"{stem}.csv"), "write"):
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
        with file_errors(self.path, "write"):
            self._writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in cells)


def _numbered(stem: str, number: int) -> str:
    return stem if number == 1 else f"{stem}-{number}"


def _inert(text: str) -> str:
    """A text that a spreadsheet would run as a formula gets an apostrophe."""
    return "'" * bool(FORMULA.match(text)) + legible(text)
