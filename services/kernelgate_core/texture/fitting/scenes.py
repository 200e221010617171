"""The labelled parts of a data set's images, in bounded memory."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.run import Progress, Run
from kernelgate_core.svm.fitting.folds import sample_rows
from kernelgate_core.texture.fitting.labels import (
    UNLABELLED,
    Labels,
    Legend,
    Pair,
    pair_files,
    read_legend,
    values_in,
)
from kernelgate_core.texture.frame import Frame
from kernelgate_core.texture.tiles import Tile, tiles
from kernelgate_core.texture.window import Window, fit_window

MAX_TRAINING_PIXELS = 20_000_000
_SIDE, _MARGIN = 1536, 192  # pixels: the largest scene, and the context that it keeps around its labels
_FULL_SHARE = 0.5  # of a page; with more of it labelled, the labels are a mask and not strokes
_BLOCKS = 4  # on each side of a mask


@dataclass(frozen=True)
class Scene:
    """A page, or a piece of a large one."""

    path: str
    page: int
    pixels: Pixels
    frame: Frame
    labels: Labels
    full: bool  # whether the labels are a mask
    pieces: NDArray[np.int32]  # (height, width): the number, within the page, of each pixel's stroke or block


@dataclass(frozen=True)
class Scenes:
    all: list[Scene]
    legend: Legend
    window: Window
    notes: list[str]


@dataclass(frozen=True)
class _Place:
    pair: Pair
    page: int
    tile: Tile
    values: set[int]


def read_scenes(data: Dataset, run: Run) -> Scenes:
    """Look through the label files first, and then keep only the pixels that training will use."""
    pairs, notes = pair_files(data)
    places: list[_Place] = []
    for done, pair in enumerate(pairs, 1):
        for page, values in enumerate(pair.label_pages(data)):
            places += [
                _Place(pair, page, tile, values_in(values[tile.core], pair.labels))
                for tile in tiles(len(values), values.shape[1], _SIDE, _MARGIN)
            ]
        run.progress(Progress("reading", done, len(pairs)))
    legend, meaning = read_legend(set().union(*(place.values for place in places)), run.options.class_names)
    labelled = [place for place in places if place.values.intersection(legend.values)]
    if empty := sorted({pair.labels for pair in pairs} - {place.pair.labels for place in labelled}):
        notes.append(f"Label files that hold only 0 were not used: {len(empty):,}, such as {empty[0]}.")
    chosen = _within_budget(labelled, legend, run.options.seed)
    if len(chosen) < len(labelled):
        notes.append(f"Training used {len(chosen):,} of {len(labelled):,} labelled images or pieces of large ones.")

    by_pair: dict[Pair, list[_Place]] = {}
    for place in chosen:
        by_pair.setdefault(place.pair, []).append(place)
    scenes = [scene for pair, own in by_pair.items() for scene in _cut(data, pair, own, legend)]
    window = fit_window([scene.pixels for scene in scenes])
    if odd := [scene.path for scene in scenes if not window.takes(scene.pixels)]:
        raise InputError(f"Only one of {scenes[0].path} and {odd[0]} has 8 bits a sample; save them at one depth.")
    return Scenes(scenes, legend, window, [meaning, *notes])


def _within_budget(places: list[_Place], legend: Legend, seed: int) -> list[_Place]:
    """A sample of the places, in which those with rare classes go first."""
    counts = Counter(value for place in places for value in place.values)
    rarest = [min(place.values.intersection(legend.values), key=counts.__getitem__) for place in places]
    area = np.mean([np.prod([span.stop - span.start for span in place.tile.outer]) for place in places])
    kept = set(sample_rows(np.array(rarest), int(MAX_TRAINING_PIXELS / area), seed).tolist())
    for value in legend.values:
        if not any(value in places[index].values for index in kept):
            kept.add(next(index for index, place in enumerate(places) if value in place.values))
    return [places[index] for index in sorted(kept)]


def _cut(data: Dataset, pair: Pair, places: list[_Place], legend: Legend) -> Iterator[Scene]:
    for page, (pixels, values) in enumerate(pair.pages(data)):
        if not (own := [place.tile for place in places if place.page == page]):
            continue
        labels, frame = legend.labels(values), Frame.of(pixels)
        full = bool(np.mean(labels != UNLABELLED) > _FULL_SHARE)
        pieces = _blocks(*labels.shape) if full else _strokes(labels)
        for tile in own:
            inside = np.full_like(labels[tile.outer], UNLABELLED)
            inside[tile.inner] = labels[tile.core]
            yield Scene(
                pair.image,
                page,
                pixels[tile.outer].copy(),
                frame.at(tile.outer),
                inside,
                full,
                pieces[tile.outer].copy(),
            )


def _strokes(labels: Labels) -> NDArray[np.int32]:
    """Labelled pixels that touch, or nearly do, are one stroke."""
    near = cv2.dilate((labels != UNLABELLED).view(np.uint8), np.ones((3, 3), np.uint8))
    return np.asarray(cv2.connectedComponents(near)[1], np.int32)


def _blocks(height: int, width: int) -> NDArray[np.int32]:
    rows, columns = (np.arange(side, dtype=np.int32) * _BLOCKS // side for side in (height, width))
    return np.add.outer(rows * _BLOCKS, columns)
