"""The supported NumPy dtypes, and their numbers in the API."""

import functools
from typing import Any

import numpy as np

from .v1 import tensor_pb2

DTYPE_NAMES = {number: name.removeprefix("DTYPE_").lower() for name, number in tensor_pb2.Dtype.items() if number}
DTYPE_NUMBERS = {name: number for number, name in DTYPE_NAMES.items()}


@functools.cache
def get_dtype(name: str) -> np.dtype[Any]:
    """Returns the dtype for a key of `DTYPE_NUMBERS`."""
    if name == "bfloat16":
        import ml_dtypes  # noqa: F401  (Registers the name with NumPy. Deferred, since the import is slow.)
    return np.dtype(name)


@functools.cache  # `dtype.name` takes microseconds.
def find_native_dtype(dtype: np.dtype[Any]) -> np.dtype[Any] | None:
    """Returns `dtype` in native byte order, or None if it is not supported."""
    return get_dtype(dtype.name) if dtype.name in DTYPE_NUMBERS else None


@functools.cache
def get_dtype_number(dtype: np.dtype[Any]) -> int:
    return int(DTYPE_NUMBERS[dtype.name])
