"""A model version as one safetensors file: tensors, and a JSON manifest under a single metadata key."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError

from kernelgate_core.errors import InputError
from kernelgate_core.report import Report
from kernelgate_core.run import Options, Setting
from kernelgate_core.tasks import task_named

FORMAT_VERSION = 1
_KEY = "kernelgate"
_LENGTH_BYTES = 8

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Manifest:
    """Where a model came from and how good it was. A model file gets passed around, so this quotes no data."""

    task: str
    options: Options
    settings: dict[str, Setting]
    validation: Report
    data_sha256: str
    created: datetime
    job: str = ""  # the job that published it

    def __post_init__(self) -> None:
        summary = replace(self.validation, confusion=(), curve=(), mistakes=(), trials=())
        listed: dict[str, list[str]] = {column: [] for column in self.options.allowed}  # the model has the lists
        object.__setattr__(self, "validation", summary)
        object.__setattr__(self, "options", replace(self.options, allowed=listed))


def dump(manifest: Manifest, model: Any) -> bytes:
    tensors: dict[str, NDArray[Any]] = {}
    document = {
        "format_version": FORMAT_VERSION,
        "manifest": _adapter(Manifest).dump_python(manifest, mode="json"),
        "model": _adapter(type(model)).dump_python(model, mode="json", context=tensors),
    }
    document["checksum"] = _checksum(document, tensors)
    return safetensors.numpy.save(tensors, {_KEY: json.dumps(document)})


def load(data: bytes) -> tuple[Manifest, Any]:
    """Read a file that nobody vouches for: its checksum, types, shapes and values are checked."""
    document = _document(data)
    try:
        tensors = safetensors.numpy.load(data)
    except (SafetensorError, KeyError, TypeError) as error:
        raise InputError("The model file is damaged: its tensors cannot be read.") from error
    if document.pop("checksum", None) != _checksum(document, tensors):
        raise InputError("The model file is damaged: its checksum does not match.")
    manifest: Manifest = _validate(Manifest, document.get("manifest"), {})
    return manifest, _validate(task_named(manifest.task).model_type, document.get("model"), tensors)


def header_length(start: bytes) -> int:
    """How much of a file `read_manifest` needs, given its first 8 bytes or more."""
    return _LENGTH_BYTES + int.from_bytes(start[:_LENGTH_BYTES], "little")


def read_manifest(header: bytes) -> Manifest:
    manifest: Manifest = _validate(Manifest, _document(header).get("manifest"), {})
    return manifest


def _document(data: bytes) -> dict[str, Any]:
    try:
        header = json.loads(data[_LENGTH_BYTES : header_length(data)])
        document: dict[str, Any] = json.loads(header["__metadata__"][_KEY])
        version = document["format_version"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError("This is not a Kernelgate model file.") from error
    if version != FORMAT_VERSION:
        raise InputError(f"The model file has format {version}, and this release reads {FORMAT_VERSION}.")
    return document


def _validate(kind: type[Any], value: object, tensors: dict[str, NDArray[Any]]) -> Any:
    try:
        return _adapter(kind).validate_python(value, context=tensors)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (kind.__name__, *first["loc"])))
        raise InputError(f"The model file is not valid at {place}: {first['msg']}.") from error


def _checksum(document: dict[str, Any], tensors: dict[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(json.dumps(document, sort_keys=True).encode())
    for key, array in sorted(tensors.items()):
        digest.update(f"{key}{array.dtype}{array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()
