"""A model's immutable versions, and the record of which one is live.

    models/NAME/versions/00000001.safetensors    created once; emptied when deleted, so its number is never reused
    models/NAME/live/00000001.json               created once; the highest number is the current record

Creating a key that does not exist is the only conditional write, and all changes are built on it.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from kernelgate import errors
from kernelgate_core import modelfile
from kernelgate_core.errors import InputError
from kernelgate_core.modelfile import Manifest
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.names import checked, is_name, parse

if TYPE_CHECKING:
    from obstore import ObjectMeta


@dataclass(frozen=True)
class Record:
    history: tuple[int, ...] = ()  # the versions that went live, the present one last
    deleted: tuple[int, ...] = ()

    @property
    def live(self) -> int | None:
        return self.history[-1] if self.history else None


class Versions:
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket

    def names(self) -> list[str]:
        return list(filter(is_name, self._bucket.folders("models")))

    def record(self, name: str) -> Record:
        return self._numbered_record(name)[1]

    def sizes(self, name: str) -> dict[int, int]:
        """The bytes of each version that exists, the oldest first."""
        deleted = self.record(name).deleted
        return {version: size for version, size in self._files(name).items() if version not in deleted}

    def resolve(self, reference: str) -> tuple[str, int, Record]:
        """The name and version that `NAME` or `NAME@VERSION` stands for now."""
        name, version = parse(reference)
        record = self.record(name)
        version = version or record.live
        if version is None and self.sizes(name):
            raise errors.NotFoundError(f"The model '{name}' has no live version; promote one.")
        if version is None or version in record.deleted:
            raise not_found(reference)
        return name, version, record

    def read(self, name: str, version: int, length: int | None = None) -> bytes:
        try:
            if data := self._bucket.read(_version_key(name, version), length):
                return data
        except FileNotFoundError:
            pass
        raise not_found(f"{name}@{version}")

    def load(self, name: str, version: int) -> tuple[Manifest, Any, int]:
        """A version's manifest, model and size, checked."""
        data = self.read(name, version)
        try:
            return *modelfile.load(data), len(data)
        except InputError as error:
            raise errors.StateError(f"{name}@{version} cannot be used. {error}") from error

    def manifest(self, name: str, version: int, size: int) -> Manifest | None:
        """A version's manifest from the start of its file, or None if that is damaged."""
        try:
            length = modelfile.header_length(self.read(name, version, min(size, 8))) if size else 0
            return modelfile.read_manifest(self.read(name, version, length)) if 0 < length <= size else None
        except (InputError, errors.NotFoundError):
            return None

    def check_task(self, name: str, task: str) -> None:
        """A name keeps its task, so that no promotion or rollback can break its callers."""
        for version, size in reversed(self.sizes(name).items()):
            if manifest := self.manifest(name, version, size):
                if manifest.task != task:
                    raise errors.StateError(f"'{name}' is a {manifest.task} model; give the {task} model another name.")
                return

    def publish(self, name: str, data: bytes, *, promote: bool, job: str = "") -> tuple[int, bool]:
        """Add a version, and say whether it is live. However often one `job` publishes, it gets one version."""
        version = self._add(name, data, job)

        def go_live(old: Record) -> Record:
            wanted = (promote or not old.live) and version not in old.history  # else an earlier attempt did it
            return _promoted(old, name, version) if wanted else old

        return version, self._change(name, go_live).live == version

    def promote(self, reference: str) -> int:
        name, version = parse(reference)
        chosen = version or max(self.sizes(name), default=0)
        if not chosen:
            raise not_found(reference)
        self.load(name, chosen)
        self._change(name, lambda old: _promoted(old, name, chosen))
        return chosen

    def rollback(self, name: str) -> int:
        def undo(old: Record) -> Record:
            history = old.history
            while history and history[-1] == old.live:
                history = history[:-1]
            if not history:
                self.resolve(name)
                raise errors.StateError(f"No earlier version of '{name}' was live, so there is none to go back to.")
            self.load(name, history[-1])
            return replace(old, history=history)

        return self._change(name, undo).history[-1]

    def delete(self, reference: str, *, force: bool) -> list[int]:
        name, version = parse(reference)
        doomed = [number for number in self.sizes(name) if version in (None, number)]
        if not doomed:
            raise not_found(reference)

        def drop(old: Record) -> Record:
            if old.live in doomed and not force:
                raise errors.StateError(f"{name}@{old.live} is live; promote another version first, or force it.")
            return Record(tuple(v for v in old.history if v not in doomed), (*old.deleted, *doomed))

        self._change(name, drop)
        for number in doomed:
            self._bucket.write(_version_key(name, number), b"")
        return doomed

    def _add(self, name: str, data: bytes, job: str) -> int:
        # A writer takes a number only after it has seen every lower one, so it misses neither its own job's version
        # nor a racing writer's of another task.
        seen, task = 0, modelfile.read_manifest(data).task
        while True:
            for version, size in self._files(name).items():
                if version > seen:
                    if job and (manifest := self.manifest(name, version, size)) and manifest.job == job:
                        return version
                    seen = version
            self.check_task(name, task)
            if self._bucket.create(_version_key(name, seen + 1), data):
                return seen + 1

    def _change(self, name: str, change: Callable[[Record], Record]) -> Record:
        while True:
            number, old = self._numbered_record(name)
            new = change(old)
            key = f"models/{name}/live/{number + 1:08}.json"
            if new == old or self._bucket.create(key, json.dumps(asdict(new)).encode()):
                return new

    def _numbered_record(self, name: str) -> tuple[int, Record]:
        """The highest number, and the last record that can be read: a power cut can leave the newest one empty."""
        files = self._numbered(name, "live")
        for number in sorted(files, reverse=True):
            with suppress(ValueError, KeyError, TypeError):
                fields = json.loads(self._bucket.read(files[number]["path"]))
                return max(files), Record(tuple(fields["history"]), tuple(fields["deleted"]))
        return max(files, default=0), Record()

    def _files(self, name: str) -> dict[int, int]:
        return {number: file["size"] for number, file in self._numbered(name, "versions").items()}

    def _numbered(self, name: str, folder: str) -> dict[int, "ObjectMeta"]:
        """A folder's files by number, less any that a file browser or a backup tool left there."""
        files = self._bucket.files(f"models/{checked(name)}/{folder}")
        return {int(stem): file for file in files if (stem := PurePosixPath(file["path"]).stem).isdecimal()}


def _promoted(record: Record, name: str, version: int) -> Record:
    if version in record.deleted:
        raise not_found(f"{name}@{version}")
    return record if record.live == version else replace(record, history=(*record.history, version))


def _version_key(name: str, version: int) -> str:
    return f"models/{checked(name)}/versions/{version:08}.safetensors"


def not_found(reference: str) -> errors.NotFoundError:
    return errors.NotFoundError(f"There is no model '{reference}'; `kernelgate models list` shows those that exist.")
