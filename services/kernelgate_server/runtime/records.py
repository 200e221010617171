"""The records of a `toll` or `table` request, as rows for its model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelgate.errors import InputError, LimitError
from kernelgate.v1.table_pb2 import ClassifyRowsRequest
from kernelgate.v1.toll_pb2 import ScreenRequest
from kernelgate.wire import from_array, from_table
from kernelgate_server.runtime.workers import Workers

MAX_REQUEST_ROWS = 200_000
_BRIEF_TABLE_BYTES = 4096
_BRIEF_MATRIX_BYTES = 256 << 10


async def encode_records(model: Any, request: ScreenRequest | ClassifyRowsRequest, workers: Workers) -> Any:
    """What a `toll` or `table` model makes of a request's records."""
    if request.HasField("matrix"):
        return await encode_matrix(model, from_array(request.matrix), workers)

    def encode() -> Any:
        columns = from_table(request.table)
        _check_rows(len(next(iter(columns.values()))))
        return model.encode(columns)

    size = request.ByteSize()
    return await workers.run(encode, size, brief=size < _BRIEF_TABLE_BYTES)


async def encode_matrix(model: Any, matrix: NDArray[Any], workers: Workers) -> Any:
    if matrix.ndim != 2:
        raise InputError(f"A matrix is (rows, columns), not {matrix.shape}.")
    _check_rows(len(matrix))
    numbers = matrix if matrix.dtype in (np.float32, np.float64) else matrix.astype(np.float64)
    size = numbers.nbytes
    return await workers.run(lambda: model.encode_matrix(numbers), size, brief=size < _BRIEF_MATRIX_BYTES)


def _check_rows(rows: int) -> None:
    if not rows:
        raise InputError("There are no records.")
    if rows > MAX_REQUEST_ROWS:
        raise LimitError(f"The request has {rows:,} rows, and the limit is {MAX_REQUEST_ROWS:,}; send them in parts.")
