"""One line an event on standard error: JSON, or text on a terminal."""

import logging
import os
import sys
from contextlib import suppress
from typing import TextIO, cast

import structlog
from structlog.typing import EventDict, Processor

from kernelgate_server.runtime.call import current_call


class _Stderr:
    """A log on a full disk loses its lines, and fails no call."""

    def write(self, line: str) -> None:
        with suppress(OSError):
            os.write(2, line.encode(errors="backslashreplace"))

    def flush(self) -> None:
        pass


def configure_logs(service: str, level: str) -> None:
    def identify(_logger: object, _method: str, event: EventDict) -> EventDict:
        event["service"] = service
        if request_id := current_call.get().request_id:
            event["request_id"] = request_id
        return event

    shared: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,  # never with local variables, which hold users' data
        identify,
    ]
    render: Processor = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*shared, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(cast("TextIO", _Stderr())),
        cache_logger_on_first_use=True,
    )
    libraries = logging.StreamHandler()
    libraries.setFormatter(structlog.stdlib.ProcessorFormatter(render, foreign_pre_chain=shared))
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it adds its own, in another format
