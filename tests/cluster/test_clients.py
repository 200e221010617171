"""Other people's clients, and our SDK in other people's environments."""

import json
import subprocess
import sys

import pytest
from sklearn.datasets import load_iris
from sklearn.svm import SVC

from benchmarks.harness import ROOT, peer_python
from kernelgate import Client
from kernelgate_server.local import ServiceProcess, running
from tests.cluster.servers import tool

ROWS, LABELS = load_iris(return_X_y=True)
ASK = (
    "import kernelgate, numpy; print(kernelgate.Client('{}').table.classify('iris', numpy.array([6, 3, 6, 2])).labels)"
)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    server = ServiceProcess(tmp_path_factory.mktemp("clients"))
    with running(server), Client(server.address) as client:
        client.models.import_sklearn("iris", SVC().fit(ROWS, LABELS))
        yield server.address


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True, **options).stdout


def test_grpcurl_infers_through_reflection(address):
    tensor = {"name": "x", "datatype": "FP64", "shape": [1, 4], "contents": {"fp64_contents": [6, 3, 6, 2]}}
    request = json.dumps({"model_name": "iris", "inputs": [tensor]})
    answer = run(tool("grpcurl"), "-plaintext", "-d", request, address, "inference.GRPCInferenceService/ModelInfer")
    assert list(json.loads(answer)["outputs"][0]["contents"].values()) == [["Mg=="]]  # "2"


@pytest.mark.timeout(900)
def test_the_sdk_works_beside_kserve_on_protobuf_6(address):
    program = f"import kserve, google.protobuf as p; print(p.__version__[0]); {ASK.format(address)}"
    assert run(peer_python("kserve"), "-c", program, cwd=ROOT / "clients") == "6\n['2']\n"


@pytest.mark.timeout(900)
def test_a_wheel_without_the_server_extra_is_a_light_sdk(address, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path)
    python = tmp_path / "bin" / "python"
    run(python, "-m", "pip", "install", "--constraint", ROOT / "constraints.txt", ROOT)
    installed = run(python, "-m", "pip", "freeze").lower()
    assert [name for name in ("scikit-learn", "opencv", "numba") if name in installed] == []
    assert run(python, "-c", ASK.format(address), cwd=tmp_path) == "['2']\n"
    refused = subprocess.run([tmp_path / "bin" / "kernelgate", "serve"], capture_output=True, text=True)
    assert (refused.returncode, refused.stderr.count("\n"), '".[server]"' in refused.stderr) == (1, 1, True)
