"""What `kernelgate predict` needs of each kind of model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from kernelgate.cli.folder import OutputFolder
from kernelgate.client import Client
from kernelgate.models import Model

Show = Callable[[], bool]
"""Prints one input's answer, when its turn comes, and says whether all of it was answered."""


@dataclass(frozen=True)
class Setup:
    client: Client
    model: Model
    out: OutputFolder | None
    as_json: bool


class Predictor(Protocol):
    at_once: int  # inputs under way

    def answer(self, path: str, stem: str) -> Show:
        """Ask about one input, and write its files, whose names start with `stem`. It runs on any thread."""
