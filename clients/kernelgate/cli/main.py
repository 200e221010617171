"""The commands, and the one place where an error becomes a sentence and an exit status."""

import os
import sys
from importlib.metadata import entry_points

import typer

from kernelgate.cli import jobs, models
from kernelgate.cli.predict import predict
from kernelgate.cli.terminal import warn
from kernelgate.cli.train import evaluate, train
from kernelgate.cli.watch.command import watch
from kernelgate.errors import KernelgateError


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own lines would only repeat ours, less clearly
    app = typer.Typer(
        help="Train, tune and serve support-vector models.\n\nExample: kernelgate train fire warehouse photos/",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for command in (train, predict, watch, evaluate):
        app.command()(command)
    app.add_typer(models.commands, name="models")
    app.add_typer(jobs.commands, name="jobs")
    for plugin in entry_points(group="kernelgate.commands"):
        app.add_typer(plugin.load())
    try:
        app()
    except KernelgateError as error:
        warn(f"error: {error}")
        sys.exit(1)
    except UnicodeEncodeError as error:
        warn(f"error: '{error.object}' is not UTF-8; check the terminal's encoding.")
        sys.exit(1)
