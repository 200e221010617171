"""Frames of a traffic stream, annotated."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle

from PIL import Image

from kernelgate.camera import Line, TrafficFrame
from kernelgate.drawing.canvas import Canvas
from kernelgate.drawing.colours import label_colour, nth_colour
from kernelgate.drawing.lettering import brief
from kernelgate.images import Zone, corners

_LINES = ((255, 235, 0), (0, 229, 255), (255, 80, 255), (80, 255, 80), (255, 150, 0), (150, 150, 255))
_CROSSED, _ZONE, _GRID = (255, 255, 255), (230, 60, 60), (0, 0, 0)


def draw_traffic(
    image: Image.Image,
    frame: TrafficFrame,
    lines: Sequence[Line],
    zones: Sequence[Zone],
    totals: Counter[tuple[str, str]],
) -> Image.Image:
    """`totals` are the crossings so far, by line and direction. They go below the frame."""
    canvas = Canvas(image)
    _draw_setup(canvas, lines, zones, {crossing.line for crossing in frame.crossings})
    for tracked in frame.objects:
        colour = label_colour(tracked.label) if tracked.label else nth_colour(tracked.track)
        large = max(tracked.box.width, tracked.box.height) > 2.5 * canvas.text_size  # or its caption hides the road
        canvas.box(tracked.box, f"{brief(tracked.label)} #{tracked.track}".strip() if large else "", colour)
    legend = [
        (colour, f"{brief(line.name)}: " + ", ".join(f"{way} {totals[line.name, way]}" for way in line.directions))
        for line, colour in zip(lines, cycle(_LINES))
    ]
    return canvas.with_legend(legend, widen=False) if lines else image


def draw_grid(image: Image.Image, lines: Sequence[Line], zones: Sequence[Zone]) -> Image.Image:
    """A still from which to read the coordinates of lines and zones."""
    canvas, (width, height) = Canvas(image), image.size
    step = next(step for step in (20, 50, 100, 200, 500, 10_000) if max(width, height) <= 16 * step)
    for x in range(step, width, step):
        canvas.draw.line((x, 0, x, height), _CROSSED)
    for y in range(step, height, step):
        canvas.draw.line((0, y, width, y), _CROSSED)
    _draw_setup(canvas, lines, zones, set())
    every = step if step > 3 * canvas.text_size else 2 * step
    for x in range(every, width, every):
        canvas.tag(str(x), _GRID, x + 1, 0)
    for y in range(every, height, every):
        canvas.tag(str(y), _GRID, 0, y + 1)
    return image


def _draw_setup(canvas: Canvas, lines: Sequence[Line], zones: Sequence[Zone], crossed: set[str]) -> None:
    for zone in zones:
        canvas.draw.polygon(corners(zone), outline=_ZONE)
    for line, colour in zip(lines, cycle(_LINES)):
        canvas.draw.line(
            (line.x1, line.y1, line.x2, line.y2), _CROSSED if line.name in crossed else colour, canvas.stroke
        )
