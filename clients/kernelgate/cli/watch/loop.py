"""Feeding a source to a stream, and telling what comes back."""

import signal
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, Protocol

from kernelgate.cli.terminal import counted, say, say_json, to_json, warn
from kernelgate.cli.watch.session import Event, Session
from kernelgate.cli.watch.webhook import Webhook
from kernelgate.errors import BusyError, DeadlineError, UnavailableError
from kernelgate.video.decoding import Frame, Outage
from kernelgate.video.sources import LiveCamera, Recording


class Watcher(Protocol):
    unseen: dict[str, str]  # what an outage's line says in place of an answer

    def see(self, number: int, frame: Frame) -> tuple[dict[str, Any], list[Event]]:
        """The fields of the frame's line, and its events."""

    def summary(self) -> list[str]: ...


@dataclass(frozen=True)
class Announcer:
    session: Session
    as_json: bool
    events_only: bool
    webhook: Webhook | None

    def frame(self, seconds: float, fields: dict[str, Any]) -> None:
        if self.as_json and not self.events_only:
            say_json(self._stamped(seconds, fields))

    def event(self, seconds: float, event: Event, *, in_frame: bool) -> None:
        """An event that is `in_frame` is in that frame's line already."""
        line = self._stamped(seconds, {"event": event.kind, "source": self.session.source} | event.fields)
        if not self.as_json:
            say(f"{self.session.when(seconds)}  {event.sentence}")
        elif self.events_only or not in_frame:
            say_json(line)
        if self.webhook:
            self.webhook.post(to_json(line))

    def totals(self, sentences: list[str]) -> None:
        (warn if self.as_json or self.events_only else say)("\n".join(sentences))

    def _stamped(self, seconds: float, fields: dict[str, Any]) -> dict[str, Any]:
        model = self.session.model
        clock = {"time": self.session.when(seconds)} if self.session.start else {}
        named = {"model": model.name if model else "", "version": model.version if model else 0}
        return fields | named | {"seconds": round(seconds, 3)} | clock


def watch_source(source: Recording | LiveCamera, watcher: Watcher, announce: Announcer) -> None:
    """Until a recording ends, or Ctrl-C or SIGTERM comes; the outputs are complete either way."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    number, dropped, blind = 0, 0, False
    usual_ends = [KeyboardInterrupt] if source.live else []
    try:
        with closing(source.frames()) as frames, suppress(*usual_ends):
            for item in frames:
                seen = _see(watcher, number, item, source.live) if isinstance(item, Frame) else item
                if isinstance(seen, Outage):
                    if not blind:
                        outage = Event("outage", f"outage: {seen.reason}", {"reason": seen.reason} | watcher.unseen)
                        announce.event(seen.seconds, outage, in_frame=False)
                elif isinstance(item, Frame):
                    if blind:
                        announce.event(item.seconds, Event("resumed", "the outage is over", {}), in_frame=False)
                    announce.frame(item.seconds, {"frame": number, "dropped": item.dropped} | seen[0])
                    for event in seen[1]:
                        announce.event(
                            item.seconds, event._replace(fields={"frame": number} | event.fields), in_frame=True
                        )
                    number, dropped = number + 1, dropped + item.dropped
                blind = isinstance(seen, Outage)
    finally:
        if number:  # what a recording showed before its damage still counts
            kept_up = f", and dropped {dropped:,} to keep up." if dropped else "."
            announce.totals([f"Watched {counted(number, 'frame')}{kept_up}", *watcher.summary()])


def _see(watcher: Watcher, number: int, frame: Frame, live: bool) -> tuple[dict[str, Any], list[Event]] | Outage:
    """A camera is still there when the gateway comes back, so for a live source its absence is one more outage."""
    try:
        return watcher.see(number, frame)
    except (UnavailableError, DeadlineError, BusyError) as error:
        if not live or not number:
            raise
        return Outage(frame.seconds, str(error))
