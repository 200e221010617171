"""The child process that does one job's work. Nothing else can stop a fit, or survive its crash."""

import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from kernelgate.errors import UnavailableError
from kernelgate.v1 import jobs_pb2
from kernelgate_core import training
from kernelgate_core.report import Report
from kernelgate_core.run import Options, Progress, Run
from kernelgate_core.tasks import TASKS
from kernelgate_server.runtime.call import Call, current_call
from kernelgate_server.runtime.errors import public_error
from kernelgate_server.runtime.process import prepare_process
from kernelgate_server.runtime.reports import report_message
from kernelgate_server.runtime.settings import Settings
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.job_files import JobFiles
from kernelgate_server.store.names import parse
from kernelgate_server.store.versions import Versions
from kernelgate_server.trainer.archive import Archive

Result = TypeVar("Result")
Outcome = dict[str, Any]

PUBLISHING = Progress("publishing")  # having said this, the child waits to be allowed

_NICENESS = 5  # so that answers come first on a machine that also serves
_PROGRESS_SECONDS = 0.1
_STORE_RETRY_SECONDS = 2


@dataclass(frozen=True)
class Order:
    job: str
    signature: str  # marks the model file, so that the job publishes once
    spec: jobs_pb2.JobSpec
    workers: int


class Fitter:
    """It starts before there is a job for it, since importing the recipes takes seconds."""

    def __init__(self, settings: Settings) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit gRPC's threads and locks
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs, settings), daemon=True)
        self._process.start()
        theirs.close()

    def give(self, order: Order) -> None:
        self._pipe.send(order)

    def allow_publishing(self) -> None:
        self._pipe.send(None)

    def news(self, seconds: float) -> Progress | Outcome | None:
        """Raises the job's error, or `EOFError` or `OSError` if the process has died."""
        news: Progress | Outcome | Exception | None = self._pipe.recv() if self._pipe.poll(seconds) else None
        if isinstance(news, Exception):
            raise news
        return news

    def stop(self) -> str:
        """Says how the process ended."""
        self._process.kill()
        self._process.join()
        code = self._process.exitcode or 0
        return signal.Signals(-code).name if code < 0 else f"exit status {code}"


def _work(pipe: Connection, settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    prepare_process("trainer", settings.log_level)
    os.nice(_NICENESS)
    for task in TASKS.values():
        _ = task.fitting
    order: Order = pipe.recv()
    current_call.set(Call(request_id=order.job))
    try:
        tell = _Reporter(pipe)
        bucket = _with_store(lambda: Bucket(settings.store_location), tell)
        model_file, report = _with_store(lambda: _fit(order, bucket, tell), tell)
        tell(PUBLISHING)
        pipe.recv()
        pipe.send(_with_store(lambda: _publish(order, bucket, model_file, report), tell))
    except Exception as error:
        pipe.send(public_error(error))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _with_store(step: Callable[[], Result], tell: "_Reporter") -> Result:
    """A store that is away, or full, delays the job, and loses none of its work."""
    while True:
        try:
            return step()
        except UnavailableError:
            tell(Progress("waiting for the store, which is full or cannot be reached"))
            time.sleep(_STORE_RETRY_SECONDS)


def _fit(order: Order, bucket: Bucket, tell: "_Reporter") -> tuple[bytes, Report]:
    """The model's file, which an evaluation does not make, and the report."""
    with tempfile.TemporaryFile() as file:
        JobFiles(bucket).get_upload(order.job, file)
        data, run = Archive(file), Run(options_of(order.spec.options), order.workers, tell)
        if order.spec.kind == jobs_pb2.JOB_KIND_EVALUATE:
            name, version = parse(order.spec.model)
            return b"", training.evaluate(Versions(bucket).read(name, version or 0), data, run)
        return training.train(order.spec.task, data, run, order.signature)


def _publish(order: Order, bucket: Bucket, model_file: bytes, report: Report) -> Outcome:
    JobFiles(bucket).put_report(order.job, report_message(report))
    if not model_file:
        return {}
    version, live = Versions(bucket).publish(
        order.spec.model, model_file, promote=order.spec.promote, job=order.signature
    )
    return {"version": version, "live": live}


def options_of(message: jobs_pb2.TrainingOptions) -> Options:
    given = {field.name: value for field, value in message.ListFields()}
    given |= {
        "column_kinds": dict(sorted(message.column_kinds.items())),
        "allowed": {column: allowed.values[:] for column, allowed in sorted(message.allowed.items())},
        "shape_features": tuple(message.shape_features),
        "class_names": dict(sorted(message.class_names.items())),
    }
    return Options(**given)


class _Reporter:
    """Sends progress from any thread, a few times a second."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._lock, self._stage, self._sent = pipe, threading.Lock(), "", 0.0

    def __call__(self, progress: Progress) -> None:
        with self._lock:
            if progress.stage != self._stage or time.monotonic() - self._sent > _PROGRESS_SECONDS:
                self._pipe.send(progress)
                self._stage, self._sent = progress.stage, time.monotonic()
