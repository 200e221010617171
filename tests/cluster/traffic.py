"""Training a model for each task on the demo's data, and asking it what has a known answer."""

import numpy as np

from kernelgate_server.demo import flames
from kernelgate_server.demo.datasets import TEXTURES, USUAL_TEST_RECORDS


def train_all(client, data):
    """Each model is named for its task."""
    for job in [client.train(task, task, path) for task, path in data.items()]:
        job.wait(timeout=900)


def ask(client, task, folder):
    """The answer to an unseen input of `write_datasets(folder)`, checked against the truth."""
    unseen = folder / "unseen" / task
    match task:
        case "camera-detect":
            answer = client.camera.detect(task, unseen / "000.png")
            assert {found.label for found in answer.detections} == {"car"}
        case "camera-classify":
            answer = client.camera.classify(task, unseen / "bus.png")
            assert answer.label == "bus"
        case "fire":
            answer = client.fire.detect(task, unseen / "fire0.png")
            assert answer.verdict == "fire"
        case "texture":
            answer = client.texture.segment(task, unseen / "000.png")
            assert {area.label for area in answer.areas if area.pixels > answer.mask.size / 5} == set(TEXTURES)
        case "toll":
            answer = client.toll.screen(task, unseen / "records.csv")
            assert "inspect" in answer.verdicts[USUAL_TEST_RECORDS:]
        case "table":
            answer = client.table.classify(task, unseen / "wines.csv")
            truth = [line.rpartition(",")[2] for line in (unseen / "wines.csv").read_text().splitlines()[1:]]
            assert sum(map(str.__eq__, answer.labels, truth)) >= 0.9 * len(truth)
    return answer


def blaze(count):
    """The frames of a synthetic fire, as images, for ten a second."""
    rng = np.random.default_rng(2)
    scene = flames.landscape(rng)
    return [flames.with_flame(rng, scene, (0.5, 0.85), 0.45) for _ in range(count)]
