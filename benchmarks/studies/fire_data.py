"""What the fire studies share: the labelled photos, and a model trained on them."""

from pathlib import Path

from benchmarks.harness import DATA
from benchmarks.studies.folders import files
from kernelgate_core.arrays import Bytes
from kernelgate_core.dataset import Dataset
from kernelgate_core.fire import fitting
from kernelgate_core.fire.model import FireModel
from kernelgate_core.imaging.decode import decode_rgb
from kernelgate_core.run import Options, Run, Trained

FIRE = DATA / "fire"


def photos(part: str) -> Dataset:
    return files(FIRE / part)


def trained(options: Options | None = None) -> Trained[FireModel]:
    return fitting.train(photos("train"), Run(options or Options()))


def masked_frames() -> dict[Path, Bytes]:
    """Frames of burning buildings, vehicles and brush, by the path of their mask."""
    paths = sorted((FIRE / "flame-masks" / "images").iterdir())
    return {FIRE / "flame-masks" / "masks" / f"{path.stem}.png": decode_rgb(path.read_bytes()) for path in paths}
