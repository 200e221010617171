"""What each interface adds to the core function, on a usual input and on one ten times its size.

The peer here is the core alone, in this process, so every ratio is a share of its speed that an interface keeps.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import rich
from PIL import Image
from rich.table import Table

from benchmarks.harness import Comparison, race, show
from kernelgate import Client
from kernelgate.tables.sheet import read
from kernelgate_core import modelfile
from kernelgate_core.camera.video.observer import CameraObserver
from kernelgate_core.fire.observer import FireObserver
from kernelgate_core.imaging.decode import decode, decode_rgb
from kernelgate_server.demo.datasets import write_datasets
from kernelgate_server.local import ServiceProcess, running, six_processes

_USUAL_ROWS = 10_000
_USUAL_SIZES = {"camera-detect": (1280, 720), "camera-classify": (128, 64), "fire": (1280, 720), "texture": (512, 512)}
_COLUMNS = ("core", "SDK", "SDK, six processes", "SDK, while training", "command")


@dataclass(frozen=True)
class Setting:
    folder: Path
    one: Client
    six: Client
    address: str  # of the one machine
    models: dict[str, Any]


def compare() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        setting = _set_up(Path(scratch), stack)
        times = {case: race(ways, rounds=3) for case, ways in (*_calls(setting), *_streams(setting, stack))}
        slow = np.random.default_rng(0)  # labels that are noise keep a search busy
        noise = pl.DataFrame(slow.normal(size=(9000, 8))).with_columns(label=slow.choice(list("abcd"), 9000))
        job = setting.one.train("table", "busy", noise, kernel="compare", optimizer="random")
        for case, ways in (*_calls(setting), *_streams(setting, stack)):
            times[case]["SDK, while training"] = race({"SDK": ways["SDK"]}, rounds=3)["SDK"]
        if job.cancel().state != "cancelled":
            raise RuntimeError("the job ended before the timing did")
        table = Table("milliseconds", *_COLUMNS)
        for case, taken in times.items():
            table.add_row(case, *(f"{1e3 * taken[way]:,.1f}" if way in taken else "" for way in _COLUMNS))
        rich.print(table)
        helping = race({"help": partial(_command, setting, "--help")})["help"]
    yield Comparison("kernelgate --help", "one second", helping, 1, 1)
    yield Comparison("kernelgate predict, one 720p image", "one second", times["fire, 1280 × 720"]["command"], 1, 1)


def _set_up(folder: Path, stack: ExitStack) -> Setting:
    one, six = ServiceProcess(folder), six_processes(folder)
    del six["trainer"]  # jobs stay with the one machine
    stack.enter_context(running(one, *six.values()))
    client, models = stack.enter_context(Client(one.address)), {}
    for task, data in write_datasets(folder).items():
        client.train(task, task, data).wait()
        client.models.export(task, folder / "model")
        models[task] = modelfile.load((folder / "model").read_bytes())[1]
    return Setting(folder, client, stack.enter_context(Client(six["gateway"].address)), one.address, models)


def _calls(setting: Setting) -> Iterator[tuple[str, dict[str, Callable[[], object]]]]:
    for task, model in setting.models.items():
        for scale in (1, 10):
            size, path = _input(setting.folder, task, scale)
            ways: dict[str, Callable[[], object]] = {
                "core": partial(_core, task, model, path),
                "SDK": partial(_asker(setting.one, task), task, path),
                "SDK, six processes": partial(_asker(setting.six, task), task, path),
                "command": partial(_command, setting, "predict", task, path, "--json"),
            }
            yield f"{task}, {size}", ways


def _streams(setting: Setting, stack: ExitStack) -> Iterator[tuple[str, dict[str, Callable[[], object]]]]:
    """One frame of a picture that drifts, at ten frames a second, which has every frame analysed."""
    for task, observer in (("camera-classify", CameraObserver), ("fire", FireObserver)):
        for scale in (1, 10):
            size, path = _input(setting.folder, "fire" if task == "fire" else "camera-detect", scale)
            frames = [np.roll(decode_rgb(path.read_bytes()), shift, axis=1) for shift in range(2)]
            senders: dict[str, Callable[[Any, float], object]] = {"core": observer(setting.models[task], []).observe}
            for way, client in (("SDK", setting.one), ("SDK, six processes", setting.six)):
                stream: Any = (client.fire if task == "fire" else client.camera).watch(task)
                senders[way] = stack.enter_context(stream).send
            yield (
                f"{task} stream, {size}",
                {way: partial(_next_frame, send, frames, count()) for way, send in senders.items()},
            )


def _next_frame(send: Callable[[Any, float], object], frames: list[Any], numbers: Iterator[int]) -> None:
    number = next(numbers)
    send(frames[number % len(frames)], number / 10)


def _input(folder: Path, task: str, scale: int) -> tuple[str, Path]:
    sample = min((folder / "unseen" / task).iterdir())
    if task not in _USUAL_SIZES:
        path, rows = folder / f"{task}{scale}.csv", _USUAL_ROWS * scale
        pl.read_csv(sample).sample(rows, with_replacement=True, seed=0).write_csv(path)
        return f"{rows:,} rows", path
    width, height = (round(side * scale**0.5) for side in _USUAL_SIZES[task])
    Image.open(sample).resize((width, height)).save(path := folder / f"{task}{scale}.jpg", quality=90)
    return f"{width} × {height}", path


def _asker(client: Client, task: str) -> Callable[[str, Path], object]:
    askers: dict[str, Callable[[str, Path], object]] = {
        "camera-detect": client.camera.detect,
        "camera-classify": client.camera.classify,
        "fire": client.fire.detect,
        "texture": client.texture.segment,
        "toll": client.toll.screen,
        "table": client.table.classify,
    }
    return askers[task]


def _core(task: str, model: Any, path: Path) -> None:
    """From the file to the answer, as the SDK's call is."""
    if task == "texture":
        model.segment(decode(path.read_bytes()))
    elif task in _USUAL_SIZES:
        regions = model.describe(decode_rgb(path.read_bytes()))
        model.conclude(regions, model.classifier.score(regions.descriptors))
    else:
        for encoded in map(model.encode, read(path).chunks()):
            _ = (
                model.conclude(encoded, model.score(encoded.rows))
                if task == "toll"
                else model.classifier.score(encoded.rows)
            )


def _command(setting: Setting, *words: object) -> None:
    gateway = [] if words == ("--help",) else ["--gateway", setting.address]
    subprocess.run(
        [sys.executable, "-m", "kernelgate", *map(str, words), *gateway], check=True, stdout=subprocess.DEVNULL
    )


if __name__ == "__main__":
    show(compare())
