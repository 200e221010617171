"""A recording, which loses no frame, and a camera, which never falls behind."""

import threading
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import av
from av.container import InputContainer

from kernelgate.errors import InputError
from kernelgate.video.decoding import Decoder, Frame, Outage, is_url, open_video, redacted

_RECONNECT_SECONDS = 1
_SILENCE_SECONDS = 6
_CLOCK_SLACK_SECONDS = 5  # a camera's stamps are followed while they stay this close to our own clock


class Recording:
    live = False

    def __init__(self, source: str, container: InputContainer) -> None:
        self._source, self._container = source, container

    def frames(self) -> Generator[Frame | Outage]:
        """The next frame is decoded while the caller works on this one."""
        decoder, count = Decoder(self._container), 0
        frames = (Frame(decoder.rgb(picture), seconds) for picture, seconds in decoder.pictures())
        with self._container, ThreadPoolExecutor(1) as ahead:
            try:
                upcoming = ahead.submit(next, frames, None)
                while frame := upcoming.result():
                    upcoming, count = ahead.submit(next, frames, None), count + 1
                    yield frame
            except av.FFmpegError as error:
                raise InputError(
                    f"'{redacted(self._source)}' cannot be read past frame {count:,}: {error.strerror}."
                ) from None
        if decoder.damaged or not count:
            raise InputError(f"'{redacted(self._source)}' is damaged or cut short; {count:,} frames could be read.")


class LiveCamera:
    """A thread reads the camera and keeps only the newest picture. Any end of its stream is an outage."""

    live = True

    def __init__(self, source: str, container: InputContainer) -> None:
        self._source, self._container = source, container
        self._changed, self._stop = threading.Condition(), threading.Event()
        self._newest: tuple[Decoder, av.VideoFrame, float] | None = None
        self._outage: Outage | None = None
        self._dropped, self._last, self._started = 0, 0.0, time.monotonic()

    def frames(self) -> Generator[Frame | Outage]:
        threading.Thread(target=self._read, daemon=True).start()
        try:
            while True:
                with self._changed:
                    if not self._changed.wait_for(lambda: self._newest or self._outage, _SILENCE_SECONDS):
                        self._outage = Outage(self._now(), "The camera sends no pictures.")  # its sound may go on
                    outage, newest, dropped = self._outage, self._newest, self._dropped
                    self._outage, self._newest, self._dropped = None, None, 0 if newest else dropped
                if outage:
                    yield outage
                if newest:
                    decoder, picture, seconds = newest
                    yield Frame(decoder.rgb(picture), seconds, dropped)
        finally:
            self._stop.set()

    def _read(self) -> None:
        container: InputContainer | None = self._container
        while not self._stop.is_set():
            if container:
                with suppress(Exception), container:  # whatever its kind, and its text may quote the password
                    self._follow(Decoder(container))
                with self._changed:
                    self._dropped += self._newest is not None
                    self._newest, self._outage = None, Outage(self._now(), "The camera's stream stopped.")
                    self._changed.notify()
            container = None
            if not self._stop.wait(_RECONNECT_SECONDS):
                with suppress(InputError):
                    container = open_video(self._source)

    def _follow(self, decoder: Decoder) -> None:
        offset = None
        for picture, stamp in decoder.pictures():
            if self._stop.is_set():
                break
            if offset is None or abs(offset + stamp - self._now()) > _CLOCK_SLACK_SECONDS:
                offset = self._now() - stamp
            self._last = max(offset + stamp, self._last + 1e-3)
            with self._changed:
                self._dropped += self._newest is not None
                self._newest = decoder, picture, self._last
                self._changed.notify()

    def _now(self) -> float:
        return time.monotonic() - self._started


def open_source(source: str) -> Recording | LiveCamera:
    container = open_video(source)
    live = is_url(source) and (source.lower().startswith("rtsp") or not container.duration)
    return (LiveCamera if live else Recording)(source, container)
