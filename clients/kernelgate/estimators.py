"""A fitted scikit-learn SVM as arrays. It reads attributes only, so the SDK needs no scikit-learn."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kernelgate.errors import InputError
from kernelgate.v1.models_pb2 import ImportSvmRequest
from kernelgate.wire import to_array

_SVMS = ("SVC", "NuSVC", "OneClassSVM")

# Each scaler as the offset and factor of `(x - offset) * factor`.
_SCALERS: dict[str, Callable[[Any], tuple[Any, Any]]] = {
    "StandardScaler": lambda s: (s.mean_ if s.with_mean else 0, 1 / s.scale_ if s.with_std else 1),
    "RobustScaler": lambda s: (s.center_ if s.with_centering else 0, 1 / s.scale_ if s.with_scaling else 1),
    "MinMaxScaler": lambda s: (-s.min_ / s.scale_, s.scale_),
    "MaxAbsScaler": lambda s: (0, 1 / s.scale_),
}


def svm_request(estimator: Any, columns: Sequence[str]) -> ImportSvmRequest:
    estimator = getattr(estimator, "best_estimator_", estimator)
    *scalers, svm = [
        step for _, step in getattr(estimator, "steps", [("", estimator)]) if step not in (None, "passthrough")
    ]
    _check(svm, scalers)
    width = svm.n_features_in_
    offset, factor = np.zeros(width), np.ones(width)
    for scaler in scalers:
        shift, scale = _SCALERS[type(scaler).__name__](scaler)
        offset, factor = offset + shift / factor, factor * scale
    if isinstance(columns, str):
        raise InputError("`columns` is a list of names, not one text.")
    names = list(columns) or list(getattr(estimator, "feature_names_in_", ())) or [f"x{i}" for i in range(width)]
    return ImportSvmRequest(
        columns=map(str, names),
        classes=map(str, getattr(svm, "classes_", ())),
        offset=to_array(offset),
        factor=to_array(factor),
        kernel=svm.kernel,
        gamma=1 if svm.kernel == "linear" else svm._gamma,  # no public attribute has the value behind "scale"
        degree=svm.degree,
        coef0=svm.coef0,
        support_vectors=to_array(svm.support_vectors_),
        dual_coef=to_array(svm.dual_coef_),
        intercepts=to_array(svm.intercept_),
        class_vectors=svm.n_support_,
    )


def _check(svm: Any, scalers: Sequence[Any]) -> None:
    """Refuse whatever would give other labels here than it does in scikit-learn."""
    if type(svm).__name__ not in _SVMS:
        raise InputError(f"Cannot import a {type(svm).__name__}; the estimator must be one of {', '.join(_SVMS)}.")
    if not hasattr(svm, "support_vectors_") or not all(hasattr(scaler, "n_features_in_") for scaler in scalers):
        raise InputError("The estimator has not been fitted.")
    if svm.kernel not in ("rbf", "poly", "sigmoid", "linear"):
        raise InputError("Only the rbf, poly, sigmoid and linear kernels can be imported.")
    if not isinstance(svm.support_vectors_, np.ndarray):
        raise InputError("The estimator was fitted on a sparse matrix; fit it on a dense one.")
    if getattr(svm, "break_ties", False):
        raise InputError("An estimator with break_ties=True cannot be imported; labels here come from votes alone.")
    for scaler in scalers:
        if type(scaler).__name__ not in _SCALERS or getattr(scaler, "clip", False):
            raise InputError(f"Cannot import the step {scaler}; it must be one of {', '.join(_SCALERS)}, unclipped.")
