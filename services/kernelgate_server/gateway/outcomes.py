"""Counting what models answer, and how far their scores drift from those of validation."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from kernelgate_server.runtime import metrics
from kernelgate_server.store.cache import Loaded

_SAMPLE = 4  # scores of one request that count towards drift


def count_outcomes(loaded: Loaded, outcomes: Sequence[str]) -> None:
    counts: Iterable[tuple[str, int]] = [(outcomes[0], 1)] if len(outcomes) == 1 else Counter(outcomes).items()
    for outcome, count in counts:
        _series(metrics.PREDICTIONS, loaded.manifest.task, loaded.name, loaded.version, outcome).inc(count)


def rank_scores(loaded: Loaded, scores: Sequence[float]) -> None:
    if usual := loaded.manifest.validation.score_quantiles:
        ranks = (bisect_left(usual, score) + bisect_right(usual, score) for score in _sample(scores))
        note_percentiles(loaded, [50 * rank / len(usual) for rank in ranks])


def note_percentiles(loaded: Loaded, percentiles: Sequence[float]) -> None:
    for percentile in _sample(percentiles):
        _series(metrics.SCORE_PERCENTILE, loaded.name, loaded.version).observe(percentile)


def _sample(values: Sequence[float]) -> list[float]:
    return [value for value in values[:: len(values) // _SAMPLE + 1] if value == value]  # NaN is no score


@lru_cache(maxsize=4096)
def _series(metric: Any, *labels: object) -> Any:
    """`labels()` takes a lock and converts its arguments, which costs more than the counting."""
    return metric.labels(*labels)
