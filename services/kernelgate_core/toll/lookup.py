"""What the categories say about a record, alone and in pairs: a table with a line for each value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, require_shape

Key = tuple[int, ...]
"""One category, or two such as the ends of a route."""

_MOST_PAIRS = 64  # each takes a value for every row of a batch


@dataclass(frozen=True)
class Keys:
    """Numbers the values of each key, one key after another."""

    sizes: tuple[int, ...]  # the number of codes of each category
    pairs: tuple[tuple[int, int], ...] = ()

    def __post_init__(self) -> None:
        if not all(0 <= a < b < len(self.sizes) for a, b in self.pairs) or min(self.sizes, default=1) < 1:
            raise ValueError("a pair must name two categories in order")
        if len(self.pairs) > _MOST_PAIRS:
            raise ValueError(f"there are at most {_MOST_PAIRS} pairs")

    @cached_property
    def all(self) -> tuple[Key, ...]:
        return tuple((category,) for category in range(len(self.sizes))) + self.pairs

    @cached_property
    def starts(self) -> Ints:
        """Each key's first line, and then the number of lines."""
        return np.cumsum([0, *self.sizes, *(self.sizes[a] * self.sizes[b] for a, b in self.pairs)])

    def lines(self, codes: Ints) -> Ints:
        """(rows, categories) -> (rows, keys)."""
        first, last, strides, starts = self._numbering
        return codes.take(first, 1) * strides + codes.take(last, 1) + starts

    @cached_property
    def _numbering(self) -> tuple[Ints, Ints, Ints, Ints]:
        each = [(key[0], key[-1], self.sizes[key[-1]] if len(key) == 2 else 0) for key in self.all]
        first, last, strides = np.array(each, np.int64).reshape(-1, 3).T.copy()
        return first, last, strides[None], self.starts[None, :-1]


@dataclass(frozen=True)
class Lookup:
    keys: Keys
    shifts: Doubles  # (lines, amounts): how far this value moves each amount
    stretches: Doubles  # (lines, amounts): the log of how much it widens each amount's spread
    shares: Doubles  # (lines,): the share of past records with this value
    chances: Doubles  # (lines,): the chance of a value about this rare, or rarer

    def __post_init__(self) -> None:
        lines = int(self.keys.starts[-1])
        require_shape("shifts", self.shifts, lines, None)
        require_shape("stretches", self.stretches, *self.shifts.shape)
        require_shape("shares", self.shares, lines)
        require_shape("chances", self.chances, lines)
        if (self.chances <= 0).any():
            raise ValueError("chances must be positive")

    def totals(self, lines: Ints) -> tuple[Doubles, Doubles, Doubles]:
        """Each row's shifts, stretches and odds against its values (the sum of 1 / chance - 1), over its keys."""
        if len(lines) == 1:
            sums = self._ones.dot(self._table.take(lines[0], 0))
        else:  # taking every line at once would hold rows × keys × amounts values
            sums = np.zeros((len(lines), self._table.shape[1]))
            for column in lines.T:
                sums += self._table.take(column, 0)
        amounts = self.shifts.shape[1]
        return sums[:, :amounts], sums[:, amounts:-1], sums[:, -1]

    @cached_property
    def _table(self) -> Doubles:
        return np.column_stack([self.shifts, self.stretches, 1 / self.chances - 1])

    @cached_property
    def _ones(self) -> Doubles:
        return np.ones((1, len(self.keys.all)))
