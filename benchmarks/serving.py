"""Kernelgate beside KServe and MLServer: the same fitted SVC, the same requests and the same client."""

import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from statistics import median

import numpy as np
import rich
import uvloop
from rich.table import Table

from benchmarks.harness import Comparison, show
from benchmarks.load import Measured, Target, first_answer, measure, processes
from benchmarks.model_servers import Server, Svm, fit_svms, kserve, mlserver
from kernelgate import Client
from kernelgate.cli.terminal import counted
from kernelgate.v1.classifier_pb2 import ScoreRequest
from kernelgate.v1.table_pb2 import ClassifyRowsRequest, ClassifyRowsResponse
from kernelgate.wire import to_array
from kernelgate_server.gateway.inference.inference_pb2 import ModelInferRequest, ModelInferResponse
from kernelgate_server.local import ServiceProcess, running, six_processes

_INFER = "/inference.GRPCInferenceService/ModelInfer"
_PEERS = ("KServe", "MLServer")
_ROUNDS, _SECONDS = 3, 1.5

# The model, the rows a request, the callers, and the goal for each way of running Kernelgate.
_CASES = (
    ("small", 1, 16, {"one machine": 2, "one machine, streaming": 5, "separate services": 1.5}),
    ("large", 1, 16, {"one machine": 5, "separate services": 4}),
    ("small", 256, 2, {"one machine": 6}),
    ("large", 256, 2, {"one machine": 30}),
)


def compare() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        svms = {svm.name: svm for svm in fit_svms(folder)}
        details = Table("case", "server", "requests/s", "p50 ms", "p99 ms", "server CPU ms")
        with ExitStack() as stack:
            servers = _start_all(stack, folder, list(svms.values()))
            for name, rows, callers, goals in _CASES:
                svm = svms[name]
                case = f"{len(svm.svc.support_):,} × {svm.rows.shape[1]:,}, {counted(rows, 'row')}, {callers} callers"
                ways = (*goals, *_PEERS, "KServe with our predictor")
                results = _race({way: _target(way, servers, svm, rows) for way in ways}, svm, rows, callers)
                for way, r in results.items():
                    times = (f"{1e3 * seconds:.3g}" for seconds in (r.p50_seconds, r.p99_seconds, r.cpu_seconds))
                    details.add_row(case, way, f"{r.per_second:,.1f}", *times)
                best = max(_PEERS, key=lambda peer: results[peer].per_second)
                for way, goal in goals.items():
                    yield Comparison(
                        f"{way}: {case}", best, 1 / results[way].per_second, 1 / results[best].per_second, goal
                    )
        rich.print(details)
        yield from _cold_starts(folder, svms["small"])


def _start_all(stack: ExitStack, folder: Path, svms: list[Svm]) -> dict[str, Server]:
    one, six = ServiceProcess(folder), six_processes(folder)
    stack.enter_context(running(one, *six.values()))
    with Client(one.address) as client:
        for svm in svms:
            client.models.import_sklearn(svm.name, svm.svc)
            client.models.export(svm.name, svm.file.with_suffix(".safetensors"))
    files = [svm.file for svm in svms]
    return {
        "one machine": Server(one.address, [one.process.pid]),
        "separate services": Server(six["gateway"].address, [service.process.pid for service in six.values()]),
        "KServe": stack.enter_context(kserve(files)),
        "MLServer": stack.enter_context(mlserver(files)),
        "KServe with our predictor": stack.enter_context(kserve([file.with_suffix(".safetensors") for file in files])),
    }


def _target(way: str, servers: Mapping[str, Server], svm: Svm, rows: int) -> Target:
    server = servers[way.removesuffix(", streaming")]
    if way.endswith("streaming"):
        request = ClassifyRowsRequest(model=svm.name, matrix=to_array(svm.rows[:rows])).SerializeToString()
        return Target(server, "/kernelgate.v1.TableService/StreamRows", request, streaming=True)
    infer = ModelInferRequest(model_name=svm.name, raw_input_contents=[svm.rows[:rows].tobytes()])
    infer.inputs.add(name="input", datatype="FP32", shape=(rows, svm.rows.shape[1]))
    return Target(server, _INFER, infer.SerializeToString())


def _race(targets: Mapping[str, Target], svm: Svm, rows: int, callers: int) -> dict[str, Measured]:
    """Each server's middle round. They take turns, and all must give scikit-learn's labels."""
    for target in targets.values():
        if not target.streaming:
            uvloop.run(first_answer(target))
    rounds = [{way: uvloop.run(measure(t, callers, _SECONDS)) for way, t in targets.items()} for _ in range(_ROUNDS)]
    expected = svm.svc.predict(svm.rows[:rows]).tolist()
    for way, result in rounds[0].items():
        if _labels(result.answer, targets[way].streaming) != expected:
            raise RuntimeError(f"{way} does not give scikit-learn's labels")
    return {way: sorted((r[way] for r in rounds), key=lambda m: m.per_second)[_ROUNDS // 2] for way in targets}


def _labels(answer: bytes, streaming: bool) -> list[int]:
    if streaming:
        return list(map(int, ClassifyRowsResponse.FromString(answer).labels))
    response = ModelInferResponse.FromString(answer)
    if not response.raw_output_contents:
        return list(response.outputs[0].contents.int64_contents)
    raw = response.raw_output_contents[0]
    if response.outputs[0].datatype == "BYTES":  # each label is one digit, after four bytes of length
        return list(map(int, raw[4::5].decode()))
    return list(np.frombuffer(raw, "<i8").tolist())


def _cold_starts(folder: Path, svm: Svm) -> Iterator[Comparison]:
    """From starting a process to its first answer, and the memory that it then holds, with the small model alone."""
    with running(admin := ServiceProcess(folder)), Client(admin.address) as client:
        client.models.delete("large", force=True)
    (folder / "alone").mkdir()
    files = [svm.file.rename(folder / "alone" / svm.file.name)]
    starters: dict[str, Callable[[], AbstractContextManager[Server]]] = {
        "ours": lambda: _classifier(folder),
        "KServe": lambda: kserve(files),
        "MLServer": lambda: mlserver(files),
    }
    score = ScoreRequest(model=f"{svm.name}@1", rows=to_array(svm.rows[:1])).SerializeToString()
    figures: dict[str, list[tuple[float, float]]] = {name: [] for name in starters}
    for _ in range(_ROUNDS):
        for name, start in starters.items():
            started = time.perf_counter()
            with start() as server:
                ours = Target(server, "/kernelgate.v1.ClassifierService/Score", score)
                uvloop.run(first_answer(ours if name == "ours" else _target(name, {name: server}, svm, 1)))
                seconds = time.perf_counter() - started
                figures[name].append((seconds, sum(p.memory_info().rss for p in processes(server.pids)) / 2**20))
    for which, (case, unit) in enumerate(
        (("a classifier's time to its first answer", "s"), ("its idle memory", "MiB"))
    ):
        middle = {name: median(run[which] for run in runs) for name, runs in figures.items()}
        best = min(_PEERS, key=middle.__getitem__)
        yield Comparison(case, best, middle["ours"], middle[best], 2, unit)


@contextmanager
def _classifier(folder: Path) -> Iterator[Server]:
    service = ServiceProcess(folder, "classifier")
    service.start()
    try:
        yield Server(service.address, [service.process.pid])
    finally:
        service.stop()


if __name__ == "__main__":
    show(compare())
