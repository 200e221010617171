"""pandas and PyOD's one-class SVM: read a table, score it, and write a line of JSON for each row."""

import json
import sys

import pandas as pd
from pyod.models.ocsvm import OCSVM  # type: ignore[import-not-found]
from sklearn.preprocessing import StandardScaler


def main(train_path: str, table_path: str, out_path: str) -> None:
    past = pd.read_csv(train_path)
    scaler = StandardScaler().fit(past)
    detector = OCSVM(contamination=0.05).fit(scaler.transform(past))
    sys.stdin.readline()
    print(json.dumps("fitted"), flush=True)
    for _ in sys.stdin:
        table = pd.read_csv(table_path)
        scores = detector.decision_function(scaler.transform(table))
        answers = pd.DataFrame({"score": scores, "inspect": scores > detector.threshold_})
        answers.reset_index(names="row").to_json(out_path, orient="records", lines=True)
        print(json.dumps(len(answers)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
