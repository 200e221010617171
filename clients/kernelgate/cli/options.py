"""The options that several commands have."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kernelgate.errors import InputError


def file_ending_in(*endings: str) -> Callable[[Path | None], Path | None]:
    """A check that an output replaces only a file of its own kind, never the data that a slip of the hand names."""

    def checked(path: Path | None) -> Path | None:
        if path and os.path.lexists(path) and not (path.is_file() and path.suffix.lower() in endings):
            raise InputError(f"'{path}' exists and is not a {endings[0]} file; name another.")
        return path

    return checked


ModelReference = Annotated[str, Argument(metavar="NAME[@VERSION]", help="The model; its live version by default.")]
Gateway = Annotated[
    str | None,
    Option(
        metavar="HOST:PORT",
        help="The gateway, or grpcs://HOST:PORT for TLS. By default KERNELGATE_GATEWAY, else 127.0.0.1:8500. "
        "KERNELGATE_TOKEN holds the token, and KERNELGATE_CA the certificates to trust.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one line of JSON for each answer, and nothing else.")]
ReportPath = Annotated[
    Path | None,
    Option(
        "--report", metavar="FILE", callback=file_ending_in(".html", ".htm"), help="Write the report as one HTML page."
    ),
]
Decimal = Annotated[str, Option(metavar=".|,", help="A table's decimal mark, if the file leaves it open.")]
DateOrder = Annotated[str, Option(metavar="dmy|mdy", help="A table's date order, if the file leaves it open.")]


def pairs(values: Sequence[str] | None, flag: str, form: str) -> dict[str, str]:
    """The values of a repeated `--flag KEY=VALUE`."""
    parsed = {}
    for text in values or ():
        key, equals, value = text.partition("=")
        if not (key and equals and value):
            raise InputError(f"{flag} takes {form}, not '{text}'.")
        if key in parsed:
            raise InputError(f"{flag} names '{key}' twice.")
        parsed[key] = value
    return parsed


def only_for(task: str, tasks: Sequence[str], **options: object) -> None:
    """Refuse the options, of those that were given, that a model of this task would ignore."""
    for name, value in options.items():
        if value is not None and task not in tasks:
            raise InputError(f"--{name.replace('_', '-')} is for {' and '.join(tasks)} models, not for a {task} one.")
