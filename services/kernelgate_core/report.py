"""How good a model is, in a form that suits every task. `Report` in the protos has the same fields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trial:
    """One candidate that a search scored."""

    kernel: str
    parameters: dict[str, float]
    score: float
    support_vectors: float


@dataclass(frozen=True)
class ClassFigures:
    label: str
    examples: int
    precision: float
    recall: float
    f_measure: float


@dataclass(frozen=True)
class Confusion:
    """How many examples of the class `truth` were called `said`."""

    truth: str
    said: str
    count: int


@dataclass(frozen=True)
class CurvePoint:
    recall: float
    precision: float


@dataclass(frozen=True)
class Mistake:
    source: str  # a file or a row
    truth: str
    said: str
    score: float
    thumbnail: bytes = b""  # JPEG
    detail: str = ""  # such as the row's cells


@dataclass(frozen=True)
class Report:
    """The model file keeps all but `confusion`, `curve`, `mistakes` and `trials`. Only mistakes may quote a record."""

    method: str  # one sentence: what the figures were measured on
    figures: dict[str, float]  # finite; the headline comes first
    classes: tuple[ClassFigures, ...] = ()
    confusion: tuple[Confusion, ...] = ()
    curve: tuple[CurvePoint, ...] = ()
    mistakes: tuple[Mistake, ...] = ()  # the worst first
    trials: tuple[Trial, ...] = ()
    notes: tuple[str, ...] = ()  # what the user should know, such as how each column was read
    score_quantiles: tuple[float, ...] = ()  # of the scores that it gave, rising; serving measures drift against them
