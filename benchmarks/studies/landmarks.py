"""Accuracy, time and memory of training on either side of the switch to landmarks, on a hard synthetic problem."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from kernelgate_core.run import Run
from kernelgate_core.svm.fitting.train import EXACT_ROWS, Examples, fit_classifier
from kernelgate_core.svm.scaling import standard

SIZES = (EXACT_ROWS, EXACT_ROWS + 1, 50_000, 200_000)
_TEST_ROWS = 10_000


def trained_on(count: int) -> str:
    rows, labels = make_classification(
        max(SIZES) + _TEST_ROWS,
        50,
        n_informative=12,
        n_redundant=20,
        n_clusters_per_class=4,
        flip_y=0.03,
        random_state=0,
    )
    rows = rows.astype(np.float32)
    examples, started = Examples(rows[:count], labels[:count], ("a", "b"), np.arange(count)), time.process_time()
    with threadpool_limits(1):
        classifier = fit_classifier(examples, standard(examples.rows), Run()).classifier
    seconds, peak_gb = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    accuracy = (classifier.score(rows[-_TEST_ROWS:]).winners == labels[-_TEST_ROWS:]).mean()
    return f"{count:8,} {len(classifier.machine.vectors):8,} {accuracy:9.3f} {seconds:6.1f} {peak_gb:8.2f}"


def main() -> None:
    print("    rows  vectors  accuracy  CPU s  peak GB")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:  # so that each has its own peak
        for line in processes.map(trained_on, SIZES):
            print(line, flush=True)


if __name__ == "__main__":
    main()
