"""Comparing masks with labels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Ints
from kernelgate_core.errors import InputError, naming
from kernelgate_core.imaging.page import Pixels
from kernelgate_core.imaging.preview import preview
from kernelgate_core.measures import MISTAKES_SHOWN, confusion_report
from kernelgate_core.report import Mistake, Report
from kernelgate_core.texture.fitting.labels import UNLABELLED, Labels
from kernelgate_core.texture.frame import Frame
from kernelgate_core.texture.model import TextureModel

_EXACT_COUNT = 1 << 24  # OpenCV returns its counts in single precision
_WRONG_COLOUR = (255, 48, 48)
_THUMBNAIL_SIDE = 340


@dataclass(frozen=True)
class Labelled:
    path: str
    page: int
    pixels: Pixels
    truth: Labels
    frame: Frame | None = None  # if the pixels are a piece of the page


def count_pixels(truth: Labels, said: Bytes, classes: int) -> Ints:
    """The confusion matrix of the labelled pixels. Unlike `np.bincount`, OpenCV does not widen them to 64 bits."""
    step, counts = max(_EXACT_COUNT // truth.shape[1], 1), np.zeros((classes, classes), np.int64)
    for top in range(0, len(truth), step):
        strips = [truth[top : top + step].view(np.uint8), said[top : top + step]]
        counts += cv2.calcHist(strips, [0, 1], None, [classes] * 2, [0, classes] * 2).astype(np.int64)
    return counts


def measure(model: TextureModel, images: Iterable[Labelled], workers: int, what: str) -> Report:
    """Figures over all labelled pixels of the images, which are `what`, and the images with the most wrong."""
    classes = model.classes
    total, mistakes = np.zeros((len(classes), len(classes)), np.int64), []
    for image in images:
        pixels, truth = image.pixels, image.truth
        source = f"{image.path}, page {image.page}" if image.page else image.path
        if (truth == UNLABELLED).all():
            continue
        with naming(source):
            said = model.segment(pixels, workers, image.frame).classes
        counts = count_pixels(truth, said, len(classes))
        total += counts
        if (wrong := counts - np.diag(counts.diagonal())).any():
            actual, called = divmod(int(wrong.argmax()), len(classes))
            share = float(wrong.sum() / counts.sum())
            detail = f"{share:.1%} of the labelled pixels are wrong"
            thumbnail = _thumbnail(model, pixels, truth, said)
            mistakes.append(Mistake(source, classes[actual], classes[called], share, thumbnail, detail))
    if not total.any():
        raise InputError("The label files hold only 0, which means unlabelled.")
    report = confusion_report(f"Measured on {total.sum():,} labelled pixels {what}.", classes, total)
    dice = float(np.mean([figures.f_measure for figures in report.classes if figures.examples]))
    worst = sorted(mistakes, key=lambda mistake: -mistake.score)[:MISTAKES_SHOWN]
    return replace(report, figures={"mean_dice": dice, **report.figures}, mistakes=tuple(worst))


def _thumbnail(model: TextureModel, pixels: Pixels, truth: Labels, said: Bytes) -> bytes:
    step = max(1, max(truth.shape) // (2 * _THUMBNAIL_SIDE))
    grey = (model.window.planes(pixels[::step, ::step])[0].clip(0, 1) * 255).astype(np.uint8)
    picture, truth, said = np.dstack([grey] * 3), truth[::step, ::step], said[::step, ::step]
    picture[(truth != UNLABELLED) & (truth != said)] = _WRONG_COLOUR
    return preview(picture, _THUMBNAIL_SIDE)
