"""What a model says about an input file, as plain numbers."""

import numpy as np
import polars as pl

from kernelgate_core.imaging.decode import decode, decode_rgb


def answer(task, model, path):
    if task == "texture":
        return np.bincount(model.segment(decode(path.read_bytes())).classes.ravel()).tolist()
    if task in ("toll", "table"):
        rows = model.encode(pl.read_csv(path, infer_schema=False).fill_null("").to_dict(as_series=False)).rows
        return (model.score(rows) if task == "toll" else model.classifier.score(rows).values.ravel()).tolist()
    regions = model.describe(decode_rgb(path.read_bytes()))
    concluded = model.conclude(regions, model.classifier.score(regions.descriptors))
    return [
        value for found in (concluded.regions if task == "fire" else concluded) for value in (*found.box, found.score)
    ]
