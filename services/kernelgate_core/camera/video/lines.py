"""Count lines, and when a box has crossed one."""

import math
from dataclasses import dataclass
from typing import Literal

from kernelgate_core.errors import InputError
from kernelgate_core.imaging.boxes import Box

Direction = Literal["left", "right", "up", "down"]

_MARGIN = 0.4  # how far past a line a centre must be, as a share of the way from the centre to the box's edge


@dataclass(frozen=True)
class Line:
    """A segment between two points, in pixels of the frame. Their order does not matter."""

    name: str
    x1: float
    y1: float
    x2: float
    y2: float

    def __post_init__(self) -> None:
        if not 0 < self.length < math.inf:
            raise InputError(f"The line {self.name!r} has no finite length; give it two different end points.")

    @property
    def length(self) -> float:
        return math.hypot(self.x2 - self.x1, self.y2 - self.y1)

    @property
    def upright(self) -> bool:
        return abs(self.y2 - self.y1) > abs(self.x2 - self.x1)

    def meets(self, width: int, height: int) -> bool:
        """Whether it touches a frame: it is not beyond one edge, and does not have all four corners on one side."""
        xs, ys = (self.x1, self.x2), (self.y1, self.y2)
        if max(xs) < 0 or min(xs) > width or max(ys) < 0 or min(ys) > height:
            return False
        sides = [(xs[1] - xs[0]) * (y - ys[0]) - (ys[1] - ys[0]) * (x - xs[0]) for x in (0, width) for y in (0, height)]
        return min(sides) <= 0 <= max(sides)

    def locate(self, box: Box) -> tuple[float, float, float]:
        """Where a box's centre is: along the line (0 to 1 between its ends), and in pixels to its right or below it.

        The third value is how far the box reaches from its centre towards the line.
        """
        length = self.length
        dx, dy = (self.x2 - self.x1) / length, (self.y2 - self.y1) / length
        x, y = box.x + box.width / 2 - self.x1, box.y + box.height / 2 - self.y1
        sign = math.copysign(1, dy if self.upright else -dx)
        return (x * dx + y * dy) / length, sign * (x * dy - y * dx), (box.width * abs(dy) + box.height * abs(dx)) / 2


class Passage:
    """One track's progress over one line.

    A crossing takes the centre from clearly one side to clearly the other. The next one counts only after the
    whole box has left the line, so a vehicle that stands on it counts once however its box jitters.
    """

    def __init__(self, line: Line) -> None:
        self.line = line
        self._side = 0
        self._last: tuple[float, float] | None = None
        self._between_ends = False
        self._armed = True

    def follow(self, box: Box) -> Direction | None:
        along, across, reach = self.line.locate(box)
        if self._last is not None and (across > 0) != (self._last[1] > 0):
            met = along + (self._last[0] - along) * across / (across - self._last[1])
            self._between_ends = 0 <= met <= 1
        self._last = along, across
        if abs(across) <= _MARGIN * reach:
            return None
        side = 1 if across > 0 else -1
        crossed = side == -self._side and self._between_ends and self._armed
        self._side = side
        self._armed = abs(across) > reach or (self._armed and not crossed)
        if not crossed:
            return None
        if self.line.upright:
            return "right" if side > 0 else "left"
        return "down" if side > 0 else "up"
