"""`client.toll`: records that deserve a look."""

from collections.abc import Awaitable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, cast

from kernelgate.convert import enum_names, to_plain
from kernelgate.errors import InputError
from kernelgate.operation import Api, Mode, operation
from kernelgate.records import RecordsInput, ask_in_parts
from kernelgate.v1.toll_pb2 import ScreenRequest, ScreenResponse, TollVerdict
from kernelgate.v1.toll_pb2_grpc import TollServiceStub

Verdict = Literal["pass", "inspect", "cannot_score"]
_VERDICTS = cast("dict[int, Verdict]", enum_names(TollVerdict.DESCRIPTOR))


@dataclass(frozen=True)
class Reason:
    column: str
    seen: str
    expected: str
    text: str


@dataclass(frozen=True)
class ScreenedRecord:
    row: int
    verdict: Verdict
    score: float
    percentile: float
    reasons: tuple[Reason, ...]


@dataclass(frozen=True)
class Screening:
    """The answers, column by column. Index or iterate it for one record's."""

    model: str
    version: int
    verdicts: list[Verdict]
    scores: list[float]  # higher is more unusual; NaN for `cannot_score`
    percentiles: list[float]
    reasons: dict[int, tuple[Reason, ...]]  # by row, for the records that did not pass

    def __len__(self) -> int:
        return len(self.verdicts)

    def __getitem__(self, row: int) -> ScreenedRecord:
        row = range(len(self))[row]
        reasons = self.reasons.get(row, ())
        return ScreenedRecord(row, self.verdicts[row], self.scores[row], self.percentiles[row], reasons)

    def __iter__(self) -> Iterator[ScreenedRecord]:
        return (self[row] for row in range(len(self)))


class Toll(Api[Mode]):
    def __init__(self, transport: Mode) -> None:
        super().__init__(transport)
        self._stub = TollServiceStub(transport.channel)

    @operation
    async def screen(self, model: str, records: RecordsInput, *, inspect_rate: float | None = None) -> Screening:
        """Whether to inspect each record, and why. `inspect_rate` replaces the one that the model was trained with."""
        if inspect_rate is not None and not isinstance(inspect_rate, Real):
            raise InputError(f"The inspect rate is a number such as 0.05, not {inspect_rate!r:.60}.")

        def ask(**fields: Any) -> Awaitable[ScreenResponse]:
            return self._transport.call(self._stub.Screen, ScreenRequest(inspect_rate=inspect_rate, **fields))

        responses = await ask_in_parts(self._transport, model, records, ask)
        whole = Screening(responses[0].model, responses[0].version, [], [], [], {})
        for response in responses:
            for reason in response.reasons:
                row = len(whole) + reason.row
                whole.reasons[row] = (*whole.reasons.get(row, ()), to_plain(Reason, reason))
            whole.verdicts.extend(map(_VERDICTS.__getitem__, response.verdicts[:]))
            whole.scores.extend(response.scores[:])
            whole.percentiles.extend(response.percentiles[:])
        return whole
