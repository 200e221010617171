"""Each service's memory and CPU under a usual and a heavy load, from which the manifests' resources are set. Linux."""

import io
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from benchmarks.harness import DATA
from benchmarks.studies.clips import frames
from kernelgate import Client
from kernelgate_core.arrays import Bytes
from kernelgate_server.local import ServiceProcess, running, six_processes

_TRAINING = {
    "camera-detect": "cars/train",
    "camera-classify": "road-users/train",
    "fire": "fire/train",
    "texture": "scans/membrane-em/train",
    "toll": "toll/ledger/train.csv",
    "table": "uci/vehicle.csv",
}
_SECONDS = 20

Caller = Callable[[], object]


def family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):  # it has just ended
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from family(int(child))


def usage(pid: int) -> tuple[float, float]:
    """The peak resident MiB since the last look, and the CPU seconds, of a process and its children."""
    mib = seconds = 0.0
    for member in family(pid):
        with suppress(OSError):
            folder = Path(f"/proc/{member}")
            mib += sum(map(int, re.findall(r"VmHWM:\s+(\d+)", (folder / "status").read_text()))) / 1024
            (folder / "clear_refs").write_text("5")  # resets that peak; see proc(5)
            ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:15]  # with children that have ended
            seconds += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return mib, seconds


def measure(processes: Mapping[str, ServiceProcess], callers: list[Caller]) -> list[tuple[float, float]]:
    """Each service's peak MiB and CPU seconds while the callers run together."""
    pids = [process.process.pid for process in processes.values()]
    before, peak = np.array([usage(pid) for pid in pids]), np.zeros((len(pids), 2))
    with ThreadPoolExecutor(len(callers)) as pool:
        calls = pending = {pool.submit(caller) for caller in callers}
        while pending:
            pending = wait(pending, timeout=0.25).not_done
            peak = np.maximum(peak, [usage(pid) for pid in pids])
    for call in calls:
        call.result()
    return list(zip(peak[:, 0], peak[:, 1] - before[:, 1], strict=True))


def paced(rate: float, call: Callable[[int], object]) -> None:
    started = time.monotonic()
    for number in range(int(rate * _SECONDS)):
        time.sleep(max(0, started + number / rate - time.monotonic()))
        call(number)


def jpeg(rgb: Bytes | Image.Image, size: tuple[int, int]) -> bytes:
    file = io.BytesIO()
    (rgb if isinstance(rgb, Image.Image) else Image.fromarray(rgb)).convert("RGB").resize(size).save(file, "JPEG")
    return file.getvalue()


def loads(client: Client) -> dict[str, list[Caller]]:
    road = [rgb for rgb, _ in islice(frames(min(DATA.glob("traffic/**/*.mp4"))), 50)]
    hd, full_hd = [jpeg(rgb, (1280, 720)) for rgb in road], [jpeg(rgb, (1920, 1080)) for rgb in road[:10]]
    photo = (DATA / "odd-files/no_fire_36mpx.jpg").read_bytes()
    scan = Image.open(min(DATA.glob("scans/membrane-em/test/images/*")))
    ledger = pl.read_csv(DATA / "toll/ledger/test.csv", infer_schema=False)
    shapes = pl.read_csv(DATA / "uci/vehicle.csv").drop("class")
    record, row = ledger.row(0, named=True), shapes.row(0, named=True)

    def watch(task: str, video: list[bytes], rate: float) -> None:
        with (client.fire if task == "fire" else client.camera).watch(task) as stream:
            paced(rate, lambda number: stream.send(video[number % len(video)], number / 10))

    usual: list[Caller] = [
        *(partial(watch, task, hd, 10) for task in ("camera-classify", "fire")),
        partial(paced, 1, lambda _: client.camera.detect("camera-detect", hd[0])),
        partial(paced, 1, lambda _: client.fire.detect("fire", hd[0])),
        partial(paced, 0.2, lambda _: client.texture.segment("texture", jpeg(scan, (512, 512)))),
        partial(paced, 20, lambda _: client.toll.screen("toll", record)),
        partial(paced, 20, lambda _: client.table.classify("table", row)),
    ]
    heavy: list[Caller] = [
        *(partial(watch, task, full_hd, 0.5) for task in ("camera-classify", "fire") * 16),
        *[partial(client.camera.detect, "camera-detect", photo)] * 2,
        *[partial(client.fire.detect, "fire", photo)] * 2,
        *[partial(client.texture.segment, "texture", jpeg(scan, (2048, 2048)))] * 2,
        *[partial(client.toll.screen, "toll", ledger.sample(50_000, with_replacement=True, seed=0))] * 4,
        *[partial(client.table.classify, "table", shapes.sample(50_000, with_replacement=True, seed=0))] * 4,
    ]
    return {f"usual, {_SECONDS} s": usual, "heavy": heavy}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        processes = six_processes(Path(folder), ["--workers=2"])
        for service, process in processes.items():  # each compiles its own kernels, as a new pod does
            process.env["NUMBA_CACHE_DIR"] = f"{folder}/{service}"
        print(f"{'peak MiB, CPU seconds':24}", *(f"{service:>12}" for service in processes))

        def note(load: str, callers: list[Caller]) -> None:
            cells = (f"{mib:6.0f},{seconds:5.1f}" for mib, seconds in measure(processes, callers))
            print(f"{load:24}", *cells, flush=True)

        with running(*processes.values()), Client(processes["gateway"].address, timeout=600) as client:
            for task, path in _TRAINING.items():
                note(f"train {task}", [client.train(task, task, DATA / path).wait])
            trials = loads(client)
            measure(processes, next(iter(trials.values())))  # loads the models
            note(f"idle, {_SECONDS} s", [partial(time.sleep, _SECONDS)])
            for load, callers in trials.items():
                note(load, callers)


if __name__ == "__main__":
    main()
