"""Frames from anything that FFmpeg opens."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray

from kernelgate.errors import InputError

_NETWORK_SECONDS = 5
_USUAL_RATE = 25
_END_SLACK_SECONDS = 2


@dataclass(frozen=True)
class Frame:
    rgb: NDArray[np.uint8]
    seconds: float  # from the start
    dropped: int = 0  # frames that were skipped since the last one


@dataclass(frozen=True)
class Outage:
    """Nothing is being seen, from now until the next frame."""

    seconds: float
    reason: str


def is_url(source: str) -> bool:
    return "://" in source


def redacted(source: str) -> str:
    """The source as it may be shown. Cameras take passwords before the host, in the query and even in the path."""
    if not is_url(source):
        return source
    scheme, _, rest = source.partition("://")
    authority, *others = re.split(r"[/?#]", rest)
    unclear = any("@" in part for part in others)  # either side of that "@" could be part of a password
    return f"{scheme}://{'...' if unclear else authority.rpartition('@')[2]}"


def open_video(source: str) -> InputContainer:
    """The error names the cause, but FFmpeg's own exception, which quotes the URL, goes no further."""
    try:
        if is_url(source):
            container = av.open(source, options={"rtsp_transport": "tcp"}, timeout=_NETWORK_SECONDS)
        else:
            container = av.open(f"file:{source}")  # or a name such as 08:00.mp4 is taken for a protocol
    except av.InvalidDataError:
        raise InputError(f"'{redacted(source)}' is not a video, or is damaged.") from None
    except av.FFmpegError as error:
        raise InputError(f"Cannot open '{redacted(source)}': {(error.strerror or 'no answer').lower()}.") from None
    if not container.streams.video:
        container.close()
        raise InputError(f"'{redacted(source)}' has no video.")
    return container


class Decoder:
    def __init__(self, container: InputContainer) -> None:
        self._container, self._converter = container, VideoReformatter()
        self.damaged = 0  # packets that are incomplete or could not be decoded, and a missing end

    def pictures(self) -> Iterator[tuple[av.VideoFrame, float]]:
        """Each picture with its time from the first. Time always rises, though a container's stamps may not."""
        stream = self._container.streams.video[0]
        step, origin, seconds = 1 / float(stream.guessed_rate or _USUAL_RATE), None, None
        for packet in self._packets(stream):
            try:
                pictures = packet.decode()
            except av.InvalidDataError:
                self.damaged += 1
                continue
            for picture in pictures:
                following = 0.0 if seconds is None else seconds + step
                stamp = following if picture.time is None else picture.time
                if origin is None or seconds is None or stamp - origin < seconds - 1:  # the clock was set back
                    origin = stamp - following
                seconds = stamp - origin if seconds is None or stamp - origin > seconds else seconds + step / 100
                yield picture, seconds

    def _packets(self, stream: VideoStream) -> Iterator[Any]:
        reached = 0.0  # by any stream, since the sound may outlast the pictures
        for packet in self._container.demux():
            if packet.pts is not None and packet.time_base:
                reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream is stream:
                self.damaged += packet.is_corrupt
                yield packet
        if "matroska" in self._container.format.name:  # it drops an incomplete packet in silence
            self.damaged += reached < (self._container.duration or 0) / av.time_base - _END_SLACK_SECONDS

    def rgb(self, picture: av.VideoFrame) -> NDArray[np.uint8]:
        """Upright, as a player shows it."""
        pixels = self._converter.reformat(picture, format="rgb24").to_ndarray()
        if turns := round(picture.rotation / 90):  # copied once, by whole pixels: a turned view is slow at every use
            pixels = np.rot90(pixels.view("V3"), turns).copy().view(np.uint8)
        return pixels.astype(np.uint8, copy=False)
