"""Tidying up after trainers that died: adopting their jobs, and removing uploads that no job needs."""

import threading
from datetime import UTC, datetime, timedelta

import structlog

from kernelgate_server.store.job_files import JobFiles
from kernelgate_server.trainer.queue import JobQueue

_LOOKS_A_LAPSE = 5
_LOOKS_A_SWEEP = 10
_UNCLAIMED_UPLOAD = timedelta(hours=1)

log = structlog.get_logger()


class Janitor:
    def __init__(self, queue: JobQueue, files: JobFiles, lapse_seconds: float) -> None:
        self._queue, self._files, self._lapse_seconds = queue, files, lapse_seconds
        self._silences: dict[tuple[str, tuple[str, int]], int] = {}

    def work(self, stop: threading.Event) -> None:
        looks = 0
        while not stop.wait(self._lapse_seconds / _LOOKS_A_LAPSE):
            try:
                self._adopt()
                if (looks := looks + 1) % _LOOKS_A_SWEEP == 1:
                    self._sweep()
            except Exception as error:
                log.warning("tidying failed", cause=type(error).__name__)

    def _adopt(self) -> None:
        # Silence is counted in our own looks, so neither clocks that differ nor an outage of the database can fake it.
        self._silences = {beat: self._silences.get(beat, -1) + 1 for beat in self._queue.heartbeats().items()}
        for (trainer, (job, _)), looks in self._silences.items():
            if looks >= _LOOKS_A_LAPSE:
                log.warning("adopting the job of a silent trainer", job=job)
                self._queue.adopt_from(trainer)

    def _sweep(self) -> None:
        uploads = self._files.uploads()
        ended = {job.id: job.HasField("finished") for job in self._queue.find(list(uploads))}
        for job, written in uploads.items():
            if ended.get(job, datetime.now(UTC) - written > _UNCLAIMED_UPLOAD):
                self._files.remove_upload(job)
