"""H.264 in MP4, which browsers play."""

from fractions import Fraction
from pathlib import Path

import av
from av.video.stream import VideoStream
from PIL import Image

from kernelgate.images import file_errors

_TICK = Fraction(1, 1000)
_FRAGMENTED = {"movflags": "frag_keyframe+empty_moov+default_base_moof"}  # so it plays even if we are killed


class VideoWriter:
    def __init__(self, path: Path) -> None:
        self.path, self._last_tick = path, -1
        self._container = av.open(f"file:{path}", "w", options=_FRAGMENTED)
        self._stream: VideoStream | None = None

    def add(self, image: Image.Image, seconds: float) -> None:
        if self._stream is None:
            self._stream = self._container.add_stream(
                "libx264", options={"preset": "ultrafast", "crf": "26", "g": "50"}
            )
            self._stream.width, self._stream.height = (side + side % 2 for side in image.size)  # as 4:2:0 needs
            self._stream.pix_fmt, self._stream.codec_context.time_base = "yuv420p", _TICK
        frame = av.VideoFrame.from_image(image)  # type: ignore[no-untyped-call]
        self._last_tick = max(round(seconds / _TICK), self._last_tick + 1)
        frame.pts, frame.time_base = self._last_tick, _TICK
        with file_errors(self.path, "write"):
            self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with file_errors(self.path, "write"), self._container:
            if self._stream:
                self._container.mux(self._stream.encode())
