import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, NuSVC, OneClassSVM

from kernelgate import InputError, NotFoundError, StateError

ROWS, LABELS = load_wine(return_X_y=True)


def version_that_answers(client, model):
    return client.table.classify(model, ROWS[0]).version


def test_a_retrained_version_waits_for_promotion_and_can_be_undone(client, kernelgate, data, name):
    assert "It is live" in kernelgate("train", "table", name, data["table"])
    assert f"models promote {name}@2" in kernelgate("train", "table", name, data["table"], "--kernel", "linear")
    assert (version_that_answers(client, name), version_that_answers(client, f"{name}@2")) == (1, 2)
    kernelgate("models", "promote", f"{name}@2")
    assert version_that_answers(client, name) == 2
    assert [(m["version"], m["live"]) for m in kernelgate.lines("models", "list", name)] == [(1, False), (2, True)]
    assert "linear" in kernelgate("models", "show", name)
    assert name in kernelgate("models", "list")
    kernelgate("models", "rollback", name)
    assert version_that_answers(client, name) == 1
    assert "none to go back to" in kernelgate.refusal("models", "rollback", name)
    assert client.train("table", name, data["table"], promote=True).wait().live
    assert version_that_answers(client, name) == 3


def test_the_live_version_is_deleted_only_by_force_and_numbers_are_not_reused(client, kernelgate, name):
    svm = SVC().fit(ROWS, LABELS)
    for _ in range(2):
        client.models.import_sklearn(name, svm)
    for reference in (name, f"{name}@1"):
        assert "is live" in kernelgate.refusal("models", "delete", reference)
    assert version_that_answers(client, f"{name}@2") == 2
    assert client.models.delete(f"{name}@2") == (2,)
    with pytest.raises(NotFoundError):
        version_that_answers(client, f"{name}@2")
    client.models.import_sklearn(name, svm, promote=True)
    assert kernelgate("models", "delete", f"{name}@3", "--force").endswith(f"{name}@1 is live.\n")
    kernelgate("models", "delete", name, "--force")
    assert name not in [model.name for model in client.models.list()]
    assert client.models.import_sklearn(name, svm).version == version_that_answers(client, name) == 4


def test_an_exported_model_imports_with_the_same_answers(client, kernelgate, trained, unseen, name, tmp_path):
    trained("fire")
    kernelgate("models", "export", "fire")
    kernelgate("models", "import", name, "fire@1.safetensors")
    photo = unseen / "fire" / "fire0.png"
    assert client.fire.detect(name, photo).regions == client.fire.detect("fire", photo).regions != ()
    damaged = bytearray((tmp_path / "fire@1.safetensors").read_bytes())
    damaged[-5] ^= 1
    (tmp_path / "damaged").write_bytes(damaged)
    assert "checksum" in kernelgate.refusal("models", "import", name, "damaged")
    assert len(client.models.list(name)) == 1


def test_a_name_keeps_its_task(client, data, name):
    client.models.import_sklearn(name, SVC().fit(ROWS, LABELS))
    with pytest.raises(StateError, match="is a table model"):
        client.train("toll", name, data["toll"])


@pytest.mark.parametrize(
    ("estimator", "labels"),
    [
        (SVC(), LABELS),
        (make_pipeline(StandardScaler(), SVC(C=100)), np.array(["a", "b", "c"])[LABELS]),
        (make_pipeline(MinMaxScaler(), RobustScaler(), NuSVC(kernel="poly", coef0=1)), LABELS),
        (make_pipeline(StandardScaler(with_mean=False), SVC(kernel="linear")), LABELS == 1),
        (make_pipeline(StandardScaler(), SVC(kernel="sigmoid")), LABELS == 2),
    ],
)
def test_an_imported_classifier_gives_scikit_learns_labels_and_an_uncalibrated_margin(client, name, estimator, labels):
    client.models.import_sklearn(name, estimator.fit(ROWS[::2], labels[::2]))
    answer = client.table.classify(name, ROWS)
    assert answer.labels == list(map(str, estimator.predict(ROWS)))
    assert not answer.calibrated
    if len(set(labels)) == 2:
        assert answer.scores == pytest.approx(np.abs(estimator.decision_function(ROWS)), abs=1e-3)


def test_an_imported_one_class_svm_inspects_scikit_learns_outliers(client, name):
    frame = pd.DataFrame(ROWS, columns=load_wine().feature_names)
    estimator = make_pipeline(StandardScaler(), OneClassSVM(nu=0.2)).fit(frame[::2])
    client.models.import_sklearn(name, estimator)
    answer = client.toll.screen(name, frame[1::2].iloc[:, ::-1])
    assert [verdict == "inspect" for verdict in answer.verdicts] == (estimator.predict(frame[1::2]) == -1).tolist()


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (SVC(), "not been fitted"),
        (SVR().fit(ROWS, LABELS), "SVR"),
        (make_pipeline(PCA(2), SVC()).fit(ROWS, LABELS), "PCA"),
        (SVC(break_ties=True).fit(ROWS, LABELS), "break_ties"),
    ],
)
def test_what_would_answer_differently_is_not_imported(client, name, estimator, cause):
    with pytest.raises(InputError, match=cause):
        client.models.import_sklearn(name, estimator)
