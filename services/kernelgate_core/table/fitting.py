"""Training and evaluating a classifier of records."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from kernelgate_core.arrays import Flags, Ints, Reals
from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.measures import Witness, classification_report
from kernelgate_core.records.cells import folded, level_key, spelled
from kernelgate_core.records.columns import Cell, Cells, Records, as_list
from kernelgate_core.records.fitting.infer import (
    build_schema,
    column_notes,
    infer_columns,
    unreadable_note,
)
from kernelgate_core.records.fitting.load import load_table, row_summary, take_column, take_groups
from kernelgate_core.records.indicators import MAX_INDICATORS, common_values
from kernelgate_core.records.plates import is_personal
from kernelgate_core.records.schema import Schema, Values
from kernelgate_core.report import Report
from kernelgate_core.run import Progress, Run, Trained
from kernelgate_core.svm import scaling
from kernelgate_core.svm.fitting.train import MAX_CLASSES, Examples, fit_classifier
from kernelgate_core.table.model import Features, TableModel

_UNLABELLED = -1
_NO_ROWS = "No row has both a class and readable cells."
_MAX_FLAG_CELLS = 10_000_000  # bounds the memory that flags take in a long table


def train(data: Dataset, run: Run) -> Trained[TableModel]:
    run.progress(Progress("reading"))
    records = load_table(data)
    target, cells = take_column(records, run.options.target or list(records)[-1])
    classes = _classes(target, cells)
    labels = _labels(classes, cells)
    groups = take_groups(records, run.options.group_by) if run.options.group_by else np.arange(len(labels))

    columns = infer_columns(records, run.options.column_kinds)
    schema = build_schema([column for column in columns if column.kind != "category" or column.levels], records)
    features, rows, usable, left_out = _encode(schema, records, labels)
    notes = [f"Class column: {target}.", *column_notes(columns, records, schema), *left_out]
    scaler = _scaler(rows, len(schema.amounts))
    fitted = fit_classifier(Examples(rows, labels[usable], classes, groups[usable]), scaler, run)
    report = replace(fitted.report(_witness(records, schema, usable), "rows"), notes=tuple(notes))
    sample = rows[:64].copy()
    model = TableModel(schema, features, fitted.classifier, target)
    return Trained(model, report, fitted.settings, lambda model: model.classifier.score(sample).values)


def evaluate(model: TableModel, data: Dataset, run: Run) -> Report:
    records, classes = load_table(data), model.classifier.classes
    _, cells = take_column(records, run.options.target or model.target or list(records)[-1])
    labels, encoded = _labels(classes, cells), model.encode(records)
    usable = np.flatnonzero(_usable(labels, list(encoded.problems)))
    if not len(usable):
        raise InputError(_NO_ROWS)
    report = classification_report(
        f"Measured on {len(usable):,} of the {len(labels):,} rows given.",
        classes,
        labels[usable],
        model.classifier.score(encoded.rows[usable]).values,
        _witness(records, model.schema, usable),
    )
    unreadable = [f"Left out for an unreadable cell: {len(encoded.problems):,} rows."] if encoded.problems else []
    return replace(report, notes=(*unreadable, *_unlabelled_note(labels)))


def _encode(schema: Schema, records: Records, labels: Ints) -> tuple[Features, Reals, Ints, list[str]]:
    """The features, their values in the usable rows, which rows those are, and notes on the others."""
    values = schema.read(records)
    notes = unreadable_note(values, np.arange(len(labels))) + _unlabelled_note(labels)
    usable = np.flatnonzero(_usable(labels, list(values.problems)))
    if not len(usable):
        raise InputError(_NO_ROWS)
    values = Values(values.amounts[usable], values.codes[usable], {})
    features = _features(values)
    return features, features.of(values), usable, notes


def _class_key(cell: Cell) -> Cell:
    """As for a category, except that words such as "none" name a class."""
    return key if (key := level_key(cell)) != "" or not isinstance(cell, str) else folded(cell)


def _classes(target: str, cells: Cells) -> tuple[str, ...]:
    """Each class by its commonest spelling."""
    names: dict[Cell, str] = {}
    for cell, _ in Counter(map(spelled, as_list(cells))).most_common():
        if (key := _class_key(cell)) != "":
            names.setdefault(key, re.sub(r"^(-?\d+)\.0+$", r"\1", cell))
    if len(names) > MAX_CLASSES:
        raise LimitError(
            f"The class column '{target}' has {len(names):,} values, and the limit is {MAX_CLASSES}; "
            "name the right column with --target."
        )
    if any(map(is_personal, names.values())):
        raise InputError(f"The class column '{target}' holds plates or telephone numbers, which no model may store.")
    return tuple(sorted(names.values()))


def _labels(classes: tuple[str, ...], cells: Cells) -> Ints:
    known = {_class_key(name): label for label, name in enumerate(classes)} | {"": _UNLABELLED}
    texts, labels = list(map(spelled, as_list(cells))), {}
    for text in dict.fromkeys(texts):
        if (label := classes.index(text) if text in classes else known.get(_class_key(text))) is None:
            row = texts.index(text)
            raise InputError(f"The class in row {row} is not one that the model knows: {', '.join(classes)}.")
        labels[text] = label
    return np.array([labels[text] for text in texts])


def _usable(labels: Ints, unreadable: list[int]) -> Flags:
    usable: Flags = labels != _UNLABELLED
    usable[unreadable] = False
    return usable


def _unlabelled_note(labels: Ints) -> list[str]:
    count = int((labels == _UNLABELLED).sum())
    return [f"Left out for having no class: {count:,} rows."] if count else []


def _features(values: Values) -> Features:
    rows, empty = len(values.amounts), np.isnan(values.amounts)
    fill = np.nanmedian(np.where(empty.all(axis=0), 0, values.amounts), axis=0) if empty.size else np.zeros(0)
    indicators = common_values(values.codes, min(MAX_INDICATORS, _MAX_FLAG_CELLS // rows))
    features = Features(fill, np.flatnonzero(empty.sum(axis=0) > 1), indicators)
    if not features.count:
        raise InputError("No column has values that both vary and repeat, so there is nothing to learn from.")
    return features


def _scaler(rows: Reals, amounts: int) -> scaling.Scaler:
    """Amounts get unit variance. Flags keep their size, so that a rare value is no farther away than a common one."""
    standard = scaling.standard(rows)
    return replace(standard, factor=np.where(np.arange(rows.shape[1]) < amounts, standard.factor, 1.0))


def _witness(records: Records, schema: Schema, rows: Ints) -> Witness:
    used = {name: cells for name, cells in records.items() if name in schema.names}
    return lambda i: (f"row {rows[i]}", b"", row_summary(used, int(rows[i])))
