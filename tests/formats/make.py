"""Write the samples of a new format version, from synthetic data: `python -m tests.formats.make`.

The samples of a released version are never written again. They stand for what users have stored.
"""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.ledgers import ledger
from kernelgate_core import modelfile, training
from kernelgate_core.run import Options, Run
from kernelgate_server.demo import flames, streets
from kernelgate_server.demo.noise import clouds
from tests.formats.answers import answer

rng = np.random.default_rng(0)


def png(image):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def folders(**makers):
    return {f"{label}/{i}.png": png(make(i)) for label, make in makers.items() for i in range(6)}


def table(frame):
    frame.write_parquet(file := io.BytesIO())
    return {"table.parquet": file.getvalue()}


def cases():
    empty, records = streets.street(rng, (240, 135)), ledger(150).drop("fraud")
    car, bus = (lambda _, kind=kind: streets.crop_of(rng, kind, empty) for kind in ("car", "bus"))
    scene = empty.copy()
    streets.park(scene, streets.vehicle(rng, "car", 110), 60, 120)
    fires = folders(
        fire=lambda _: flames.fire_photo(rng), no_fire=lambda i: flames.fireless_photo(rng, flames.DISTRACTORS[i % 3])
    )
    grains = (128 + 40 * np.hstack([clouds(rng, (64, 64), grain) for grain in (2, 12)])).clip(0, 255).astype(np.uint8)
    labels = ((rng.random(grains.shape) < 0.005) * np.repeat([1, 2], 64)).astype(np.uint8)
    rows = ledger(4, seed=1).write_csv().encode()
    yield (
        "camera-detect",
        ["default"],
        folders(car=car, background=lambda _: streets.street(rng, (240, 135))),
        "png",
        png(scene),
    )
    yield "camera-classify", ["default", "classic"], folders(car=car, bus=bus), "png", png(car(0))
    yield "fire", ["default", "classic"], fires, "png", png(flames.fire_photo(rng).resize((160, 120)))
    yield (
        "texture",
        ["default", "classic"],
        {"images/a.png": png(grains), "labels/a.png": png(labels)},
        "png",
        png(grains[:, 16:]),
    )
    yield "toll", ["default", "classic"], table(records), "csv", rows
    yield "table", ["default"], table(records.select("cargo", "weight", "fee", "axles")), "csv", rows


def main():
    folder = Path(__file__).parent / f"v{modelfile.FORMAT_VERSION}"
    folder.mkdir()
    answers = {}
    for task, recipes, data, suffix, content in cases():
        (sample := folder / f"{task}.{suffix}").write_bytes(content)
        for recipe in recipes:
            file, _ = training.train(task, data, Run(Options(recipe=recipe)))
            (folder / (name := f"{task}.{recipe}.safetensors")).write_bytes(file)
            answers[name] = {
                "input": sample.name,
                "answer": np.round(answer(task, modelfile.load(file)[1], sample), 5).tolist(),
            }
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main()
