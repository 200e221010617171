"""The few operations that both a folder and an S3 bucket offer. They block, so services call them on a thread."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import IO, TYPE_CHECKING

import structlog
from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, S3Store

from kernelgate.errors import UnavailableError

if TYPE_CHECKING:
    from obstore import ObjectMeta

log = structlog.get_logger()


class Bucket:
    """Reading a missing key raises `FileNotFoundError`; any other failure, `UnavailableError`."""

    def __init__(self, location: str, on_failure: Callable[[], None] = lambda: None) -> None:
        """`s3://BUCKET/PREFIX`, set up by the usual `AWS_*` variables, or a folder."""
        self._on_failure = on_failure
        self._store: LocalStore | S3Store
        with self._failures():
            if location.startswith("s3://"):
                self._store = S3Store.from_url(
                    location,
                    client_options={
                        # These options replace all that obstore would take from the environment.
                        "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() == "true",
                        # MinIO closes a connection on which it refused a conditional PUT, so none is kept for reuse.
                        "pool_max_idle_per_host": "0",
                        "connect_timeout": "2s",
                        "read_timeout": "30s",
                        "timeout": "1h",  # of a whole transfer, which may be a data set
                    },
                    retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
                )
            else:
                self._store = LocalStore(Path(location).resolve(), mkdir=True)

    def read(self, key: str, length: int | None = None) -> bytes:
        with self._failures():
            data = self._store.get(key).bytes() if length is None else self._store.get_range(key, start=0, end=length)
            return data.to_bytes()

    def download(self, key: str, file: IO[bytes]) -> None:
        with self._failures():
            for chunk in self._store.get(key).stream():
                file.write(chunk)

    def write(self, key: str, data: bytes | IO[bytes]) -> None:
        """Readers see all of it or none."""
        with self._failures():
            self._store.put(key, data)

    def create(self, key: str, data: bytes) -> bool:
        """Write unless the key exists. Of racing writers, exactly one gets True."""
        with self._failures():
            try:
                self._store.put(key, data, mode="create")
            except AlreadyExistsError:
                return False
            if isinstance(self._store, LocalStore):  # obstore does not flush, and a record must not outlive its version
                path = Path(self._store.prefix or "", key)
                _flush(path)
                _flush(path.parent)
        return True

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError), self._failures():
            self._store.delete(key)

    def files(self, folder: str) -> list["ObjectMeta"]:
        with self._failures():
            return sorted(self._store.list(folder).collect(), key=lambda file: file["path"])

    def folders(self, folder: str) -> list[str]:
        with self._failures():
            return sorted(path.split("/")[-1] for path in self._store.list_with_delimiter(folder)["common_prefixes"])

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except (BaseError, OSError) as error:
            self._on_failure()
            log.warning("store failed", cause=str(error).partition("\n")[0])
            cause = "is full" if "No space left" in str(error) else "cannot be reached or written"
            raise UnavailableError(f"The model store {cause}; the server's log has the details.") from error


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
