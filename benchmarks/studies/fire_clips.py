"""When each clip raises its alarms: at three sensitivities, and at five frames a second."""

from collections.abc import Iterable, Iterator
from statistics import median

import rich
from rich.table import Table

from benchmarks.harness import DATA
from benchmarks.studies.clips import frames
from benchmarks.studies.fire_data import FIRE, trained
from kernelgate_core.arrays import Bytes
from kernelgate_core.fire.alarm import Alarm
from kernelgate_core.fire.model import FireModel
from kernelgate_core.fire.observer import FireObserver
from kernelgate_core.fire.sensitivity import USUAL_SENSITIVITY

_CASES = {"default": (0.5, 1000), "sensitivity 0.25": (0.25, 1000), "0.75": (0.75, 1000), "default, 5 fps": (0.5, 5)}


def alarms(
    model: FireModel, video: Iterable[tuple[Bytes, float]], sensitivity: float = USUAL_SENSITIVITY
) -> list[float]:
    """The time of each event."""
    observer, alarm, times = FireObserver(model, (), sensitivity), Alarm(sensitivity), []
    for rgb, seconds in video:
        observation = observer.observe(rgb, seconds)
        situation = alarm.update(observation, model.classifier.score(observation.regions.descriptors), seconds)
        times += [event.confirmed_seconds for event in situation.events]
    return times


def _thinned(video: Iterable[tuple[Bytes, float]], rate: float) -> Iterator[tuple[Bytes, float]]:
    due = 0.0
    for rgb, seconds in video:
        if seconds >= due - 1e-6:
            due += 1 / rate
            yield rgb, seconds


def main() -> None:
    model = trained().model
    fires = sorted((FIRE / "clips" / "fire").iterdir())
    others = [*(FIRE / "clips" / "no_fire").iterdir(), *DATA.glob("traffic/*.mp4"), *DATA.glob("motion/*/*.mp4")]
    table = Table("clip", *_CASES, title="Seconds into the clip of each alarm")
    firsts: list[list[float]] = []
    for path in [*fires, *sorted(others)]:
        results = [alarms(model, _thinned(frames(path), rate), sensitivity) for sensitivity, rate in _CASES.values()]
        table.add_row(f"{path.parent.name}/{path.stem}", *(" ".join(f"{t:.1f}" for t in times) for times in results))
        if path in fires:
            firsts.append([min(times, default=float("inf")) for times in results])
    table.add_row("median of the fires", *(f"{median(column):.1f}" for column in zip(*firsts, strict=True)))
    rich.print(table)


if __name__ == "__main__":
    main()
