"""Array types. A dataclass field of one of these types is stored in a model file as a tensor."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema


def _tensor(*dtypes: type[np.generic]) -> GetPydanticSchema:
    """Swap an array for its key in the dict of tensors that is pydantic's context, and back."""

    def put(array: NDArray[Any], info: core_schema.SerializationInfo[Any]) -> str:
        key = str(len(info.context))
        # safetensors scrambles an array that is not C-contiguous.
        info.context[key] = np.ascontiguousarray(array, array.dtype if array.dtype in dtypes else dtypes[0])
        return key

    def take(key: object, info: core_schema.ValidationInfo[Any]) -> NDArray[Any]:
        array: NDArray[Any] | None = info.context.get(key) if isinstance(key, str) else None
        if array is None or array.dtype not in dtypes or not np.isfinite(array).all():
            raise ValueError(f"expected a tensor of finite {dtypes[0].__name__} values")
        return array

    schema = core_schema.with_info_plain_validator_function(
        take, serialization=core_schema.plain_serializer_function_ser_schema(put, info_arg=True)
    )
    return GetPydanticSchema(lambda *_: schema)


Floats = Annotated[NDArray[np.float32], _tensor(np.float32)]
Doubles = Annotated[NDArray[np.float64], _tensor(np.float64)]
Reals = Annotated[NDArray[np.floating[Any]], _tensor(np.float64, np.float32)]
Ints = Annotated[NDArray[np.int64], _tensor(np.int64)]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


def require_shape(name: str, array: NDArray[Any], *shape: int | None) -> None:
    """Refuse a model whose arrays do not fit together. None stands for any length."""
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        raise ValueError(f"{name} has the shape {array.shape}, not {shape}")


def require_indices(name: str, indices: Ints, count: int) -> None:
    """Refuse a model that points past the end of something."""
    if indices.ndim != 1 or ((indices < 0) | (indices >= count)).any():
        raise ValueError(f"{name} must be a list of indices below {count}")
