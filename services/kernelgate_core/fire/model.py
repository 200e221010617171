"""The fire model: it describes a photo's flame-coloured regions, and draws a verdict from their scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kernelgate_core.arrays import Bytes, Doubles, require_shape
from kernelgate_core.fire.recipe import AREA, STRENGTH, Recipe
from kernelgate_core.imaging.boxes import Box
from kernelgate_core.imaging.regions import Regions
from kernelgate_core.svm.classifier import Classifier, Scores
from kernelgate_core.svm.decision import Calibration

FIRE = "fire"
CLASSES = (FIRE, "no_fire")

_SOFTNESS = 1.2  # log-odds; near 0 the best region alone would decide, and one odd leaf would make a fire
_STRENGTH_POWER = 0.4
_SCENE_SHARE = 1 / 3
_SCENE_AREA = 0.1  # the scene has less say when regions cover less than this, so it cannot outvote a small flame


@dataclass(frozen=True)
class FlameRegion:
    box: Box
    score: float
    features: dict[str, float]


@dataclass(frozen=True)
class Assessment:
    """The verdict is `fire` exactly when the score is 0.5 or more, and only then are there regions."""

    verdict: Literal["fire", "no_fire", "cannot_assess"]
    score: float
    regions: tuple[FlameRegion, ...]  # the likeliest first
    reason: str  # for `cannot_assess`


@dataclass(frozen=True)
class FireModel:
    recipe: Recipe
    classifier: Classifier  # of regions
    calibration: Calibration  # from a photo's `evidence` to its score

    def __post_init__(self) -> None:
        if self.classifier.classes != CLASSES or self.classifier.calibration is None:
            raise ValueError("a fire model needs a calibrated classifier of fire and no_fire")
        require_shape("descriptor", self.classifier.scaler.offset, sum(self.recipe.blocks))
        require_shape("calibration", self.calibration.slopes, 1)

    def describe(self, rgb: Bytes) -> Regions:
        return self.recipe.describe(rgb)

    def conclude(self, regions: Regions, scores: Scores) -> Assessment:
        """A flame that is seen counts even in a view with an obstacle, such as a dark room."""
        score = 0.0
        if len(regions.boxes):
            chances = scores.of(FIRE)
            score = float(self.calibration.probabilities(np.array([[evidence(regions, chances)]]), "pairs", 2)[0, 0])
        if score < 0.5:
            return Assessment("cannot_assess" if regions.obstacle else "no_fire", score, (), regions.obstacle)
        rows = np.flatnonzero(regions.measures[STRENGTH])
        flames = rows[chances[rows] >= min(chances[rows].max(), 0.5)]
        return Assessment("fire", score, flame_regions(regions, chances, flames), "")

    def assess(self, rgb: Bytes) -> Assessment:
        """All three steps in one process."""
        regions = self.describe(rgb)
        return self.conclude(regions, self.classifier.score(regions.descriptors))


def evidence(regions: Regions, chances: Doubles) -> float:
    """One figure for a photo, in log-odds: a soft maximum over its regions, blended with its scene."""
    odds, strengths = log_odds(chances), regions.measures[STRENGTH]
    pooled = _SOFTNESS * np.log(np.average(np.exp(odds / _SOFTNESS), weights=strengths**_STRENGTH_POWER))
    share = _SCENE_SHARE * min(regions.measures[AREA].sum() / _SCENE_AREA, 1)
    return float(pooled + share * (odds[strengths == 0] - pooled).sum())


def log_odds(chances: Doubles) -> Doubles:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances))


def flame_regions(regions: Regions, chances: Doubles, rows: Iterable[int]) -> tuple[FlameRegion, ...]:
    """These rows as the caller sees them, the likeliest first."""
    return tuple(
        FlameRegion(
            Box(*regions.boxes[row].tolist()),
            float(chances[row]),
            {name: float(values[row]) for name, values in regions.measures.items()},
        )
        for row in sorted(rows, key=lambda row: -chances[row])
    )
