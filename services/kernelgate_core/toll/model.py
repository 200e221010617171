"""A model that screens records: it encodes them, scores the rows, and gives verdicts with reasons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Flags, Ints, Reals, require_indices, require_shape
from kernelgate_core.errors import InputError
from kernelgate_core.records.column import EMPTY
from kernelgate_core.records.columns import Records
from kernelgate_core.records.schema import Problem, Values, numeric_schema
from kernelgate_core.svm.machine import KernelMachine
from kernelgate_core.svm.scaling import Scaler
from kernelgate_core.toll import reasons
from kernelgate_core.toll.classic import Classic
from kernelgate_core.toll.evidence import Evidence
from kernelgate_core.toll.margin import Margin
from kernelgate_core.toll.reasons import MAX_REASONS
from kernelgate_core.toll.reasons import Reason as Reason

_UNLISTED_SCORE = 100.0  # added for each value that is not allowed, so that such rows sort first
_TIE = 2e-4  # scores this close are equal: rounding differs between a batch and a single row


@dataclass(frozen=True)
class Encoded:
    rows: Reals  # (records, features), finite
    values: Values
    problems: dict[int, Problem]


@dataclass(frozen=True)
class Screening:
    scores: Doubles  # higher is more unusual; 0 for an unscorable row
    percentiles: Doubles  # 0 to 100: the share of held-out past records with a lower score
    inspect: Flags
    unscorable: Flags
    reasons: dict[int, tuple[Reason, ...]]  # for the rows to inspect and the unscorable ones


@dataclass(frozen=True)
class AllowedList:
    category: int
    codes: Ints

    def lacks(self, codes: Ints) -> Flags:
        """Which rows have a value that is not listed. An empty cell is no such value."""
        own = codes[:, self.category]
        lacking: Flags = ~self._listed.take(own, mode="clip")
        return lacking

    @cached_property
    def _listed(self) -> Flags:
        return np.isin(np.arange(self.codes.max(initial=EMPTY) + 2), [EMPTY, *self.codes])


@dataclass(frozen=True)
class TollModel:
    screen: Evidence | Classic | Margin
    held_out: Doubles  # ascending scores of past records that had not been fitted; none for an imported model
    inspect_rate: float = 0.05
    allowed: tuple[AllowedList, ...] = ()
    target: str = ""  # the column that marked the frauds in training

    def __post_init__(self) -> None:
        require_shape("held_out", self.held_out, None)
        require_rate(self.inspect_rate)
        sizes = self.screen.schema.sizes
        for listed in self.allowed:
            require_indices("allowed categories", np.array([listed.category]), len(sizes))
            require_indices("allowed codes", listed.codes, sizes[listed.category])

    @property
    def columns(self) -> tuple[str, ...]:
        return self.screen.schema.names

    def encode(self, records: Records) -> Encoded:
        return self._encode(self.screen.schema.read(records))

    def encode_matrix(self, matrix: Reals) -> Encoded:
        """Encode rows of numbers in the order of `columns`."""
        return self._encode(self.screen.schema.read_matrix(matrix))

    def score(self, rows: Reals) -> Doubles:
        """Each row's score, which no other row affects."""
        if self.allowed:
            return self.screen.score(rows[:, :-1]) + _UNLISTED_SCORE * rows[:, -1]
        return self.screen.score(rows)

    def conclude(self, encoded: Encoded, scores: Doubles, inspect_rate: float | None = None) -> Screening:
        percentiles, inspect = self.rank(scores, inspect_rate)
        if self.allowed:
            inspect |= encoded.rows[:, -1] > 0
        unscorable, found = np.zeros(len(scores), bool), {}
        if encoded.problems:
            unscorable[list(encoded.problems)] = True
            scores, percentiles = np.where(unscorable, 0, scores), np.where(unscorable, 0, percentiles)
            inspect &= ~unscorable
            found = {row: (reasons.unreadable(problem),) for row, problem in encoded.problems.items()}
        [which] = inspect.nonzero()
        return Screening(scores, percentiles, inspect, unscorable, found | self._explain(encoded, which))

    def rank(self, scores: Doubles, inspect_rate: float | None = None) -> tuple[Doubles, Flags]:
        """The percentiles of scores, and which of them are among the highest `inspect_rate`."""
        count = len(self.held_out)
        if not count:
            if inspect_rate is not None:
                raise InputError("An imported model has only its own boundary; to set an inspect rate, train one.")
            return np.full(len(scores), np.nan), scores >= 0
        rate = self.inspect_rate if inspect_rate is None else require_rate(inspect_rate)
        below = self._clear_of.searchsorted(scores)
        # A new record is as likely to take any of the count + 1 places among the held-out ones.
        return below * np.float64(100 / count), below >= min(count, math.ceil((1 - rate) * (count + 1)))

    @cached_property
    def _clear_of(self) -> Doubles:
        return self.held_out + _TIE * np.maximum(np.abs(self.held_out), 1)

    def _encode(self, values: Values) -> Encoded:
        rows, problems = self.screen.encode(values)
        if self.allowed:
            rows = np.column_stack([rows, sum(listed.lacks(values.codes) for listed in self.allowed)])
        return Encoded(rows, values, problems)

    def _explain(self, encoded: Encoded, which: Ints) -> dict[int, tuple[Reason, ...]]:
        if not len(which):
            return {}
        values = encoded.values
        found = self.screen.explain(values, encoded.rows[:, :-1] if self.allowed else encoded.rows, which)
        for listed in self.allowed:
            category = self.screen.schema.categories[listed.category]
            for place in np.flatnonzero(listed.lacks(values.codes[which])).tolist():
                row = int(which[place])
                seen = reasons.category_cell(category, values.codes[row, listed.category], values, row)
                others = [reason for reason in found[place] if reason.column != category.name]
                found[place] = [reasons.unlisted(category, seen), *others]
        if bare := [place for place, some in enumerate(found) if not some]:
            for place, reason in zip(bare, self.screen.last_resort(values, encoded.rows, which[bare]), strict=True):
                found[place].append(reason)
        return {row: tuple(some[:MAX_REASONS]) for row, some in zip(which.tolist(), found, strict=True)}


def require_rate(rate: float) -> float:
    if not 0 < rate < 1:
        raise InputError(f"The inspect rate is {rate:g}; give a share between 0 and 1, such as 0.05 for 5%.")
    return rate


def margin_toll_model(columns: Sequence[str], scaler: Scaler, machine: KernelMachine) -> TollModel:
    """Wrap a one-class SVM whose features are exactly these numeric columns."""
    return TollModel(Margin(numeric_schema(columns), scaler, machine), np.zeros(0))
