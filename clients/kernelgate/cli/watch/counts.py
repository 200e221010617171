"""Crossings summed by interval, line, direction and class, with how much of each interval was seen."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

from kernelgate.camera import Crossing, Line
from kernelgate.cli.folder import CsvFile
from kernelgate.cli.watch.session import Session

COLUMNS = ("start", "end", "line", "direction", "class", "count", "seen_share")

_LONGEST_GAP_SECONDS = 2  # a vehicle can pass unseen in a longer gap between frames


class IntervalCounts:
    """An interval is written as it ends. One of which nothing was seen has empty counts, never zeros."""

    def __init__(self, table: CsvFile, session: Session, lines: Sequence[Line], interval: float) -> None:
        self._table, self._session, self._lines, self._interval = table, session, lines, interval
        known = [figures.label for figures in session.model.validation.classes] if session.model else [""]
        self._classes = {label for label in known if label != "background"}
        start = session.start  # with a clock, intervals begin at round times
        self._begin = (
            -((start - start.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds() % interval)
            if start
            else 0.0
        )
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._seen, self._step = 0.0, 0.0
        self._last: float | None = None

    def add(self, seconds: float, crossings: Sequence[Crossing], *, seen: bool) -> None:
        last = seconds if self._last is None else self._last
        seen = seen and self._last is not None and seconds - last <= _LONGEST_GAP_SECONDS
        self._step = seconds - last if seen else 0
        while seconds >= (end := self._begin + self._interval):
            self._seen += seen * (end - last)
            self._write()
            self._begin = last = end
        self._seen += seen * (seconds - last)
        self._counts.update((crossing.line, crossing.direction, crossing.label) for crossing in crossings)
        self._last = seconds

    def close(self) -> None:
        if self._last is not None:
            self._seen += self._step  # the last frame lasts as long as the one before
            self._write()

    def _write(self) -> None:
        self._classes |= {label for _, _, label in self._counts}
        span = self._session.when(self._begin), self._session.when(self._begin + self._interval)
        share = round(min(self._seen / self._interval, 1), 4)
        for line in self._lines:
            for direction, label in product(line.directions, sorted(self._classes)):
                count = self._counts[line.name, direction, label]
                self._table.add(*span, line.name, direction, label, count if count or share else "", share)
        self._counts.clear()
        self._seen = 0
