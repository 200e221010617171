"""Tables as the core receives them."""

import io
from datetime import UTC, datetime

import polars as pl

from kernelgate_core import modelfile
from kernelgate_core.records.fitting.load import load_table
from kernelgate_core.run import Options, Run
from kernelgate_core.tasks import task_named


def dataset(table):
    file = io.BytesIO()
    pl.DataFrame(table).write_parquet(file)
    return {"table.parquet": file.getvalue()}


def records(table):
    return load_table(dataset(table))


def train(task, table, **options):
    return task_named(task).fitting.train(dataset(table), Run(Options(**options)))


def saved(task, trained):
    manifest = modelfile.Manifest(task, Options(), trained.settings, trained.report, "", datetime.now(UTC))
    return modelfile.dump(manifest, trained.model)


def screen(model, table, inspect_rate=None):
    encoded = model.encode(records(table))
    return model.conclude(encoded, model.score(encoded.rows), inspect_rate)
