"""A classifier of records: the schema, the features that it gives, and the SVM on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals, require_indices, require_shape
from kernelgate_core.records.columns import Records
from kernelgate_core.records.indicators import Indicators
from kernelgate_core.records.schema import Schema, Values, numeric_schema, require_complete
from kernelgate_core.svm.classifier import Classifier


@dataclass(frozen=True)
class Encoded:
    rows: Reals  # (records, features), finite
    problems: dict[int, str]  # why a row cannot be read; its features mean nothing


@dataclass(frozen=True)
class Features:
    """The amounts, then a flag for each amount that was often empty, then a flag for each common category value."""

    fill: Doubles  # (amounts,), what stands in for an empty one
    often_empty: Ints  # indices of amounts
    indicators: Indicators

    def __post_init__(self) -> None:
        require_shape("fill", self.fill, None)
        require_indices("often_empty", self.often_empty, len(self.fill))
        if len(self.often_empty) > len(self.fill):
            raise ValueError("an amount has at most one flag for being empty")

    @cached_property
    def count(self) -> int:
        return len(self.fill) + len(self.often_empty) + len(self.indicators.codes)

    def of(self, values: Values) -> Reals:
        amounts, empty = values.amounts, np.isnan(values.amounts)
        if empty.any():
            amounts = np.where(empty, self.fill, amounts)
        if self.count == len(self.fill):
            return amounts
        return np.hstack([amounts, empty[:, self.often_empty], self.indicators.of(values.codes)])


@dataclass(frozen=True)
class TableModel:
    schema: Schema
    features: Features | None  # None for an imported model, whose features are the columns themselves
    classifier: Classifier
    target: str = ""  # the name of the class column in training

    def __post_init__(self) -> None:
        amounts, features = len(self.schema.amounts), self.features
        require_shape("scaler", self.classifier.scaler.offset, features.count if features else amounts)
        if features:
            require_shape("fill", features.fill, amounts)
            require_indices("categories", features.indicators.categories, len(self.schema.categories))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.schema.names

    def encode(self, records: Records) -> Encoded:
        return self._encode(self.schema.read(records))

    def encode_matrix(self, matrix: Reals) -> Encoded:
        """Encode rows of numbers in the order of `columns`."""
        return self._encode(self.schema.read_matrix(matrix))

    def _encode(self, values: Values) -> Encoded:
        if self.features:
            rows, problems = self.features.of(values), values.problems
        else:
            rows, problems = require_complete(self.schema, values)
        return Encoded(rows, {row: problem.text for row, problem in problems.items()})


def numeric_table_model(columns: Sequence[str], classifier: Classifier) -> TableModel:
    """Wrap a classifier whose features are exactly these numeric columns."""
    return TableModel(numeric_schema(columns), None, classifier)
