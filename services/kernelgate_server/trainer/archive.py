"""An uploaded ZIP archive as a data set. It is never unpacked, so no name in it can reach the file system."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from typing import IO

from kernelgate.texture import MAX_IMAGE_BYTES
from kernelgate.upload import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from kernelgate_core.errors import InputError, LimitError

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, ValueError)


class Archive(Mapping[str, bytes]):
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except _DAMAGE as error:
            raise InputError("The data set is not a ZIP archive.") from error
        self._entries = {entry.filename: entry for entry in self._zip.infolist() if not entry.is_dir()}
        sizes = [entry.file_size for entry in self._entries.values()]
        if len(sizes) > MAX_UPLOAD_FILES or sum(sizes) > MAX_UPLOAD_BYTES or max(sizes, default=0) > MAX_IMAGE_BYTES:
            raise LimitError(
                f"A data set may hold {MAX_UPLOAD_FILES:,} files, "
                f"of {MAX_IMAGE_BYTES >> 30} GiB each and {MAX_UPLOAD_BYTES >> 30} GiB in all."
            )
        if any(
            entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in self._entries.values()
        ):
            raise InputError("The data set's files must be stored or deflated.")

    def __getitem__(self, path: str) -> bytes:
        entry = self._entries[path]
        try:
            with self._zip.open(entry) as file:
                return file.read(entry.file_size)  # no more than was declared is ever inflated
        except _DAMAGE as error:
            raise InputError("The file is damaged in the archive.") from error

    def __contains__(self, path: object) -> bool:
        return path in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
