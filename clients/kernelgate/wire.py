"""Arrays and tables as messages, and back. The SDK and the services share it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from kernelgate.channel import CHUNK_BYTES
from kernelgate.errors import InputError
from kernelgate.v1 import common_pb2
from kernelgate.v1.common_pb2 import Array, Table

Columns = Mapping[str, NDArray[np.float64] | Sequence[str]]
"""Numbers, where NaN is missing, or texts, where "" is."""

_DTYPES: dict[Any, np.dtype[Any]] = {
    common_pb2.ELEMENT_TYPE_UINT8: np.dtype("u1"),
    common_pb2.ELEMENT_TYPE_UINT16: np.dtype("<u2"),
    common_pb2.ELEMENT_TYPE_INT16: np.dtype("<i2"),
    common_pb2.ELEMENT_TYPE_FLOAT32: np.dtype("<f4"),
    common_pb2.ELEMENT_TYPE_FLOAT64: np.dtype("<f8"),
}
_TYPES = {dtype: number for number, dtype in _DTYPES.items()}
_MAX_AXES = 3


def to_array(values: NDArray[Any], into: Array | None = None) -> Array:
    """Flags travel as bytes, and numbers of a type that the wire lacks as doubles.

    Write a large array `into` its place: a message that is given to another's constructor is copied twice.
    """
    if values.dtype not in _TYPES:
        if values.dtype.kind not in "buif":
            raise InputError(f"An array must hold numbers, not {values.dtype}.")
        values = values.astype("u1" if values.dtype.kind == "b" else "<f8")
    message = Array() if into is None else into
    message.type, message.data = _TYPES[values.dtype], values.tobytes()
    message.shape.extend(values.shape)
    return message


def from_array(message: Array, data: bytes | None = None) -> NDArray[Any]:
    """A read-only view of the message's data, or of `data` that came apart from it."""
    dtype, shape, data = _DTYPES.get(message.type), message.shape[:], message.data if data is None else data
    if dtype is None or len(shape) > _MAX_AXES:
        raise InputError(f"An array needs an element type, and at most {_MAX_AXES} axes.")
    try:
        return np.frombuffer(data, dtype).reshape(shape)
    except ValueError:
        needed = math.prod(shape) * dtype.itemsize
        raise InputError(f"An array of shape {tuple(shape)} needs {needed:,} bytes, not {len(data):,}.") from None


def to_table(columns: Columns) -> Table:
    table = Table()
    add = table.columns.add
    try:
        for name, cells in columns.items():
            column = add()
            column.name = name
            if isinstance(cells, np.ndarray):
                column.numbers = cells.astype("<f8", copy=False).tobytes()
            else:
                column.texts.extend(cells)
    except ValueError:
        raise InputError(f"The column {name!r:.80} holds a text that is not valid Unicode.") from None
    return table


def from_table(message: Table) -> Columns:
    columns: dict[str, NDArray[np.float64] | Sequence[str]] = {}
    for column in (sent := message.columns[:]):
        if len(numbers := column.numbers) % 8:
            raise InputError(f"The numbers of the column '{column.name[:80]}' are not a whole count of doubles.")
        columns[column.name] = np.frombuffer(numbers, "<f8") if numbers else column.texts[:]
    if len(columns) < len(sent):
        raise InputError("Two columns of the table have the same name.")
    if len(set(map(len, columns.values()))) != 1:
        raise InputError("A table needs columns, all of the same length.")
    return columns


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK_BYTES), b"")
