"""`client.table`: a class for each row."""

from collections.abc import Awaitable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kernelgate.operation import Api, Mode, operation
from kernelgate.records import RecordsInput, ask_in_parts
from kernelgate.stream import Stream
from kernelgate.v1.table_pb2 import ClassifyRowsRequest, ClassifyRowsResponse
from kernelgate.v1.table_pb2_grpc import TableServiceStub


@dataclass(frozen=True)
class LabelledRow:
    row: int
    label: str
    score: float
    error: str  # why the row cannot be read, if it cannot; then it has no label


@dataclass(frozen=True)
class RowLabels:
    """The answers, column by column. Index or iterate it for one row's."""

    model: str
    version: int
    calibrated: bool  # whether scores are probabilities; an imported model's are margins
    labels: list[str]
    scores: list[float]
    errors: dict[int, str]  # by row

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, row: int) -> LabelledRow:
        row = range(len(self))[row]
        return LabelledRow(row, self.labels[row], self.scores[row], self.errors.get(row, ""))

    def __iter__(self) -> Iterator[LabelledRow]:
        return (self[row] for row in range(len(self)))


def _joined(responses: Sequence[ClassifyRowsResponse]) -> RowLabels:
    whole = RowLabels(responses[0].model, responses[0].version, responses[0].calibrated, [], [], {})
    for response in responses:
        whole.errors.update({len(whole) + row: error for row, error in response.errors.items()})
        whole.labels.extend(response.labels[:])
        whole.scores.extend(response.scores[:])
    return whole


class RowStream(Stream[Mode]):
    def __init__(self, transport: Mode, stub: TableServiceStub, model: str) -> None:
        super().__init__(transport, stub.StreamRows)
        self._model = model

    @operation
    async def classify(self, records: RecordsInput) -> RowLabels:
        """As `Table.classify`."""

        def ask(**fields: Any) -> Awaitable[ClassifyRowsResponse]:
            return self._exchange(ClassifyRowsRequest(**fields))

        return _joined(await ask_in_parts(self._transport, self._model, records, ask, at_once=1))


class Table(Api[Mode]):
    def __init__(self, transport: Mode) -> None:
        super().__init__(transport)
        self._stub = TableServiceStub(transport.channel)

    @operation
    async def classify(self, model: str, records: RecordsInput) -> RowLabels:
        """Each record's class."""

        def ask(**fields: Any) -> Awaitable[ClassifyRowsResponse]:
            return self._transport.call(self._stub.ClassifyRows, ClassifyRowsRequest(**fields))

        return _joined(await ask_in_parts(self._transport, model, records, ask))

    def stream(self, model: str) -> RowStream[Mode]:
        """An open stream, on which many small requests cost less than as separate calls."""
        return RowStream(self._transport, self._stub, model)
