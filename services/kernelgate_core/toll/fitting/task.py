"""From a table of past records to a model with its threshold, and the figures for it."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from kernelgate_core.arrays import Doubles, Flags, Ints
from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError
from kernelgate_core.measures import MISTAKES_SHOWN, confusion_matrix, confusion_report, precision_recall
from kernelgate_core.records.column import FIRST_LEVEL
from kernelgate_core.records.columns import Records, find_columns, listing, row_count
from kernelgate_core.records.fitting.load import load_table, row_summary, some_rows
from kernelgate_core.report import Mistake, Report
from kernelgate_core.run import Options, Progress, Run, Trained
from kernelgate_core.toll.fitting.classic import fit_classic
from kernelgate_core.toll.fitting.evidence import fit_evidence
from kernelgate_core.toll.fitting.history import History, read_history, take_frauds
from kernelgate_core.toll.model import AllowedList, TollModel, require_rate

_MAX_HELD_OUT = 10_000
_CHUNK_ROWS = 20_000
_VERDICTS = ("pass", "inspect")


def train(data: Dataset, run: Run) -> Trained[TollModel]:
    options = run.options
    rate = require_rate(options.inspect_rate)
    run.progress(Progress("reading"))
    history = read_history(load_table(data), options)
    fit = (fit_classic if options.recipe == "classic" else fit_evidence)(history, run)
    allowed, list_notes = _allowed_lists(history, options)
    validated, frauds = history.folds >= 0, history.frauds
    model = TollModel(fit.screen, _thinned(fit.held_out[validated & ~frauds]), rate, allowed, options.target)

    # Nothing was chosen on the first fold, and its threshold comes from the others. Without a search, so for each.
    reported = np.flatnonzero(history.folds == 0 if fit.trials else validated)
    inspect = np.zeros(len(frauds), bool)
    for fold in np.unique(history.folds[reported]):
        others = replace(model, held_out=_thinned(fit.held_out[validated & ~frauds & (history.folds != fold)]))
        inspect[history.folds == fold] = others.rank(fit.held_out[history.folds == fold])[1]
    for listed in allowed:
        inspect |= listed.lacks(history.values.codes)
    method = f"Measured on {len(reported):,} past records, each scored and judged by a fit that left it out."
    used = {name: history.records[name] for name in model.columns}
    report = replace(
        _report(method, fit.held_out[reported], inspect[reported], frauds[reported]),
        mistakes=_mistakes(used, history.rows, fit.held_out, frauds, reported[(inspect != frauds)[reported]]),
        trials=fit.trials,
        notes=(*history.notes, *fit.notes, *list_notes),
    )
    sample = some_rows(history.records, np.arange(min(64, len(frauds))))
    return Trained(model, report, fit.settings, lambda model: model.score(model.encode(sample).rows))


def evaluate(model: TollModel, data: Dataset, run: Run) -> Report:
    """Without a column that marks the frauds, the figure is the share of the rows that would be inspected."""
    records = load_table(data)
    total = row_count(records)
    target = run.options.target or (model.target if model.target in records else "")
    frauds = take_frauds(records, target) if target else np.zeros(total, bool)
    used = {name: records[name] for name in find_columns(records, model.columns)}
    scores, inspect, scored = np.zeros(total), np.zeros(total, bool), np.zeros(total, bool)
    for start in range(0, total, _CHUNK_ROWS):
        run.progress(Progress("scoring", start, total))
        place = slice(start, start + _CHUNK_ROWS)
        encoded = model.encode({name: cells[place] for name, cells in used.items()})
        screening = model.conclude(encoded, model.score(encoded.rows))
        scores[place], inspect[place], scored[place] = screening.scores, screening.inspect, ~screening.unscorable
    if not scored.any():
        raise InputError("Every row has an unreadable cell; `kernelgate predict` names them.")
    method = f"Measured on {scored.sum():,} of the {total:,} rows given."
    return replace(
        _report(method, scores[scored], inspect[scored], frauds[scored]),
        mistakes=_mistakes(used, np.arange(total), scores, frauds, np.flatnonzero(scored & (inspect != frauds))),
        notes=() if target else ("Name a column that marks the frauds with --target to see how many are caught.",),
    )


def _report(method: str, scores: Doubles, inspect: Flags, frauds: Flags) -> Report:
    if frauds.all():
        return Report(method, {"caught": float(inspect.mean())})
    passed = {"normal_passed": float(1 - inspect[~frauds].mean()), "inspected": float(inspect.mean())}
    if not frauds.any():
        return Report(method, passed)
    counts = confusion_matrix(frauds.astype(np.int64), inspect.astype(np.int64), len(_VERDICTS))
    return replace(
        confusion_report(method, _VERDICTS, counts),
        figures={"auc": float(roc_auc_score(frauds, scores)), "caught": float(inspect[frauds].mean()), **passed},
        curve=precision_recall(scores, frauds, int(frauds.sum())),
    )


def _mistakes(records: Records, numbers: Ints, scores: Doubles, frauds: Flags, wrong: Ints) -> tuple[Mistake, ...]:
    """The frauds that looked most normal, then the unmarked rows that looked least so, by their `numbers`."""
    wrong = wrong[np.argsort(scores[wrong], kind="stable")]
    missed, stopped = wrong[frauds[wrong]][: MISTAKES_SHOWN // 2], wrong[~frauds[wrong]][::-1]
    worst = [(row, "inspect", "pass") for row in missed.tolist()] + [
        (row, "pass", "inspect") for row in stopped.tolist()
    ]
    return tuple(
        Mistake(f"row {numbers[row]}", truth, said, float(scores[row]), detail=row_summary(records, row))
        for row, truth, said in worst[:MISTAKES_SHOWN]
    )


def _thinned(scores: Doubles) -> Doubles:
    places: Ints = np.linspace(0, len(scores) - 1, min(len(scores), _MAX_HELD_OUT)).round().astype(np.int64)
    return np.sort(scores)[places]


def _allowed_lists(history: History, options: Options) -> tuple[tuple[AllowedList, ...], list[str]]:
    """The lists as codes, with a note where past records break one: often the two just spell a value differently."""
    schema, lists, notes = history.schema, [], []
    for name, values in zip(
        find_columns(history.records, list(options.allowed)), options.allowed.values(), strict=True
    ):
        place = schema.names.index(name)
        codes = np.unique(schema.columns[place].read(values)).astype(np.int64)
        if not (codes >= FIRST_LEVEL).any():
            raise InputError(f"The list of allowed values for '{name}' is empty.")
        category = [quantity.column for quantity in schema.categories].index(place)
        lists.append(AllowedList(category, codes[codes >= FIRST_LEVEL]))
        if (lacking := lists[-1].lacks(history.values.codes)).any():
            seen = np.unique(history.values.codes[lacking, category])
            names = [schema.columns[place].levels[code - FIRST_LEVEL] for code in seen[seen >= FIRST_LEVEL]]
            notes.append(
                f"{lacking.mean():.1%} of the past records have a {name} that is not on its list: {listing(names)}. "
                "Such records are inspected on top of the inspect rate."
            )
    return tuple(lists), notes
