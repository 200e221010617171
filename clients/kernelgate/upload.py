"""A data set as the archive that a job takes."""

import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from kernelgate.errors import InputError, LimitError
from kernelgate.images import file_errors
from kernelgate.names import legible
from kernelgate.records import TableInput, sheet_of

MAX_UPLOAD_BYTES = 4 << 30
MAX_UPLOAD_FILES = 200_000
TABLE_TASKS = ("toll", "table")

_CLUTTER = ("thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r")
_DOCUMENT = re.compile(r"(readme|licen[sc]e)(\.(txt|md|rst|html?|pdf|docx?|rtf))?|readme\..*\.(txt|md)")


def pack(task: str, data: TableInput, archive: IO[bytes]) -> None:
    """The same data always gives the same bytes, whatever the files' dates."""
    with zipfile.ZipFile(archive, "w") as packed:
        if task in TABLE_TASKS:
            packed.writestr(zipfile.ZipInfo("table.parquet"), sheet_of(data).parquet())
        elif isinstance(data, str | os.PathLike):
            with file_errors(data):
                for path in _checked_files(Path(data)):
                    name = legible(path.relative_to(data).as_posix())
                    packed.writestr(zipfile.ZipInfo(name), path.read_bytes())
        else:
            raise InputError(f"The data for {task} is the path of a folder, not a {type(data).__name__}.")
    archive.seek(0)


def _checked_files(folder: Path) -> list[Path]:
    files, size = [], 0
    for path in files_under(folder):
        files.append(path)
        size += path.stat().st_size
        if size > MAX_UPLOAD_BYTES or len(files) > MAX_UPLOAD_FILES:
            limits = f"{MAX_UPLOAD_BYTES >> 30} GiB and {MAX_UPLOAD_FILES:,} files"
            raise LimitError(f"'{folder}' holds more than a data set may: {limits}.")
    if not files:
        raise InputError(f"The folder '{folder}' holds no files.")
    return files


def files_under(folder: Path, skipped: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files in order, less hidden ones, those that systems and people leave beside data, and `skipped` folders."""
    if (real := folder.resolve()) in skipped:
        return
    for path in sorted(folder.iterdir()):
        name = path.name.lower()
        if name.startswith(".") or name in _CLUTTER:
            continue
        if path.is_dir():
            yield from files_under(path, (*skipped, real))  # a link may lead back up the tree
        elif not _DOCUMENT.fullmatch(name):
            yield path
