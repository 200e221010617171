"""Using a model once on a made-up input: it compiles the kernels, and shows that the model's parts fit together."""

from typing import Any

import numpy as np

from kernelgate_core.arrays import Bytes
from kernelgate_core.errors import InputError


def trial_image() -> Bytes:
    """Noise with an orange square, so that every workload finds something."""
    rgb = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    rgb[80:176, 80:176] = (255, 140, 20)
    return rgb


def rehearse_classifier(model: Any) -> None:
    model.classifier.score(np.zeros((1, model.classifier.features), np.float32))


def rehearse_regions(model: Any) -> None:
    regions = model.describe(trial_image())
    model.conclude(regions, model.classifier.score(regions.descriptors))
    if regions.descriptors.shape[1] != model.classifier.features:
        raise ValueError("the descriptors do not fit the classifier")


def rehearse_texture(model: Any) -> None:
    model.segment(trial_image()[:64, :64].astype(np.uint16 if model.window.deep else np.uint8))


def rehearse_toll(model: Any) -> None:
    encoded = model.encode(dict.fromkeys(model.columns, ("1",)))
    model.conclude(encoded, model.score(encoded.rows))


def rehearse_table(model: Any) -> None:
    model.classifier.score(model.encode(dict.fromkeys(model.columns, ("1",))).rows)


def check_usable(task: str, model: Any) -> None:
    rehearse = {"texture": rehearse_texture, "toll": rehearse_toll, "table": rehearse_table}.get(task, rehearse_regions)
    try:
        rehearse(model)
    except Exception as error:  # an untrusted file can fail in any way
        raise InputError("The model file is not valid: the model fails on a trial input.") from error
