"""ONNX Runtime and scikit-learn-intelex on one thread. For each line read, both time the next size of batch.

Arguments: an .npz file with the training rows, labels, gamma and the rows to score; then the sizes.
"""

# mypy: disable-error-code="import-not-found"
import json
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from typing import Any

import daal4py
import numpy as np
import onnxruntime
import sklearn
import sklearnex.svm
from skl2onnx import to_onnx
from sklearn.svm import SVC


def measured(call: Callable[[], Any]) -> dict[str, object]:
    answers: list[Any] = []
    seconds = timeit.timeit(lambda: answers.append(call()), number=1, timer=time.process_time)
    if seconds < 1:
        number = max(1, min(500, int(0.01 / seconds)))
        seconds = min(timeit.repeat(call, number=number, repeat=5, timer=time.process_time)) / number
    return {"seconds": seconds, "margins": answers[0].tolist()}


def main() -> None:
    case = dict(np.load(sys.argv[1]))
    rows, labels, gamma = case["rows"], case["labels"], float(case["gamma"])
    warnings.simplefilter("ignore", FutureWarning)  # skl2onnx reads deprecated attributes
    daal4py.daalinit(1)
    sklearn.set_config(assume_finite=True)
    intelex = sklearnex.svm.SVC(gamma=gamma, tol=1e-5).fit(rows, labels)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = to_onnx(SVC(gamma=gamma, tol=1e-5).fit(rows, labels), rows[:1], options={"zipmap": False})
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])

    def both(batch: Any) -> dict[str, object]:
        return {
            "ONNX Runtime": measured(lambda: session.run(None, {"X": batch})[1][:, 0]),
            "scikit-learn-intelex": measured(lambda: intelex.decision_function(batch)),
        }

    for size, _ in zip(sys.argv[2:], sys.stdin, strict=False):
        print(json.dumps(both(case["queries"][: int(size)])), flush=True)


if __name__ == "__main__":
    main()
