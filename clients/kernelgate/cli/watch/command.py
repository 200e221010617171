"""The command's options."""

import math
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kernelgate.camera import Line
from kernelgate.cli.folder import OutputFolder
from kernelgate.cli.options import Gateway, Json, only_for, pairs
from kernelgate.client import Client
from kernelgate.errors import InputError, StateError
from kernelgate.images import Zone

_CAMERA_TASKS = ("camera-classify", "camera-detect")
_LIVE_TIMEOUT_SECONDS = 15  # after this a gateway that does not answer is reported as an outage


def watch(
    words: Annotated[
        list[str],
        Argument(metavar="[NAME] SOURCE", help="A camera or fire model, if any, and a video file or an rtsp:// URL."),
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Gets the annotated video and counts, or each fire's evidence.")
    ] = None,
    line: Annotated[list[str] | None, Option(metavar="NAME=X1,Y1,X2,Y2", help="A segment at which to count.")] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="X1,Y1,X2,Y2[,...]", help="A rectangle, or a polygon, to ignore.")
    ] = None,
    interval: Annotated[
        float, Option(metavar="SECONDS", min=1, max=86_400, help="The length of a count's interval.")
    ] = 900,
    start_time: Annotated[
        str, Option(metavar="'YYYY-MM-DD HH:MM:SS'", help="When a recording began, which gives it clock times.")
    ] = "",
    masks: Annotated[Path | None, Option(metavar="DIR", help="Gets each frame's moving pixels as a PNG.")] = None,
    save_crops: Annotated[Path | None, Option(metavar="DIR", help="Gets a subfolder of crops for each track.")] = None,
    sensitivity: Annotated[float | None, Option(help="fire: from 0 to 1; 0.5 by default.")] = None,
    events: Annotated[
        bool, Option("--events", help="Print only fires or crossings, and when the view is lost.")
    ] = False,
    on_event: Annotated[str, Option(metavar="URL", help="Post each event there as JSON, with retries.")] = "",
    as_json: Json = False,
    gateway: Gateway = None,
) -> None:
    """Track and count traffic, or confirm fires, in a video.

    Example: kernelgate watch junction morning.mp4 --line north=0,300,640,300 --out counts/
    """
    from kernelgate.cli.watch.fire import FireWatcher
    from kernelgate.cli.watch.loop import Announcer, Watcher, watch_source
    from kernelgate.cli.watch.session import Session
    from kernelgate.cli.watch.traffic import TrafficWatcher
    from kernelgate.cli.watch.webhook import Webhook
    from kernelgate.video.decoding import is_url, redacted
    from kernelgate.video.sources import open_source

    if len(words) > 2:
        raise InputError("watch takes one model and one source.")
    lines = [
        Line(name, *_numbers(text, "--line", 4)) for name, text in pairs(line, "--line", "NAME=X1,Y1,X2,Y2").items()
    ]
    zones, start = [_zone(text) for text in ignore or ()], _start(start_time)
    with ExitStack() as stack:
        client = stack.enter_context(Client(gateway, timeout=_LIVE_TIMEOUT_SECONDS if is_url(words[-1]) else 60))
        if len(words) == 2 and is_url(words[0]):
            raise InputError("The model's name comes before the source.")
        model = client.models.get(words[0]) if len(words) == 2 else None
        task = model.task if model else "camera-classify"
        if model and task not in (*_CAMERA_TASKS, "fire"):
            raise StateError(f"'{model.name}' is a {task} model, and watch needs a camera or fire one.")
        only_for(task, ("fire",), sensitivity=sensitivity)
        only_for(task, _CAMERA_TASKS, line=line, save_crops=save_crops)
        only_for(task, ("camera-classify",), masks=masks)
        webhook = stack.enter_context(Webhook(on_event)) if on_event else None
        source = open_source(words[-1])
        if source.live and start:
            raise InputError("--start-time is for recordings; a live stream has the clock.")
        start = datetime.now().astimezone() if source.live else start
        folder = OutputFolder(out) if out else None
        name = "camera" if is_url(words[-1]) else words[-1]
        session = Session(
            client, model, redacted(words[-1]), zones, start, folder, folder.claim(name) if folder else "", stack
        )
        watcher: Watcher
        if task == "fire":
            watcher = FireWatcher(session, sensitivity)
        else:
            watcher = TrafficWatcher(session, lines, interval, masks, save_crops)
        watch_source(source, watcher, Announcer(session, as_json, events, webhook))


def _numbers(text: str, flag: str, count: int | None = None) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if (
        len(numbers) < 4
        or len(numbers) % 2
        or len(numbers) != (count or len(numbers))
        or not math.isfinite(sum(numbers))
    ):
        raise InputError(f"{flag} takes pixel coordinates, X1,Y1,X2,Y2, not '{text}'.")
    return numbers


def _zone(text: str) -> Zone:
    numbers = _numbers(text, "--ignore")
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _start(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if text else None
    except ValueError:
        raise InputError(f"--start-time takes a date and time such as '2026-03-02 07:30:00', not '{text}'.") from None
