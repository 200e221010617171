"""Records as the SDK takes them, cut into requests."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernelgate.errors import InputError
from kernelgate.images import PathInput
from kernelgate.tables.records import columns_of, texts_of
from kernelgate.transport import Transport
from kernelgate.wire import to_array, to_table

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from kernelgate.tables.sheet import Sheet

Record = Mapping[str, object]
TableInput: TypeAlias = "PathInput | pl.DataFrame | pd.DataFrame | Sheet"
RecordsInput: TypeAlias = "Record | Sequence[Record] | NDArray[Any] | TableInput"
"""One dict, a list of dicts, a numeric matrix in the model's column order, a frame, or a table file's path."""

_CELLS_A_REQUEST = 1 << 20
_ROWS_A_REQUEST = 50_000


def sheet_of(table: TableInput) -> "Sheet":
    from kernelgate.tables.sheet import Sheet, read  # polars is slow to import, and one record needs none of it

    return table if isinstance(table, Sheet) else read(table)


async def _record_fields(transport: Transport, records: RecordsInput) -> AsyncIterator[dict[str, Any]]:
    """The `table` or `matrix` field of each request."""
    if isinstance(records, np.ndarray):
        matrix = np.atleast_2d(records)
        for rows in _slices(len(matrix), matrix.shape[1]):
            yield {"matrix": to_array(matrix[rows])}
    elif isinstance(records, list | tuple):
        if not all(isinstance(record, Mapping) for record in records):
            raise InputError("A list of records holds dicts; pass bare numbers as a numpy array.")
        columns = columns_of(records) if records else {}
        for rows in _slices(len(records), len(columns)):
            yield {"table": to_table({name: cells[rows] for name, cells in columns.items()})}
    else:
        parts = (await transport.run(lambda: sheet_of(records))).chunks()
        while part := await transport.run(lambda: next(parts, None)):
            yield {"table": to_table(part)}


def _slices(rows: int, columns: int) -> Iterator[slice]:
    step = min(_ROWS_A_REQUEST, max(1, _CELLS_A_REQUEST // max(columns, 1)))
    return (slice(start, start + step) for start in range(0, rows, step))


async def ask_in_parts(
    transport: Transport, model: str, records: RecordsInput, ask: Callable[..., Awaitable[Any]], at_once: int = 4
) -> list[Any]:
    """The response to `ask(model=..., ...)` for each part of the records. The first part fixes the model's version."""
    if not isinstance(model, str):
        raise InputError(f"A model is named by a text such as 'lane' or 'lane@2', not {model!r:.60}.")
    if isinstance(records, Mapping):
        return [await ask(model=model, table=to_table(texts_of(records)))]
    responses: list[Any] = []
    waiting: list[dict[str, Any]] = []

    async def send() -> None:
        pinned = f"{responses[0].model}@{responses[0].version}"
        responses.extend(await transport.gather([ask(model=pinned, **fields) for fields in waiting]))
        waiting.clear()

    async for fields in _record_fields(transport, records):
        if not responses:
            responses.append(await ask(model=model, **fields))
            continue
        waiting.append(fields)
        if len(waiting) == at_once:
            await send()
    if waiting:
        await send()
    if not responses:
        raise InputError("There are no records.")
    return responses
