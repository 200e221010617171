"""How good a model is. `report.proto` explains each field."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float


@dataclass(frozen=True)
class ClassFigures:
    label: str
    examples: int
    precision: float
    recall: float
    f_measure: float


@dataclass(frozen=True)
class Confusion:
    truth: str
    said: str
    count: int


@dataclass(frozen=True)
class CurvePoint:
    recall: float
    precision: float


@dataclass(frozen=True)
class Mistake:
    source: str
    truth: str
    said: str
    score: float
    thumbnail: bytes
    detail: str


@dataclass(frozen=True)
class Trial:
    kernel: str
    parameters: dict[str, float]
    score: float
    support_vectors: float


@dataclass(frozen=True)
class Report:
    method: str
    figures: tuple[Figure, ...]
    classes: tuple[ClassFigures, ...]
    confusion: tuple[Confusion, ...]
    curve: tuple[CurvePoint, ...]
    mistakes: tuple[Mistake, ...]
    trials: tuple[Trial, ...]
    notes: tuple[str, ...]

    def figure(self, name: str) -> float:
        return {figure.name: figure.value for figure in self.figures}[name]
