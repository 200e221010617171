"""Watching for fire."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from PIL import Image

from kernelgate.cli.terminal import as_fields, counted
from kernelgate.cli.watch.session import Event, Session
from kernelgate.drawing.answers import VERDICT_COLOURS, draw_flames
from kernelgate.drawing.canvas import Canvas
from kernelgate.fire import FireEvent, FireFrame, FlameRegion
from kernelgate.video.decoding import Frame

_REMEMBERED_FRAMES, _REMEMBER_SECONDS = 16, 0.5
_BLIND_SECONDS = 5.0
_LONGEST_STEP_SECONDS = 1.0  # the frame after an outage does not stand for all of it


class Sight:
    """Tells when a camera has gone blind, and when it sees again.

    Blind time counts up and other time down, so neither a passing hand nor a view that wavers at dusk gives a flood.
    """

    def __init__(self) -> None:
        self._blind, self._balance, self._last = False, 0.0, 0.0

    def events(self, answer: FireFrame, seconds: float) -> list[Event]:
        step, self._last = min(seconds - self._last, _LONGEST_STEP_SECONDS), seconds
        blind = answer.state == "cannot_assess"
        self._balance = min(max(self._balance + (step if blind else -step), 0), _BLIND_SECONDS)
        if blind == self._blind or self._balance != (_BLIND_SECONDS if blind else 0):
            return []
        self._blind = blind
        if blind:
            return [Event("blind", f"BLIND: {answer.reason}", {"state": answer.state, "reason": answer.reason})]
        return [Event("recovered", "the view can be assessed again", {"state": answer.state})]


class FireWatcher:
    def __init__(self, session: Session, sensitivity: float | None) -> None:
        model = session.model.reference if session.model else ""
        stream = session.client.fire.watch(model, ignore=session.zones, sensitivity=sensitivity)
        self._session, self._stream = session, session.stack.enter_context(stream)
        self._recent: deque[Frame] = deque(maxlen=_REMEMBERED_FRAMES)
        self._sight = Sight()
        self._fires, self._unassessed, self._reason = 0, 0, ""
        self.unseen = {"state": "cannot_assess"}

    def see(self, number: int, frame: Frame) -> tuple[dict[str, Any], list[Event]]:
        answer = self._stream.send(frame.rgb, frame.seconds, dropped=frame.dropped)
        if self._session.out and (not self._recent or frame.seconds - self._recent[-1].seconds >= _REMEMBER_SECONDS):
            self._recent.append(frame)
        self._reason = answer.reason or self._reason
        self._fires += len(answer.events)
        self._unassessed += answer.state == "cannot_assess"
        fires = [self._event(fire, frame, answer.regions) for fire in answer.events]
        return as_fields(answer), fires + self._sight.events(answer, frame.seconds)

    def summary(self) -> list[str]:
        blind = (
            [f"{counted(self._unassessed, 'frame')} could not be assessed. {self._reason}"] if self._unassessed else []
        )
        return [f"{counted(self._fires, 'fire')} confirmed.", *blind]

    def _event(self, fire: FireEvent, frame: Frame, flames: Sequence[FlameRegion]) -> Event:
        evidence = []
        if self._session.out:
            first = min(self._recent, key=lambda earlier: abs(earlier.seconds - fire.first_seen_seconds))
            evidence = [self._save(fire, first, "first-seen"), self._save(fire, frame, "confirmed", flames)]
        place = f"{fire.box.x + fire.box.width / 2:.0f},{fire.box.y + fire.box.height / 2:.0f}"
        sentence = f"FIRE at {place}, first seen {fire.confirmed_seconds - fire.first_seen_seconds:.1f} s earlier"
        return Event("fire", " -> ".join([sentence, *evidence[-1:]]), as_fields(fire) | {"evidence": evidence})

    def _save(self, fire: FireEvent, frame: Frame, moment: str, flames: Sequence[FlameRegion] = ()) -> str:
        assert self._session.out
        canvas = Canvas(Image.fromarray(frame.rgb))
        draw_flames(canvas, flames or [fire])
        canvas.tag(f"fire {fire.id}, {moment} {self._session.when(frame.seconds)}", VERDICT_COLOURS["fire"])
        return str(self._session.out.save(canvas.image, f"{self._session.stem}.fire{fire.id}.{moment}.jpg"))
