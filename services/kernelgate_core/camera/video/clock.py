"""The time between a stream's frames."""

import math

from kernelgate_core.errors import InputError

_LEAST_STEP_SECONDS = 1 / 240  # so that things age even if a source repeats its timestamps


class Clock:
    def __init__(self) -> None:
        self._last = 0.0

    def step(self, seconds: float) -> float:
        """Seconds since the last frame. A jump backwards is a gap like one forwards."""
        if not math.isfinite(seconds):
            raise InputError(f"A frame's time is {seconds}; give a finite number of seconds.")
        step, self._last = abs(seconds - self._last), seconds
        return max(step, _LEAST_STEP_SECONDS)
