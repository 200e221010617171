"""`kernelgate train` and `kernelgate evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kernelgate.cli.follow import follow
from kernelgate.cli.options import DateOrder, Decimal, Gateway, Json, ModelReference, ReportPath, pairs
from kernelgate.client import TASKS, Client
from kernelgate.errors import InputError
from kernelgate.records import TableInput
from kernelgate.upload import TABLE_TASKS

Data = Annotated[Path, Argument(metavar="DATA", help="A folder of images, or a table file.", readable=False)]
Target = Annotated[
    str, Option(metavar="COLUMN", help="table: the class column, by default the last. toll: one that marks frauds.")
]


def train(
    task: Annotated[str, Argument(metavar="TASK", help=", ".join(TASKS))],
    name: Annotated[str, Argument(metavar="NAME", help="The model's name. An existing one gets a new version.")],
    data: Data,
    recipe: Annotated[str, Option(help="default, or classic for the published method.")] = "default",
    optimizer: Annotated[
        str, Option(help="ga, ga-binary, pso, ncspso, ncspso-improved, afsa, ncspso-afsa or random.")
    ] = "",
    kernel: Annotated[str, Option(help="rbf, poly, sigmoid or linear, or compare to take the best.")] = "",
    seed: Annotated[int, Option(help="The same seed and data give the same model.")] = 0,
    budget: Annotated[float | None, Option(metavar="SECONDS", help="When to stop searching; 600 by default.")] = None,
    promote: Annotated[bool, Option("--promote", help="Make the new version live, as a first one always is.")] = False,
    group_by: Annotated[
        str, Option(metavar="REGEX|COLUMN", help="Examples that share this are never split between folds.")
    ] = "",
    target: Target = "",
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME=KIND", help="Tables: a column's kind, or drop, in place of the inferred."),
    ] = None,
    allowed: Annotated[
        list[str] | None, Option(metavar="COLUMN=FILE", help="toll: a value that the file does not list is a reason.")
    ] = None,
    inspect_rate: Annotated[float | None, Option(help="toll: the share to inspect; 0.05 by default.")] = None,
    shape_features: Annotated[
        str, Option(metavar="A,B", help="fire: two or more of circularity, rectangularity, centroid and roughness.")
    ] = "",
    class_name: Annotated[list[str] | None, Option(metavar="VALUE=NAME", help="texture: a label's name.")] = None,
    decimal: Decimal = "",
    date_order: DateOrder = "",
    request_id: Annotated[str, Option(help="With this, running the command again attaches to the same job.")] = "",
    report: ReportPath = None,
    as_json: Json = False,
    gateway: Gateway = None,
) -> None:
    """Train a model, and say how good it is.

    Example: kernelgate train fire warehouse photos/ --report warehouse.html
    """
    names = pairs(class_name, "--class-name", "VALUE=NAME")
    if wrong := [value for value in names if not value.isdecimal() or len(value) > 18]:
        raise InputError(f"--class-name takes a label's whole number before the '=', not '{wrong[0]}'.")
    with Client(gateway) as client:
        job = client.train(
            task,
            name,
            _source(task, data, decimal, date_order),
            recipe=recipe,
            optimizer=optimizer,
            kernel=kernel,
            seed=seed,
            budget_seconds=budget,
            promote=promote,
            group_by=group_by,
            target=target,
            inspect_rate=inspect_rate,
            column_kinds=pairs(column, "--column", "NAME=KIND"),
            allowed={key: _listed(file) for key, file in pairs(allowed, "--allowed", "COLUMN=FILE").items()},
            shape_features=shape_features.replace(",", " ").split(),
            class_names={int(value): name for value, name in names.items()},
            request_id=request_id,
        )
        follow(job, report, as_json)


def evaluate(
    model: ModelReference,
    data: Data,
    target: Target = "",
    decimal: Decimal = "",
    date_order: DateOrder = "",
    report: ReportPath = None,
    as_json: Json = False,
    gateway: Gateway = None,
) -> None:
    """Score a model on labelled data, laid out as for training.

    Example: kernelgate evaluate warehouse@2 new-photos/ --report check.html
    """
    with Client(gateway) as client:
        found = client.models.get(model)
        job = client.evaluate(found.reference, _source(found.task, data, decimal, date_order), target=target)
        follow(job, report, as_json)


def _source(task: str, data: Path, decimal: str, date_order: str) -> TableInput:
    if task not in TABLE_TASKS:
        return data
    from kernelgate.tables.sheet import read

    return read(data, decimal=decimal, date_order=date_order)


def _listed(file: str) -> list[str]:
    from kernelgate.tables.sheet import read_values

    return read_values(Path(file))
