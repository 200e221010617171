"""`kernelgate predict`."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from kernelgate.cli.folder import OutputFolder
from kernelgate.cli.options import DateOrder, Decimal, Gateway, Json, ModelReference, only_for
from kernelgate.cli.predict_images import ImagePredictor
from kernelgate.cli.predictor import Predictor, Setup, Show
from kernelgate.cli.terminal import say_json, warn
from kernelgate.client import Client
from kernelgate.errors import InputError
from kernelgate.images import file_errors
from kernelgate.upload import TABLE_TASKS, files_under


def predict(
    model: ModelReference,
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="Images, table files, or folders of them.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Gets pictures, masks and areas, or the table with its verdicts.")
    ] = None,
    inspect_rate: Annotated[float | None, Option(help="toll: the share to inspect, in place of the model's.")] = None,
    pixel_size: Annotated[
        float, Option(metavar="MICROMETRES", help="texture: a pixel's side, in place of the file's.")
    ] = 0,
    decimal: Decimal = "",
    date_order: DateOrder = "",
    as_json: Json = False,
    gateway: Gateway = None,
) -> None:
    """Answer for each input. A bad one gets an error, the others still get answers, and the exit status is 1.

    Example: kernelgate predict warehouse frames/*.jpg --out answers/
    """
    with Client(gateway) as client, ExitStack() as stack:
        found = client.models.get(model)
        only_for(found.task, ("toll",), inspect_rate=inspect_rate)
        only_for(found.task, ("texture",), pixel_size=pixel_size or None)
        files = _files(inputs, out)
        setup = Setup(client, found, OutputFolder(out) if out else None, as_json)
        predictor: Predictor
        if found.task in TABLE_TASKS:
            from kernelgate.cli.predict_tables import TablePredictor

            predictor = TablePredictor(setup, inspect_rate, decimal, date_order)
        elif found.task == "texture":
            from kernelgate.cli.predict_masks import MaskPredictor

            predictor = MaskPredictor(setup, files, pixel_size, stack)
        else:
            predictor = ImagePredictor(setup)
        answered = [_show(setup, path, answer) for path, answer in _in_order(setup, predictor, files)]
    raise typer.Exit(0 if all(answered) else 1)


def _files(inputs: Sequence[str], out: Path | None) -> list[str]:
    """A folder stands for its files, less the answers that an earlier run left in a subfolder."""
    files, skipped = [], (out.resolve(),) if out else ()
    for path in inputs:
        with file_errors(path):
            folder = Path(path)
            inside = files_under(folder, () if folder.resolve() in skipped else skipped) if folder.is_dir() else ()
            files += list(map(str, inside)) or [path]  # an empty folder stays, to be reported like any bad input
    return files


def _in_order(setup: Setup, predictor: Predictor, paths: Sequence[str]) -> Iterator[tuple[str, Future[Show]]]:
    """A few inputs are under way at a time, so that the server's cores stay busy."""
    with ThreadPoolExecutor(predictor.at_once) as pool:
        pending: deque[tuple[str, Future[Show]]] = deque()
        for path in paths:
            pending.append((path, pool.submit(predictor.answer, path, setup.out.claim(path) if setup.out else "")))
            if len(pending) == predictor.at_once:
                yield pending.popleft()
        yield from pending


def _show(setup: Setup, path: str, answer: Future[Show]) -> bool:
    try:
        return answer.result()()
    except InputError as error:
        if setup.as_json:
            say_json({"input": path, "model": setup.model.name, "version": setup.model.version, "error": str(error)})
        else:
            warn(f"error: {error}" if path in str(error) else f"error: {path}: {error}")
        return False
