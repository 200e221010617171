"""What every kind of watching is given."""

from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from kernelgate.cli.folder import OutputFolder
from kernelgate.client import Client
from kernelgate.images import Zone
from kernelgate.models import Model


class Event(NamedTuple):
    kind: str
    sentence: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Session:
    client: Client
    model: Model | None
    source: str  # with no password
    zones: list[Zone]
    start: datetime | None  # the clock at second 0, if it is known
    out: OutputFolder | None
    stem: str  # of the files in `out`
    stack: ExitStack  # closes streams and files, however the watching ends

    def when(self, seconds: float) -> str:
        """The clock time if it is known, else the time from the start."""
        if self.start:
            return (self.start + timedelta(seconds=seconds)).isoformat(" ", "seconds")
        return f"{int(seconds // 3600):02}:{int(seconds % 3600 // 60):02}:{int(seconds % 60):02}"
