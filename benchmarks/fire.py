"""A 720p frame through the fire model, against the time that decoding its JPEG takes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from benchmarks.harness import Comparison, race, show
from benchmarks.studies.clips import frames
from benchmarks.studies.fire_clips import alarms
from benchmarks.studies.fire_data import FIRE, masked_frames, trained
from kernelgate_core.arrays import Bytes
from kernelgate_core.fire.model import FireModel

_GOAL = 1 / 3  # at most three times the decoding
_PEER = "decoding its JPEG (OpenCV)"


def compare() -> Iterator[Comparison]:
    cv2.setNumThreads(1)
    model = trained().model
    yield _stills(model)
    yield _stream(model, "fire/building_day.mp4", "a burning house at 30 fps", step=1)
    yield _stream(model, "no_fire/road_day.mp4", "a road at 25 fps", step=1)
    # The worst case, for reference: every frame is checked, and has several flames.
    yield replace(_stream(model, "fire/building_day.mp4", "a burning house at 3 fps", step=10), goal=None)


def _stills(model: FireModel) -> Comparison:
    jpegs = [_jpeg(rgb) for rgb in islice(masked_frames().values(), 0, None, 3)]
    images = _decode(jpegs)
    times = race({"ours": lambda: [model.assess(rgb) for rgb in images], "decoding": lambda: _decode_each(jpegs)})
    return Comparison("fire: a 720p photo", _PEER, times["ours"] / len(jpegs), times["decoding"] / len(jpegs), _GOAL)


def _stream(model: FireModel, clip: str, name: str, step: int) -> Comparison:
    video = list(islice(frames(FIRE / "clips" / clip), 0, 90 * step, step))
    jpegs = [_jpeg(rgb) for rgb, _ in video]
    large = list(zip(_decode(jpegs), [seconds for _, seconds in video], strict=True))
    times = race({"ours": lambda: alarms(model, large), "decoding": lambda: _decode_each(jpegs)})
    ours, decoding = times["ours"] / len(jpegs), times["decoding"] / len(jpegs)
    return Comparison(f"fire: a 720p frame of {name}", _PEER, ours, decoding, _GOAL)


def _jpeg(rgb: Bytes) -> Bytes:
    """An enlarged frame is smooth, so it decodes faster than a camera's own would."""
    large = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), (1280, 720), interpolation=cv2.INTER_CUBIC)
    return cv2.imencode(".jpg", large, [cv2.IMWRITE_JPEG_QUALITY, 90])[1]


def _decode(jpegs: list[Bytes]) -> list[Bytes]:
    return [np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)) for jpeg in jpegs]


def _decode_each(jpegs: list[Bytes]) -> None:
    """Keeps no image, so that fresh memory is not part of the time."""
    for jpeg in jpegs:
        cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)


if __name__ == "__main__":
    show(compare())
