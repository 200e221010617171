"""The Open Inference Protocol's tensors, to and from arrays."""

import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelgate.errors import InputError
from kernelgate_server.gateway.inference.inference_pb2 import ModelInferRequest, ModelInferResponse

OUTPUTS = {"label": "BYTES", "score": "FP64"}

# Each type's elements, and the field that holds them when they are not raw.
_TYPES = {
    "BOOL": ("?", "bool_contents"),
    **{f"INT{8 * n}": (f"<i{n}", "int64_contents" if n == 8 else "int_contents") for n in (1, 2, 4, 8)},
    **{f"UINT{8 * n}": (f"<u{n}", "uint64_contents" if n == 8 else "uint_contents") for n in (1, 2, 4, 8)},
    "FP16": ("<f2", ""),
    "FP32": ("<f4", "fp32_contents"),
    "FP64": ("<f8", "fp64_contents"),
}


def matrix_of(request: ModelInferRequest) -> NDArray[Any]:
    inputs, raw = request.inputs, request.raw_input_contents
    if len(inputs) != 1 or len(raw) > 1:
        raise InputError(f"The model takes one input tensor, (rows, columns), not {max(len(inputs), len(raw))}.")
    tensor = inputs[0]
    dtype, field = _TYPES.get(tensor.datatype, ("", ""))
    shape = tensor.shape[:3]
    if not (dtype if raw else field):
        raise InputError(f"The input's type is {tensor.datatype[:20]!r}; send numbers, such as FP32, and FP16 raw.")
    if len(shape) not in (1, 2) or min(shape) < 1:
        raise InputError(f"The input's shape is {shape}; the model takes (rows, columns).")
    try:
        values = np.frombuffer(raw[0], dtype) if raw else np.array(getattr(tensor.contents, field)[:], dtype)
        return values.reshape(shape if len(shape) == 2 else (1, *shape))
    except (ValueError, OverflowError):
        raise InputError(f"The input's contents are not {tensor.datatype} values of the shape {shape}.") from None


def add_outputs(
    response: ModelInferResponse, request: ModelInferRequest, labels: Sequence[str], scores: Sequence[float]
) -> None:
    raw, wanted = bool(request.raw_input_contents), request.outputs
    for name in dict.fromkeys(output.name for output in wanted) if wanted else OUTPUTS:
        if name not in OUTPUTS:
            raise InputError(f"There is no output {name[:80]!r}; ask for {' or '.join(OUTPUTS)}.")
        output = response.outputs.add(name=name, datatype=OUTPUTS[name], shape=(len(labels),))
        if raw:
            data = b"".join(map(_prefixed, labels)) if name == "label" else struct.pack(f"<{len(scores)}d", *scores)
            response.raw_output_contents.append(data)
        elif name == "label":
            output.contents.bytes_contents.extend(label.encode() for label in labels)
        else:
            output.contents.fp64_contents.extend(scores)


@lru_cache(maxsize=1024)
def _prefixed(label: str) -> bytes:
    return len(text := label.encode()).to_bytes(4, "little") + text
