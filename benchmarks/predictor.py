"""The predictor alone, against the faster of ONNX Runtime and scikit-learn-intelex, on one thread each.

The models are two-class RBF machines of about 750 to 1,000 support vectors, fitted on synthetic rows.
"""

import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.harness import Comparison, peer, show
from kernelgate_core.svm.kernels import Kernel
from kernelgate_core.svm.machine import kernel_machine

FEATURES = (3, 64, 512, 3780)
BATCHES = (1, 16, 256, 4096)
_TRAINING_ROWS = 1000
_AGREEMENT = 2e-3  # scikit-learn-intelex has its own solver


def compare() -> Iterator[Comparison]:
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        cases = [case for features in FEATURES for case in _cases(features, Path(folder) / "case.npz")]
    yield from cases
    ours, theirs = geometric_mean(c.ours for c in cases), geometric_mean(c.theirs for c in cases)
    yield Comparison("predictor, geometric mean", "the faster peer", ours, theirs, goal=2)


def _cases(features: int, file: Path) -> Iterator[Comparison]:
    rng = np.random.default_rng(features)
    rows, queries = np.split(
        rng.standard_normal((_TRAINING_ROWS + max(BATCHES), features), np.float32), [_TRAINING_ROWS]
    )
    labels, gamma = (rows[:, 0] + rng.normal(0, 1.5, len(rows)) > 0).astype(np.int64), 1 / features
    np.savez(file, rows=rows, labels=labels, gamma=gamma, queries=queries)
    svm = SVC(gamma=gamma, tol=1e-5).fit(rows, labels)
    machine = kernel_machine(Kernel("rbf", gamma), svm.support_vectors_, svm.dual_coef_.T, svm.intercept_)
    with peer("predictors", "predictors.py", file, *BATCHES) as next_batch:
        for size in BATCHES:
            peers, decide = next_batch(), partial(machine.decide, queries[:size])
            for name, answer in peers.items():
                np.testing.assert_allclose(decide()[:, 0], answer["margins"], atol=_AGREEMENT, err_msg=name)
            theirs, name = min((answer["seconds"], name) for name, answer in peers.items())
            case = f"predictor, {size:,} x {features:,}, {len(machine.vectors):,} vectors"
            yield Comparison(case, name, _seconds(decide), theirs)


def _seconds(call: Callable[[], object]) -> float:
    """CPU time, taken as the peers take theirs, since a message to them takes longer than a small batch."""
    timer = timeit.Timer(call, timer=time.process_time)
    number = max(1, min(500, int(0.01 / timer.timeit(1))))
    return min(timer.repeat(5, number)) / number


if __name__ == "__main__":
    show(compare())
