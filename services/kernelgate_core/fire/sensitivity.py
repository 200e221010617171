"""What the one sensitivity setting means."""

from dataclasses import dataclass

import numpy as np

from kernelgate_core.errors import InputError

USUAL_SENSITIVITY = 0.5


@dataclass(frozen=True)
class Demands:
    """The evidence that a fire must show. Each triple gives it at sensitivities 0, 0.5 and 1."""

    sensitivity: float

    def __post_init__(self) -> None:
        if not 0 <= self.sensitivity <= 1:
            raise InputError(f"The sensitivity is {self.sensitivity}; give a number from 0 to 1.")

    @property
    def flicker(self) -> float:
        """The least share of a region's pixels that flicker."""
        return self._between(0.15, 0.08, 0.04)

    @property
    def novelty(self) -> float:
        return self._between(0.35, 0.25, 0.2)

    @property
    def score(self) -> float:
        return self._between(0.8, 0.5, 0.2)

    @property
    def checks(self) -> int:
        """How many checks must find the flame, with at most one between them that does not."""
        return round(self._between(8, 5, 3))

    def _between(self, strict: float, usual: float, keen: float) -> float:
        return float(np.interp(self.sensitivity, (0, 0.5, 1), (strict, usual, keen)))
