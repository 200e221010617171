"""The child process that does one job's work. Nothing else can stop a fit, or survive its crash."""

import multiprocessing
import os
import signal
import tempfile
import threading
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection

from kernelgate.v1 import jobs_pb2
from kernelgate_core.report import Report
from kernelgate_core.run import Options, Progress, Run
from kernelgate_core.tasks import TASKS
from kernelgate_server.runtime.call import Call, current_call
from kernelgate_server.runtime.errors import public_error
from kernelgate_server.runtime.process import prepare_process
from kernelgate_server.runtime.settings import Settings
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.job_files import JobFiles
from kernelgate_server.store.names import parse
from kernelgate_server.store.versions import Versions
from kernelgate_server.trainer.archive import Archive

_NICENESS = 5  # so that answers come first on a machine that also serves
_PROGRESS_SECONDS = 0.1


@dataclass(frozen=True)
class Order:
    job: str
    signature: str  # marks the model file, so that the job publishes once
    spec: jobs_pb2.JobSpec
    workers: int


@dataclass(frozen=True)
class Done:
    report: Report
    model_file: bytes = b""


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

    def news(self, seconds: float) -> Progress | Done | None:
        """Raises the job's error, or `EOFError` or `OSError` if the process has died."""
        news: Progress | Done | Exception | None = self._pipe.recv() if self._pipe.poll(seconds) else None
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
        pipe.send(_fulfil(order, Bucket(settings.store_location), _Reporter(pipe)))
    except Exception as error:
        pipe.send(public_error(error))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _fulfil(order: Order, bucket: Bucket, report: "_Reporter") -> Done:
    from kernelgate_core import training  # scikit-learn stays out of the trainer's own process

    with tempfile.TemporaryFile() as file:
        JobFiles(bucket).get_upload(order.job, file)
        data, run = Archive(file), Run(options_of(order.spec.options), order.workers, report)
        if order.spec.kind == jobs_pb2.JOB_KIND_EVALUATE:
            name, version = parse(order.spec.model)
            return Done(training.evaluate(Versions(bucket).read(name, version or 0), data, run))
        model_file, figures = training.train(order.spec.task, data, run, order.signature)
        return Done(figures, model_file)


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
