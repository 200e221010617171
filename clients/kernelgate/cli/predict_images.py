"""`kernelgate predict` for camera and fire models."""

from collections import Counter
from collections.abc import Callable

from kernelgate.camera import CropLabel, Detections
from kernelgate.cli.predictor import Setup, Show
from kernelgate.cli.terminal import as_fields, counted, say, say_json
from kernelgate.fire import FireAssessment
from kernelgate.images import PREVIEW_PIXELS

Answer = Detections | CropLabel | FireAssessment


class ImagePredictor:
    at_once = 8

    def __init__(self, setup: Setup) -> None:
        client = setup.client
        asks: dict[str, Callable[..., Answer]] = {
            "camera-detect": client.camera.detect,
            "camera-classify": client.camera.classify,
            "fire": client.fire.detect,
        }
        self._setup, self._ask = setup, asks[setup.model.task]

    def answer(self, path: str, stem: str) -> Show:
        out = self._setup.out
        answer = self._ask(self._setup.model.reference, path, preview_pixels=PREVIEW_PIXELS if out else 0)
        files = {}
        if out and answer.preview:
            from kernelgate.drawing.answers import draw_answer

            files["picture"] = str(out.save(draw_answer(answer, answer.preview), f"{stem}.jpg"))

        def show() -> bool:
            if self._setup.as_json:
                say_json({"input": path} | as_fields(answer, "preview") | files)
            else:
                say(" -> ".join([f"{path}: {_in_words(answer)}", *files.values()]))
            return True

        return show


def _in_words(answer: Answer) -> str:
    if isinstance(answer, Detections):
        counts = Counter(found.label for found in answer.detections)
        return ", ".join(f"{count} × {label}" for label, count in counts.items()) or "nothing found"
    if isinstance(answer, CropLabel):
        return f"{answer.label} (score {answer.score:.2f})"
    regions = f", {counted(len(answer.regions), 'flame region')}" if answer.regions else ""
    return f"{answer.verdict.replace('_', ' ')} ({answer.reason or f'score {answer.score:.2f}{regions}'})"
