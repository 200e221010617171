"""Which cells make a record unusual to the default recipe."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Ints
from kernelgate_core.records.column import EMPTY, FIRST_LEVEL
from kernelgate_core.records.schema import Schema, Values
from kernelgate_core.toll import reasons
from kernelgate_core.toll.boundary import Boundary
from kernelgate_core.toll.reasons import MAX_REASONS, TOGETHER, Reason
from kernelgate_core.toll.relations import Relations

_RANGE = 2.5  # the expected range is this many leeways to each side; it holds 99% of a Gaussian
_RARE = 0.05
_NEIGHBOURS = 8
_CLEARLY = 0.1  # spreads beyond a range
_LAST_RESORTS = {True: " from the most similar records", False: " of two records in three"}
_NAMED = 3
_PULL = 0.3  # a partial correlation, or a category's shifts in spreads, that is worth naming

Finding = tuple[int, float, Reason]
"""A place among the rows being explained, the strength of the evidence as minus the log of a chance, and the reason."""


@dataclass(frozen=True)
class Explainer:
    schema: Schema
    relations: Relations
    bounds: Doubles
    boundary: Boundary | None

    def explain(self, values: Values, rows: Ints, deviations: Doubles) -> list[list[Reason]]:
        """For each of `rows`, whose `deviations` these are, its reasons from the strongest down."""
        found: list[list[Finding]] = [[] for _ in range(len(rows))]
        for finding in (
            *self._misfits(values, rows, deviations),
            *self._rare(values, rows),
            *self._empty(values, rows),
        ):
            found[finding[0]].append(finding)
        return [[reason for _, _, reason in sorted(some, key=lambda finding: -finding[1])] for some in found]

    def unlike_neighbours(self, values: Values, rows: Ints, deviations: Doubles) -> list[Reason]:
        """For rows with no cell that is odd by itself: the amount that differs most from the most similar records."""
        if self.boundary is None:
            return [TOGETHER] * len(rows)
        low, high = self.boundary.neighbours(deviations, _NEIGHBOURS)
        known = ~np.isnan(values.amounts[rows])
        outside = np.where(known, np.maximum(low - deviations, deviations - high), 0)
        lonely = outside.max(axis=1, keepdims=True) > _CLEARLY
        # Failing that, the amount that fits worst, against the range that holds two thirds of a Gaussian.
        misfits, leeway = self.relations.misfits(deviations), self.relations.leeway
        low = np.where(lonely, low, deviations - (misfits + 1) * leeway)
        high = np.where(lonely, high, deviations - (misfits - 1) * leeway)
        outside = np.where(lonely, outside, (np.abs(misfits) - 1) * known)
        amounts, each = outside.argmax(axis=1), np.arange(len(rows))
        ranges = self._ranges(values, rows, amounts, low[each, amounts], high[each, amounts])
        return [
            reasons.out_of_range(self.schema.amounts[amount], value, low, high, _LAST_RESORTS[alone])
            if clear
            else TOGETHER
            for (amount, value, low, high), alone, clear in zip(
                ranges, lonely[:, 0].tolist(), outside[each, amounts] > _CLEARLY, strict=True
            )
        ]

    def _misfits(self, values: Values, rows: Ints, deviations: Doubles) -> Iterator[Finding]:
        """One wrong amount makes its partners look wrong too, so each that is named is put right before the next."""
        places, deviations = np.arange(len(rows)), deviations.copy()
        named = np.isnan(values.amounts[rows])
        for _ in range(MAX_REASONS if deviations.size else 0):
            misfits = np.where(named[places], 0, self.relations.misfits(deviations[places]))
            amounts = np.abs(misfits).argmax(axis=1)
            worst = misfits[np.arange(len(places)), amounts]
            odd = np.abs(worst) > _RANGE
            if not odd.any():
                return
            places, amounts, worst = places[odd], amounts[odd], worst[odd]
            leeway = self.relations.leeway[amounts]
            predicted = deviations[places, amounts] - worst * leeway
            deviations[places, amounts], named[places, amounts] = predicted, True
            ranges = self._ranges(
                values, rows[places], amounts, predicted - _RANGE * leeway, predicted + _RANGE * leeway
            )
            for place, misfit, (amount, value, low, high) in zip(places.tolist(), worst.tolist(), ranges, strict=True):
                reason = reasons.out_of_range(self.schema.amounts[amount], value, low, high, self.givens[amount])
                yield place, misfit**2 / 2, reason

    def _ranges(
        self, values: Values, rows: Ints, amounts: Ints, low: Doubles, high: Doubles
    ) -> Iterator[tuple[int, float, float, float]]:
        """For one amount of each row: its index, its value, and two deviations turned into its units."""
        centres, spreads, _ = self.relations.expected(values.codes[rows])
        place = (np.arange(len(rows)) if len(centres) > 1 else 0, amounts)
        ends = self.relations.scale.undo(centres[place] + np.array([low, high]) * spreads[place], amounts)
        lows, highs = ends.clip(*self.bounds[:, amounts]).tolist()
        return zip(amounts.tolist(), values.amounts[rows, amounts].tolist(), lows, highs, strict=True)

    def _empty(self, values: Values, rows: Ints) -> Iterator[Finding]:
        shares = self.relations.empty_shares
        for place, amount in np.argwhere(np.isnan(values.amounts[rows]) & (shares < _RARE)).tolist():
            yield place, -np.log(shares[amount]), reasons.empty_amount(self.schema.amounts[amount], shares[amount])

    def _rare(self, values: Values, rows: Ints) -> Iterator[Finding]:
        lookup, codes = self.relations.lookup, values.codes[rows]
        chances = lookup.chances[lookup.keys.lines(codes)]
        # With no amounts, a record can only have been picked for its rarest value.
        rarest = chances == chances.min(axis=1, keepdims=True, initial=1)
        for place, key in np.argwhere(
            (chances < _RARE) | (rarest & (chances < 0.999) & (self.boundary is None))
        ).tolist():
            *others, category = lookup.keys.all[key]
            row, code, start, context = int(rows[place]), codes[place, category], lookup.keys.starts[key], ""
            for other in others:
                start += codes[place, other] * lookup.keys.sizes[category]
                quantity = self.schema.categories[other]
                context = reasons.statement(quantity, reasons.category_cell(quantity, codes[place, other], values, row))
            shares = lookup.shares[start : start + lookup.keys.sizes[category]]
            quantity = self.schema.categories[category]
            seen = reasons.category_cell(quantity, code, values, row)
            share = shares[code] / shares.sum() if shares[code] else 0
            reason = reasons.rare_value(quantity, seen, share, _usual(quantity.levels, shares), context)
            yield place, -np.log(chances[place, key]), reason

    @cached_property
    def givens(self) -> list[str]:
        """For each amount, the end of a sentence that names what its range depends on most."""
        relations, lookup, schema = self.relations, self.relations.lookup, self.schema
        size = np.sqrt(relations.precision.diagonal())
        pulls = np.zeros((len(schema.categories), len(size)))
        moved = lookup.shares[:, None] * (lookup.shifts / relations.spreads) ** 2
        for key, start, end in zip(lookup.keys.all, lookup.keys.starts, lookup.keys.starts[1:], strict=False):
            pulls[list(key)] += moved[start:end].sum(axis=0)
        partial = np.abs(relations.precision / size / size[:, None]) - np.eye(len(size))
        pulls = np.vstack([np.sqrt(pulls), partial]).T
        names = [f"the hour of {c.name}" if c.kind == "time" else c.name for c in schema.categories]
        names += [amount.name for amount in schema.amounts]
        strongest = [[names[i] for i in np.argsort(-row)[:_NAMED] if row[i] > _PULL] for row in pulls]
        return [f" given {', '.join(some)}" if some else "" for some in strongest]


def _usual(levels: tuple[str, ...], shares: Doubles) -> str:
    commonest = [
        code for code in np.argsort(-shares, kind="stable")[:_NAMED].tolist() if shares[code] > shares.max() / 5
    ]
    names = ["empty" if code == EMPTY else levels[code - FIRST_LEVEL] if code > 1 else "other" for code in commonest]
    return ", ".join(names) + (" and others" if shares[commonest].sum() < 0.8 * shares.sum() else "")
