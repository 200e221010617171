"""`kernelgate models`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from kernelgate.cli.options import Gateway, Json, ModelReference, file_ending_in
from kernelgate.cli.summary import headline, say_report
from kernelgate.cli.terminal import local_time, say, say_json, say_table
from kernelgate.client import Client
from kernelgate.models import Model

commands = typer.Typer(
    help="List, promote, roll back and move models.\n\nExample: kernelgate models list", no_args_is_help=True
)

Name = Annotated[str, Argument(metavar="NAME", help="The model's name.")]


@commands.command("list")
def list_models(
    name: Annotated[str, Argument(metavar="[NAME]", help="A model whose versions to list.")] = "",
    as_json: Json = False,
    gateway: Gateway = None,
) -> None:
    """List the models, or one model's versions.

    Example: kernelgate models list warehouse
    """
    with Client(gateway) as client:
        models = client.models.list(name)
    if as_json:
        for model in models:
            say_json(model)
    elif models:
        _say_versions(models)
    else:
        say("There are no models yet; `kernelgate train` makes one.")


@commands.command()
def show(model: ModelReference, as_json: Json = False, gateway: Gateway = None) -> None:
    """Show a version's settings and figures, and the model's other versions.

    Example: kernelgate models show warehouse@2
    """
    with Client(gateway) as client:
        found = client.models.get(model)
        if as_json:
            say_json(found)
            return
        say(f"{found.reference}: {found.task}, {found.recipe} recipe, {'live' if found.live else 'not live'}\n")
        say_table(("setting", "value"), [*found.settings.items(), ("data hash", found.data_sha256[:16])])
        say()
        say_report(found.validation)
        say()
        _say_versions(client.models.list(found.name))


@commands.command()
def promote(
    model: Annotated[str, Argument(metavar="NAME[@VERSION]", help="The version; the newest by default.")],
    gateway: Gateway = None,
) -> None:
    """Make a version live.

    Example: kernelgate models promote warehouse@2
    """
    with Client(gateway) as client:
        say(f"{client.models.promote(model).reference} is live.")


@commands.command()
def rollback(name: Name, gateway: Gateway = None) -> None:
    """Go back to the version that was live before.

    Example: kernelgate models rollback warehouse
    """
    with Client(gateway) as client:
        say(f"{client.models.rollback(name).reference} is live again.")


@commands.command()
def delete(
    model: Annotated[str, Argument(metavar="NAME[@VERSION]", help="The version; all of them by default.")],
    force: Annotated[bool, Option("--force", help="Delete the live version too.")] = False,
    gateway: Gateway = None,
) -> None:
    """Delete a version, or a whole model, for good.

    Example: kernelgate models delete warehouse@1
    """
    with Client(gateway) as client:
        versions = client.models.delete(model, force=force)
        name = model.partition("@")[0]
        say(f"Deleted {', '.join(f'{name}@{version}' for version in versions)}.")
        for left in client.models.list() if force else ():
            if left.name == name:
                say(f"{left.reference} is live." if left.live else f"No version of '{name}' is live; promote one.")


@commands.command()
def export(
    model: ModelReference,
    file: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]", callback=file_ending_in(".safetensors"), help="NAME@VERSION.safetensors by default."
        ),
    ] = None,
    gateway: Gateway = None,
) -> None:
    """Save a version as one file.

    Example: kernelgate models export warehouse warehouse.safetensors
    """
    with Client(gateway) as client:
        reference = client.models.get(model).reference
        client.models.export(reference, file := file or Path(f"{reference}.safetensors"))
    say(f"Wrote {reference} to {file}")


@commands.command("import")
def import_file(
    name: Name,
    file: Annotated[Path, Argument(metavar="FILE", help="A file from `kernelgate models export`.")],
    promote: Annotated[bool, Option("--promote", help="Make it live, as a first version always is.")] = False,
    gateway: Gateway = None,
) -> None:
    """Add an exported file as a new version.

    Example: kernelgate models import warehouse warehouse.safetensors
    """
    with Client(gateway) as client:
        model = client.models.import_file(name, file, promote=promote)
    say(f"Imported {model.reference}. It is {'live' if model.live else 'not live yet'}.")


def _say_versions(models: Sequence[Model]) -> None:
    say_table(
        ("model", "version", "live", "task", "recipe", "trained", "validation"),
        (
            (
                m.name,
                m.version,
                "yes" if m.live else "",
                m.task or "damaged",
                m.recipe,
                local_time(m.created),
                headline(m.validation),
            )
            for m in models
        ),
    )
