"""The commands that join `kernelgate` through an entry point. They import the server only when they run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from kernelgate.errors import KernelgateError

commands = typer.Typer()


@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []})
def serve(context: typer.Context) -> None:
    """Run all six services on this machine, or one of them."""
    with _server_extra():
        from kernelgate_server.launch import launch
        from kernelgate_server.runtime.settings import read_settings
    launch(read_settings(context.args))


@commands.command()
def demo(out: Annotated[Path, typer.Option(help="The folder for the page.")] = Path("kernelgate-demo")) -> None:
    """Start the services, train all four workloads, and write a page of their answers.

    Example: kernelgate demo --out demo
    """
    with _server_extra():
        from kernelgate_server.demo.tour import run_demo
    run_demo(out)


@contextmanager
def _server_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise KernelgateError(
            f'This needs the server extra ({error.name} is missing); in a checkout, run pip install ".[server]".'
        ) from error
