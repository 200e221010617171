"""A model file for an SVM that was fitted elsewhere."""

import math
from datetime import UTC, datetime
from typing import Any

import numpy as np

from kernelgate.errors import InputError
from kernelgate.v1.models_pb2 import ImportSvmRequest
from kernelgate.wire import from_array
from kernelgate_core import modelfile
from kernelgate_core.arrays import require_shape
from kernelgate_core.report import Report
from kernelgate_core.run import Options, Setting
from kernelgate_core.svm.classifier import MOST_CLASSES, Classifier
from kernelgate_core.svm.kernels import KERNELS, Kernel
from kernelgate_core.svm.libsvm import pair_weights
from kernelgate_core.svm.machine import kernel_machine
from kernelgate_core.svm.scaling import Scaler
from kernelgate_core.table.model import numeric_table_model
from kernelgate_core.toll.model import margin_toll_model


def svm_file(request: ImportSvmRequest) -> bytes:
    try:
        task, model = _model(request)
    except ValueError as error:
        raise InputError(f"The SVM cannot be imported: {str(error).rstrip('.')}.") from error
    settings: dict[str, Setting] = {"kernel": request.kernel, "gamma": request.gamma}
    report = Report("Imported, so not validated here. Its scores are uncalibrated margins.", {})
    return modelfile.dump(
        modelfile.Manifest(task, Options(recipe="imported"), settings, report, "", datetime.now(UTC)), model
    )


def _model(request: ImportSvmRequest) -> tuple[str, Any]:
    columns, classes = request.columns[:], tuple(request.classes)
    arrays = (request.offset, request.factor, request.support_vectors, request.dual_coef, request.intercepts)
    offset, factor, vectors, dual, intercepts = values = [from_array(array).astype(np.float64) for array in arrays]
    if not all(np.isfinite(array).all() for array in values) or not math.isfinite(request.gamma + request.coef0):
        raise ValueError("it holds a number that is not finite")
    name = next((name for name in KERNELS if name == request.kernel), None)
    if name is None or len(classes) > MOST_CLASSES or not vectors.size:
        raise ValueError(
            f"it needs support vectors, at most {MOST_CLASSES} classes and a kernel among {', '.join(KERNELS)}"
        )
    require_shape("support_vectors", vectors, None, len(columns))
    require_shape("dual_coef", dual, len(classes) - 1 if classes else 1, len(vectors))
    require_shape("intercepts", intercepts, math.comb(len(classes), 2) if classes else 1)
    kernel, scaler = Kernel(name, request.gamma, request.degree, request.coef0), Scaler(offset, factor)
    if not classes:
        return "toll", margin_toll_model(columns, scaler, kernel_machine(kernel, vectors, dual.T, intercepts))
    if len(request.class_vectors) != len(classes) or sum(request.class_vectors) != len(vectors):
        raise ValueError("class_vectors does not count each class's support vectors")
    machine = kernel_machine(kernel, vectors, *pair_weights(dual, intercepts, np.array(request.class_vectors)))
    return "table", numeric_table_model(columns, Classifier(classes, scaler, machine, calibration=None))
