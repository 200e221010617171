"""KServe's gRPC server alone, on uvloop, with its logs off: `kserve_server.py PORT MODEL_FILE...`.

A `.joblib` file is served by scikit-learn, and a `.safetensors` one by Kernelgate's predictor.
"""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc
import joblib
import numpy as np
import uvloop
from kserve import Model, ModelRepository
from kserve.protocol.dataplane import DataPlane
from kserve.protocol.grpc.server import GRPCServer
from kserve.protocol.model_repository_extension import ModelRepositoryExtension
from kserve.utils.utils import get_predict_input, get_predict_response

_MESSAGE_BYTES = 128 << 20


class Svm(Model):
    def __init__(self, path: Path) -> None:
        super().__init__(path.stem)
        self.label, self.ready = _load(path), True

    def predict(self, payload: Any, headers: Any = None) -> Any:
        return get_predict_response(payload, self.label(get_predict_input(payload)), self.name)


def _load(path: Path) -> Callable[[Any], Any]:
    if path.suffix == ".joblib":
        return joblib.load(path).predict
    from kernelgate_core import modelfile

    classifier = modelfile.load(path.read_bytes())[1].classifier
    return lambda rows: np.asarray(classifier.score(rows).winners)


def _loopback_server(*args: Any, original: Any = grpc.aio.server, **kwargs: Any) -> Any:
    """KServe has no setting for the address that it binds."""
    server = original(*args, **kwargs)
    bind = server.add_insecure_port
    server.add_insecure_port = lambda address: bind(address.replace("[::]", "127.0.0.1"))
    return server


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    grpc.aio.server = _loopback_server
    models = ModelRepository()
    for file in sys.argv[2:]:
        models.update(Svm(Path(file)))
    limits = {"grpc_max_send_message_length": _MESSAGE_BYTES, "grpc_max_receive_message_length": _MESSAGE_BYTES}
    server = GRPCServer(int(sys.argv[1]), DataPlane(models), ModelRepositoryExtension(models), limits)
    uvloop.run(server.start(4))
