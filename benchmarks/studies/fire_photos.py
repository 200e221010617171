"""The default fire recipe on stills: test photos at three sizes, scenes unlike its training, and its regions."""

from collections.abc import Iterator
from itertools import cycle, islice

import cv2
import numpy as np
import rich
from PIL import Image
from rich.table import Table

from benchmarks.harness import DATA
from benchmarks.studies.clips import frames
from benchmarks.studies.fire_data import FIRE, masked_frames, photos, trained
from kernelgate_core.arrays import Bytes
from kernelgate_core.fire.model import FireModel
from kernelgate_core.imaging.decode import decode_rgb

Row = tuple[str, int, float]
"""A figure's name, how many things it was measured on, and its value."""

_FLAME = 2  # in a mask
_ON_FLAME = 0.1  # the least share of a box that is flame, for it to be right


def at_three_sizes(model: FireModel) -> Iterator[Row]:
    test = [(path.split("/")[0], decode_rgb(file)) for path, file in photos("test").items()]
    for name, ratio in (("", 1), (" at half size", 0.5), (" at four times the size", 4)):
        method = cv2.INTER_AREA if ratio <= 1 else cv2.INTER_CUBIC
        right: dict[str, list[bool]] = {"fire": [], "no_fire": []}
        for label, rgb in test:
            resized = np.asarray(cv2.resize(rgb, None, fx=ratio, fy=ratio, interpolation=method), np.uint8)
            right[label].append(model.assess(resized).verdict == label)
        if ratio == 1:
            yield from ((f"test photos: recall of {label}", len(r), float(np.mean(r))) for label, r in right.items())
        yield f"test photos{name}: mean recall", len(test), float(np.mean([np.mean(r) for r in right.values()]))


def regions_against_masks(model: FireModel) -> Iterator[Row]:
    found, covered, on_flame = [], [], []
    for path, rgb in masked_frames().items():
        flame, assessment = np.asarray(Image.open(path)) == _FLAME, model.assess(rgb)
        boxed = np.zeros_like(flame)
        for region in assessment.regions:
            x, y, width, height = map(round, region.box)
            boxed[y : y + height, x : x + width] = True
            on_flame.append(flame[y : y + height, x : x + width].mean() >= _ON_FLAME)
        found.append(assessment.verdict == "fire")
        covered.append(boxed[flame].mean())
    yield "masked frames called fire", len(found), float(np.mean(found))
    yield "flame pixels inside a box, mean over all frames", len(covered), float(np.mean(covered))
    yield "boxes of which a tenth or more is flame", len(on_flame), float(np.mean(on_flame))


def small_flames(model: FireModel) -> Iterator[Row]:
    """Synthetic: each masked frame is set into a 720p frame of a scene without fire, at a fifth of its width."""
    videos = sorted([*(FIRE / "clips" / "no_fire").iterdir(), *(DATA / "traffic").glob("*.mp4")])
    scenes = [_resized(rgb, 1280, 720) for video in videos for rgb, _ in islice(frames(video), 10, 100, 30)]
    found = []
    for rgb, scene in zip(masked_frames().values(), cycle(scenes)):
        frame = scene.copy()
        frame[400:544, 300:556] = _resized(rgb, 256, 144)
        found.append(model.assess(frame).verdict == "fire")
    yield "720p frames with a small fire set in, called fire", len(found), float(np.mean(found))
    quiet = [model.assess(scene).verdict == "no_fire" for scene in scenes]
    yield "the same frames without it, called no_fire", len(quiet), float(np.mean(quiet))


def _resized(rgb: Bytes, width: int, height: int) -> Bytes:
    method = cv2.INTER_AREA if width < rgb.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(rgb, (width, height), interpolation=method), np.uint8)


def main() -> None:
    result = trained()
    table = Table("figure", "count", "value", caption=f"Training's own report: {result.report.figures}")
    for study in (at_three_sizes, regions_against_masks, small_flames):
        for name, count, value in study(result.model):
            table.add_row(name, str(count), f"{value:.3f}")
    rich.print(table)


if __name__ == "__main__":
    main()
