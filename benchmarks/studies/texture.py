"""The accuracy of both texture recipes: on mosaics from scattered pixels, and on scans from masks and from strokes."""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import rich
from rich.table import Table

from benchmarks.studies.texture_data import MOSAICS, SCANS, labelled, mask, read, trained
from kernelgate_core.dataset import Dataset
from kernelgate_core.imaging.decode import decode
from kernelgate_core.imaging.page import Pixels

_TARGET = 2
_STROKES, _STROKE_REACH = 40, 20  # for each class in all; pixels from a stroke's middle to its ends


def main() -> None:
    """Takes the seed as its argument."""
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    table = Table("data", "labels", "figure", "default", "classic")
    for *case, figures in _cases(seed):
        table.add_row(*case, *(f"{figure:.3f}" for figure in figures))
    rich.print(table)


def _cases(seed: int) -> Iterator[tuple[str, str, str, list[float]]]:
    recipes = ("default", "classic")
    for family in sorted(MOSAICS.iterdir()):
        means = [float(np.mean([_accuracy(one, recipe, seed) for one in family.iterdir()])) for recipe in recipes]
        yield family.name, "scattered pixels", "pixel accuracy", means
    for kind in sorted(SCANS.iterdir()):
        masks = labelled(kind / "train")
        for labels, data in (("masks", masks), ("synthetic strokes", _as_strokes(masks, seed))):
            yield kind.name, labels, "mean Dice", [_dice(data, kind / "test", recipe, seed) for recipe in recipes]


def _accuracy(folder: Path, recipe: str, seed: int) -> float:
    model = trained(labelled(folder), recipe, seed).model
    return float(np.mean(mask(model, read(folder / "images" / "mosaic.png")) == read(folder / "truth.png")))


def _dice(data: Dataset, test: Path, recipe: str, seed: int) -> float:
    model, scores = trained(data, recipe, seed).model, []
    for path in (test / "images").iterdir():
        said, truth = mask(model, read(path)) == _TARGET, read(test / "labels" / path.name) == _TARGET
        scores.append(2 * (said & truth).sum() / (said.sum() + truth.sum()))
    return float(np.mean(scores))


def _as_strokes(data: Dataset, seed: int) -> Dataset:
    rng, paths = np.random.default_rng(seed), [path for path in data if path.startswith("labels/")]
    each = -(-_STROKES // len(paths))
    painted = {path: cv2.imencode(".png", _strokes(decode(data[path]), each, rng))[1].tobytes() for path in paths}
    return {**data, **painted}


def _strokes(truth: Pixels, each: int, rng: np.random.Generator) -> Pixels:
    """Straight lines, three pixels wide, at random places and angles, cut off where their class ends."""
    labels = np.zeros_like(truth)
    for value in np.unique(truth):
        for middle in rng.choice(np.argwhere(truth == value), each)[:, ::-1]:
            angle, line = rng.uniform(0, np.pi), np.zeros_like(truth)
            reach = (_STROKE_REACH * np.array([np.cos(angle), np.sin(angle)])).astype(int)
            cv2.line(line, (middle - reach).tolist(), (middle + reach).tolist(), (1,), 2)
            labels[(line > 0) & (truth == value)] = value
    return labels


if __name__ == "__main__":
    main()
