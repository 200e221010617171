"""The real Triton client, in the same process as our SDK."""

import numpy as np
import polars as pl
import pytest
import tritonclient.grpc as triton
from sklearn.datasets import load_digits
from sklearn.svm import SVC
from tritonclient.grpc import service_pb2
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

ROWS, LABELS = load_digits(return_X_y=True)
SVM = SVC().fit(ROWS[:300], LABELS[:300])


@pytest.fixture
def server(deployment, client, name):
    client.models.import_sklearn(name, SVM)
    with triton.InferenceServerClient(deployment.address) as server:
        yield server


def tensor(rows):
    return [triton.InferInput("any name", rows.shape, np_to_triton_dtype(rows.dtype)).set_data_from_numpy(rows)]


def test_health_and_metadata(server, trained, name):
    trained("fire")
    assert (server.is_server_live(), server.is_server_ready()) == (True, True)
    assert server.get_server_metadata().name == "kernelgate"
    ready = [server.is_model_ready(*model) for model in ([name], [name, "1"], [name, "2"], ["nobody"], ["fire"])]
    assert ready == [True, True, False, False, False]
    metadata = server.get_model_metadata(name)
    assert (metadata.versions, metadata.inputs[0].shape) == (["1"], [-1, 64])
    assert [(output.name, output.datatype) for output in metadata.outputs] == [("label", "BYTES"), ("score", "FP64")]


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int64, np.uint8])
def test_raw_tensors_give_the_sdks_answers(server, client, name, dtype):
    result = server.infer(name, tensor(ROWS[300:400].astype(dtype)), request_id="seven")
    assert (result.get_response().id, result.get_response().model_version) == ("seven", "1")
    assert result.as_numpy("label").astype(int).tolist() == SVM.predict(ROWS[300:400]).tolist()
    assert result.as_numpy("score") == pytest.approx(client.table.classify(name, ROWS[300:400]).scores, abs=1e-4)


def test_typed_contents_get_typed_contents_of_the_output_that_was_asked_for(server, name):
    request = service_pb2.ModelInferRequest(model_name=name, outputs=[{"name": "label"}])
    request.inputs.add(name="x", datatype="FP32", shape=[2, 64], contents={"fp32_contents": ROWS[3:5].ravel()})
    [output] = server._client_stub.ModelInfer(request).outputs
    assert output.contents.bytes_contents == [b"3", b"4"]


def test_a_toll_models_label_is_its_verdict(server, client, trained, unseen):
    trained("toll")
    rows = pl.read_csv(unseen / "toll" / "records.csv").to_numpy()
    result, expected = server.infer("toll", tensor(rows)), client.toll.screen("toll", rows)
    assert result.as_numpy("label").astype(str).tolist() == expected.verdicts
    assert result.as_numpy("score") == pytest.approx(expected.scores)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (ROWS[:2, :9], "takes 64 columns"),
        (ROWS[:2].reshape(2, 8, 8), "shape"),
        (ROWS[:2] * np.nan, "In row 0, x0 is empty"),
    ],
)
def test_a_bad_tensor_is_refused_with_its_cause(server, name, rows, cause):
    with pytest.raises(InferenceServerException, match=cause):
        server.infer(name, tensor(rows))
