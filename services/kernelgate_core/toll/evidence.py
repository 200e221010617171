"""The default recipe: several kinds of evidence, each as a chance, combined into one score."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals, require_indices, require_shape
from kernelgate_core.records.indicators import Indicators
from kernelgate_core.records.schema import Problem, Schema, Values
from kernelgate_core.svm.machine import KernelMachine
from kernelgate_core.toll.boundary import Boundary
from kernelgate_core.toll.clusters import Clusters
from kernelgate_core.toll.explain import Explainer
from kernelgate_core.toll.reasons import Reason
from kernelgate_core.toll.relations import Relations

_SVM_SHARE = 0.65  # of the joint surprise; the clusters have the rest
_MISFIT_WEIGHT = 0.05
_CATEGORY_WEIGHT = 0.25
_LIKE_FRAUD = Reason("", "", "", "The record resembles the known frauds that the model was trained on.")


@dataclass(frozen=True)
class Tail:
    """Turns a measure into a surprise: minus the log of the share of held-out records that measure more."""

    measures: Doubles
    surprises: Doubles

    def __post_init__(self) -> None:
        require_shape("measures", self.measures, None)
        require_shape("surprises", self.surprises, len(self.measures))
        if not len(self.measures) or np.abs(self.surprises).max() > 500:
            raise ValueError("a tail needs points, with surprises under 500")


@dataclass(frozen=True)
class Resemblance:
    """A two-class SVM on the deviations and the categories, positive for the known frauds."""

    indicators: Indicators
    machine: KernelMachine


@dataclass(frozen=True)
class Measures:
    """A row is the deviations, the indicators of the resemblance if any, and the odds against the categories."""

    relations: Relations
    views: tuple[Boundary, Clusters] | None  # of the deviations together; None if there are no amounts
    resemblance: Resemblance | None = None

    def __post_init__(self) -> None:
        if self.views:
            require_shape("boundary", self.views[0].vectors, None, self.amounts)
            require_shape("clusters", self.views[1].centres, None, self.amounts)
        if self.resemblance:
            indicators, machine = self.resemblance.indicators, self.resemblance.machine
            require_shape("resemblance", machine.centre, self.amounts + len(indicators.codes))
            require_shape("resemblance", machine.intercepts, 1)
            require_indices("indicators", indicators.categories, len(self.relations.lookup.keys.sizes))

    @property
    def amounts(self) -> int:
        return len(self.relations.centres)

    def rows(self, amounts: Reals, codes: Ints) -> Doubles:
        deviations, odds = self.relations.deviations(amounts, codes)
        rows = np.empty((len(amounts), (self.resemblance.machine.features if self.resemblance else self.amounts) + 1))
        rows[:, : self.amounts], rows[:, -1] = deviations, odds
        if self.resemblance:
            rows[:, self.amounts : -1] = self.resemblance.indicators.of(codes)
        return rows

    def of(self, rows: Reals) -> list[Doubles]:
        """The distance in each view, the worst misfit of one amount, and the resemblance if any."""
        deviations = rows[:, : self.amounts]
        measures = [view.distance(deviations) for view in self.views or ()]
        measures.append(np.abs(self.relations.misfits(deviations)).max(axis=1, initial=0))
        if self.resemblance:
            measures.append(self.resemblance.machine.decide(rows[:, :-1])[:, 0])
        return measures


@dataclass(frozen=True)
class Evidence:
    schema: Schema
    measures: Measures
    tails: tuple[Tail, ...]  # one for each measure
    bounds: Doubles  # (2, amounts): what no expected range goes beyond
    recipe: Literal["default"] = "default"

    def __post_init__(self) -> None:
        require_shape("bounds", self.bounds, 2, len(self.schema.amounts))
        require_shape("relations", self.measures.relations.centres, len(self.schema.amounts))
        if len(self.tails) != len(self.measures.views or ()) + 1 + bool(self.measures.resemblance):
            raise ValueError("each measure needs one tail")
        if self.measures.relations.lookup.keys.sizes != tuple(self.schema.sizes.tolist()):
            raise ValueError("the lookup does not fit the schema's categories")

    def encode(self, values: Values) -> tuple[Reals, dict[int, Problem]]:
        return self.measures.rows(values.amounts, values.codes), values.problems

    def score(self, rows: Reals) -> Doubles:
        return self.combine(self.measures.of(rows), rows[:, -1])

    def combine(self, measures: list[Doubles], category_odds: Reals) -> Doubles:
        """The log of a weighted sum of odds. One strong piece of evidence is enough, however many others are quiet."""
        surprises = [np.interp(m, tail.measures, tail.surprises) for m, tail in zip(measures, self.tails, strict=True)]
        odds = _CATEGORY_WEIGHT * category_odds
        if self.measures.views:
            odds += np.exp(_SVM_SHARE * surprises[0] + (1 - _SVM_SHARE) * surprises[1]) + _MISFIT_WEIGHT * np.exp(
                surprises[2]
            )
        if self.measures.resemblance:
            odds += np.exp(surprises[-1])
        return np.asarray(np.log1p(odds))

    def explain(self, values: Values, rows: Reals, which: Ints) -> list[list[Reason]]:
        deviations = np.asarray(rows[which, : self.measures.amounts], np.float64)
        found = self.explainer.explain(values, which, deviations)
        if resemblance := self.measures.resemblance:
            for place in np.flatnonzero(resemblance.machine.decide(rows[which, :-1])[:, 0] > 0).tolist():
                found[place].insert(min(len(found[place]), 2), _LIKE_FRAUD)
        return found

    def last_resort(self, values: Values, rows: Reals, which: Ints) -> list[Reason]:
        deviations = np.asarray(rows[which, : self.measures.amounts], np.float64)
        return self.explainer.unlike_neighbours(values, which, deviations)

    @cached_property
    def explainer(self) -> Explainer:
        views = self.measures.views
        return Explainer(self.schema, self.measures.relations, self.bounds, views[0] if views else None)
