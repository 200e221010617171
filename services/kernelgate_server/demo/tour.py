"""Start the services, train each workload, ask it about inputs that it has not seen, and write the page."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import PackageLoader
from PIL import Image

from kernelgate import Client
from kernelgate.cli.summary import headline
from kernelgate.cli.terminal import say
from kernelgate.drawing.answers import draw_answer
from kernelgate.drawing.masks import overlay
from kernelgate.drawing.pages import render
from kernelgate.images import PREVIEW_PIXELS, file_errors
from kernelgate_server.demo.datasets import TEXTURES, USUAL_TEST_RECORDS, write_datasets
from kernelgate_server.local import ServiceProcess, running

_TASKS = ("camera-detect", "camera-classify", "fire", "texture", "toll")


def run_demo(out: Path) -> None:
    with file_errors(out, "write to"):
        out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="kernelgate-demo-") as scratch:
        folder = Path(scratch)
        server = ServiceProcess(folder)
        say("Starting the services and making the data.")
        data = write_datasets(folder)
        with running(server), Client(server.address) as client:
            jobs = {}
            for task in _TASKS:
                started = time.monotonic()
                names = TEXTURES if task == "texture" else None
                job = jobs[task] = client.train(task, task, data[task], class_names=names).wait()
                say(f"Trained {task} in {time.monotonic() - started:.0f} s: {headline(job.report)}")
            answers = _answers(client, folder / "unseen")
    page = out / "index.html"
    with file_errors(page, "write"):
        page.write_text(render("demo.html", PackageLoader(__package__), jobs=jobs, **answers), encoding="utf-8")
    say(f"Open {page.resolve()}")


def _answers(client: Client, unseen: Path) -> dict[str, Any]:
    def pictures(task: str, ask: Callable[..., Any], draw: Callable[..., Image.Image]) -> list[Image.Image]:
        answers = (ask(task, path, preview_pixels=PREVIEW_PIXELS) for path in sorted((unseen / task).iterdir()))
        return [draw(answer, answer.preview) for answer in answers]

    return {
        "cars": pictures("camera-detect", client.camera.detect, draw_answer),
        "crops": pictures("camera-classify", client.camera.classify, draw_answer),
        "fires": pictures("fire", client.fire.detect, draw_answer),
        "masks": pictures("texture", client.texture.segment, overlay),
        "records": list(client.toll.screen("toll", unseen / "toll" / "records.csv")),
        "usual": USUAL_TEST_RECORDS,
    }
