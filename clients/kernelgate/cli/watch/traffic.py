"""Watching traffic."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from PIL import Image

from kernelgate.camera import Line, TrafficFrame
from kernelgate.cli.folder import OutputFolder
from kernelgate.cli.terminal import as_fields
from kernelgate.cli.watch.counts import COLUMNS, IntervalCounts
from kernelgate.cli.watch.crops import CropCollector
from kernelgate.cli.watch.session import Event, Session
from kernelgate.drawing.traffic import draw_grid, draw_traffic
from kernelgate.errors import InputError
from kernelgate.video.decoding import Frame
from kernelgate.video.writer import VideoWriter


class TrafficWatcher:
    def __init__(
        self, session: Session, lines: Sequence[Line], interval: float, masks: Path | None, crops: Path | None
    ) -> None:
        keep, model = session.stack.enter_context, session.model.reference if session.model else None
        self._session, self._lines, self.unseen = session, lines, dict[str, str]()
        self._stream = keep(session.client.camera.watch(model, lines=lines, ignore=session.zones, masks=bool(masks)))
        self._totals: Counter[tuple[str, str]] = Counter()
        self._by_class: Counter[tuple[str, str, str]] = Counter()
        self._masks = OutputFolder(masks) if masks else None
        if masks and (masks / "000000.png").exists():
            raise InputError(f"'{masks}' has numbered images already; give --masks an empty folder.")
        self._crops = keep(closing(CropCollector(crops, session.source))) if crops else None
        self._interval = interval
        self._video: VideoWriter | None = None
        self._counts: IntervalCounts | None = None

    def see(self, number: int, frame: Frame) -> tuple[dict[str, Any], list[Event]]:
        answer = self._stream.send(frame.rgb, frame.seconds, dropped=frame.dropped)
        if number == 0:
            self._begin(Image.fromarray(frame.rgb))
        self._totals.update((crossing.line, crossing.direction) for crossing in answer.crossings)
        self._by_class.update((crossing.line, crossing.direction, crossing.label) for crossing in answer.crossings)
        self._write(number, frame, answer)
        events = [
            Event("crossing", f"{c.label or 'object'} #{c.track} crossed {c.line}, going {c.direction}", as_fields(c))
            for c in answer.crossings
        ]
        if answer.reset:
            events.append(Event("reset", "the view changed, so the background is being learned anew", {}))
        return as_fields(answer, "moving"), events

    def summary(self) -> list[str]:
        sentences = []
        for line in self._lines:
            for direction in line.directions:
                classes = [
                    f"{n} {key[2]}"
                    for key, n in sorted(self._by_class.items())
                    if key[:2] == (line.name, direction) and key[2]
                ]
                detail = f" ({', '.join(classes)})" if classes else ""
                sentences.append(f"{line.name}, going {direction}: {self._totals[line.name, direction]}{detail}")
        if out := self._session.out:
            sentences.append(f"Wrote {out.path / self._session.stem}.*")
        return sentences

    def _begin(self, first: Image.Image) -> None:
        session, keep = self._session, self._session.stack.enter_context
        if out := session.out:
            out.save(draw_grid(first, self._lines, session.zones), f"{session.stem}.grid.png")
            self._video = keep(closing(VideoWriter(out.create(f"{session.stem}.annotated.mp4"))))
            if self._lines:
                table = keep(out.csv(f"{session.stem}.counts", COLUMNS))
                self._counts = keep(closing(IntervalCounts(table, session, self._lines, self._interval)))

    def _write(self, number: int, frame: Frame, answer: TrafficFrame) -> None:
        session = self._session
        if self._masks and answer.moving is not None:
            mask = Image.fromarray(answer.moving * 255).resize(frame.rgb.shape[1::-1], Image.Resampling.NEAREST)
            self._masks.save(mask, f"{number:06}.png")
        if self._crops:
            self._crops.add(number, frame, answer.objects)
        if self._counts:
            self._counts.add(frame.seconds, answer.crossings, seen=not answer.reset)
        if self._video:
            picture = draw_traffic(Image.fromarray(frame.rgb), answer, self._lines, session.zones, self._totals)
            self._video.add(picture, frame.seconds)
