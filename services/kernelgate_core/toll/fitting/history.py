"""The past records, made ready for either recipe."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kernelgate_core.arrays import Doubles, Flags, Ints
from kernelgate_core.errors import InputError
from kernelgate_core.records.cells import level_key
from kernelgate_core.records.column import Column
from kernelgate_core.records.columns import Cells, Records, as_list, row_count
from kernelgate_core.records.fitting import infer
from kernelgate_core.records.fitting.load import some_rows, take_column, take_groups
from kernelgate_core.records.schema import Schema, Values
from kernelgate_core.report import Trial
from kernelgate_core.run import Options, Setting
from kernelgate_core.svm.fitting.folds import assign_folds, sample_rows
from kernelgate_core.toll.classic import Classic
from kernelgate_core.toll.evidence import Evidence
from kernelgate_core.toll.fitting.codes import with_coded_categories

MIN_ROWS = 20
MAX_ROWS = 50_000
_MAX_CELLS = 5_000_000
_FRAUD_MARKS = {1.0, "true", "yes", "y", "fraud", "是"}
_MARKS = _FRAUD_MARKS | {"", 0.0, "false", "no", "n", "normal", "否"}


@dataclass(frozen=True)
class History:
    """The readable rows, or a sample of them, in the table's order."""

    schema: Schema
    rows: Ints  # their numbers in the table
    records: Records
    values: Values
    frauds: Flags
    folds: Ints
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Fit:
    """What a recipe makes of a history."""

    screen: Evidence | Classic
    held_out: Doubles  # each row's score from a fit without its fold
    settings: dict[str, Setting]
    notes: Sequence[str]
    trials: tuple[Trial, ...] = ()


def read_history(table: dict[str, Cells], options: Options) -> History:
    total, notes = row_count(table), []
    frauds = take_frauds(table, options.target) if options.target else np.zeros(total, bool)
    groups = take_groups(table, options.group_by) if options.group_by else np.arange(total)
    _require_rows(frauds)
    rows = sample_rows(frauds.astype(np.int64), min(MAX_ROWS, _MAX_CELLS // max(len(table), 1)), options.seed)
    records = some_rows(table, rows)
    if len(rows) < total:
        notes.append(f"Learned from {len(rows):,} of the {total:,} rows, drawn at random.")

    columns = infer.infer_columns(records, options.column_kinds, options.allowed)
    if options.recipe == "classic":
        schema = _classic_schema(columns)
    else:
        columns = with_coded_categories(columns, records, infer.chosen_kinds(records, options.column_kinds))
        schema = infer.build_schema(columns, records)
    values = schema.read(records)
    notes += [*infer.column_notes(columns, records, schema), *infer.unreadable_note(values, rows)]
    if values.problems:
        readable = np.delete(np.arange(len(rows)), list(values.problems))
        rows, records = rows[readable], some_rows(records, readable)
        values = schema.read(records)
        _require_rows(frauds[rows])
    folds = _folds(frauds[rows], groups[rows], options)
    return History(schema, rows, records, values, frauds[rows], folds, tuple(notes))


def take_frauds(table: dict[str, Cells], name: str) -> Flags:
    """Remove the column that marks frauds, and read it."""
    name, cells = take_column(table, name)
    marks = list(map(lru_cache(level_key), as_list(cells)))
    if (row := next((i for i, mark in enumerate(marks) if mark not in _MARKS), None)) is not None:
        raise InputError(
            f"Row {row} of '{name}' is no mark; write 1, yes or true for a fraud, and 0, no or nothing otherwise."
        )
    return np.array([mark in _FRAUD_MARKS for mark in marks], bool)


def _classic_schema(columns: Sequence[Column]) -> Schema:
    used = tuple(column for column in columns if column.kind != "text")
    if not used:
        raise InputError("Every column is free text or dropped; name one to learn from with --column NAME=KIND.")
    return Schema(used)


def _folds(frauds: Flags, groups: Ints, options: Options) -> Ints:
    if len(np.unique(groups[~frauds])) < 5:
        raise InputError(f"'{options.group_by}' forms fewer than 5 groups, too few to hold some out; drop --group-by.")
    # With one or two frauds, stratifying would leave a group out of every fold.
    stratify = len(np.unique(groups[frauds])) >= 5
    return assign_folds((frauds & stratify).astype(np.int64), groups, options.seed)


def _require_rows(frauds: Flags) -> None:
    if (count := int((~frauds).sum())) < MIN_ROWS:
        raise InputError(f"The table has {count} readable rows that are not frauds, and training needs {MIN_ROWS}.")
