"""An answer about one image, drawn on its preview."""

from collections.abc import Sequence

from PIL import Image

from kernelgate.camera import CropLabel, Detections
from kernelgate.drawing.canvas import Canvas
from kernelgate.drawing.colours import FLAME, Colour, label_colour
from kernelgate.drawing.lettering import brief
from kernelgate.fire import FireAssessment, FireEvent, FlameRegion
from kernelgate.images import Preview

VERDICT_COLOURS: dict[str, Colour] = {"fire": (200, 30, 30), "no_fire": (0, 130, 90), "cannot_assess": (110, 110, 110)}


def draw_answer(answer: Detections | CropLabel | FireAssessment, preview: Preview) -> Image.Image:
    canvas = Canvas.of(preview)
    if isinstance(answer, Detections):
        for found in reversed(answer.detections):
            canvas.box(found.box, f"{brief(found.label)} {found.score:.2f}", label_colour(found.label))
    elif isinstance(answer, CropLabel):
        canvas.tag(f"{brief(answer.label)} {answer.score:.2f}", label_colour(answer.label))
    else:
        draw_flames(canvas, answer.regions)
        detail = answer.reason or f"score {answer.score:.2f}"
        canvas.tag(f"{answer.verdict.replace('_', ' ')}: {detail}", VERDICT_COLOURS[answer.verdict])
    return canvas.image


def draw_flames(canvas: Canvas, flames: Sequence[FlameRegion | FireEvent]) -> None:
    for flame in reversed(flames):
        canvas.box(flame.box, f"{flame.score:.2f}", FLAME)
