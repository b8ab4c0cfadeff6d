"""Converts requests to Protobuf messages, and back. The descriptors determine each parameter's field."""

import dataclasses
import functools
import re
from typing import Any

import numpy as np
from google.protobuf.descriptor import FieldDescriptor

from ._destination import get_bytes
from ._dtypes import DTYPE_NAMES, get_dtype, get_dtype_number
from ._errors import InvalidRequestError, make_error
from ._inputs import create_request
from ._request import Keys, Parameter, Request
from ._types import Array, Seed
from ._window import Slice
from .v1.sampler_service_pb2 import SampleRequest

# Each value list's element type, and the dtypes that a Tensor may declare for it.
_VALUE_LISTS = {
    "float_values": ("float32", ("float16", "bfloat16", "float32")),
    "double_values": ("float64", ("float64",)),
    "int_values": ("int64", ("int8", "int16", "int32", "int64")),
    "uint_values": ("uint64", ("uint8", "uint16", "uint32", "uint64")),
    "bool_values": ("bool", ("bool",)),
}


def write_request(request: Request, message: Any) -> None:
    """Fills an empty SampleRequest."""
    message.shape.extend(request.shape)
    message.dtype = get_dtype_number(request.dtype)
    message.algorithm = request.algorithm
    _write_seed(request.seed, message.seed)
    for step in request.path:
        _write_seed(step, message.path.add())
    if request.keys is not None:
        _write_keys(request.keys, message.keys)
    for start, size, stride in request.window:
        message.window.add(start=start, size=size, step=stride)
    distribution = getattr(message, request.distribution)
    distribution.SetInParent()
    for name, value in request.parameters.items():
        _write_parameter(name, value, _get_field_types(request.distribution), distribution)


def _write_seed(seed: Seed, message: Any) -> None:
    if isinstance(seed, str):
        message.text = seed
    elif isinstance(seed, tuple):
        _write_integer("first", seed[0], message.pair)
        _write_integer("second", seed[1], message.pair)
    else:
        _write_integer("integer", seed, message)


def _write_integer(field: str, value: int, message: Any) -> None:
    setattr(message, field if value < 2**63 else f"unsigned_{field}", value)


def _write_keys(keys: Keys, message: Any) -> None:
    message.SetInParent()
    if isinstance(keys, np.ndarray):
        _write_tensor(keys, message.integers)
    elif keys and isinstance(keys[0], str):
        message.texts.extend(keys)
    else:
        for key in keys:
            steps = message.tuples.add().steps
            for step in key:
                _write_seed(step, steps.add())


@functools.cache
def _get_field_types(distribution: str) -> dict[str, int]:
    return {field.name: field.type for field in getattr(SampleRequest(), distribution).DESCRIPTOR.fields}


def _write_parameter(name: str, value: Parameter, field_types: dict[str, int], message: Any) -> None:
    field_type = field_types[name]
    if not isinstance(value, np.ndarray):
        if field_type == FieldDescriptor.TYPE_BOOL:
            return setattr(message, name, bool(value))
        if field_type == FieldDescriptor.TYPE_DOUBLE or (field_type == FieldDescriptor.TYPE_INT64 and value < 2**63):
            return setattr(message, name, value)
        if f"{name}_decimal" in field_types:
            return setattr(message, f"{name}_decimal", str(value))
        value = np.asarray(value)
    return _write_tensor(
        value, getattr(message, name if field_type == FieldDescriptor.TYPE_MESSAGE else f"{name}_array")
    )


def _write_tensor(values: Array, message: Any) -> None:
    message.dtype = get_dtype_number(values.dtype)
    message.shape.extend(values.shape)
    message.data = bytes(get_bytes(values))


def read_request(message: SampleRequest) -> Request:
    """Returns the request in a message, which must have a seed."""
    distribution = message.WhichOneof("distribution")
    if distribution is None:
        raise InvalidRequestError("distribution is missing")
    parameters = dict(_read_parameter(*entry) for entry in getattr(message, distribution).ListFields())
    request = create_request(
        distribution,
        parameters,
        list(message.shape),
        _read_seed("seed", message.seed),
        [_read_seed("path", step) for step in message.path],
        _read_dtype(message.dtype) if message.dtype else None,
        None,
        message.algorithm,
        _read_keys(message.keys) if message.HasField("keys") else None,
    )
    if len(message.window) > len(request.shape):
        raise InvalidRequestError(f"window has {len(message.window)} slices, but shape has {len(request.shape)} axes")
    window = tuple(map(_read_slice, message.window, request.shape))
    result_shape = (*(entry.size for entry in window), *request.shape[len(window) :])
    return dataclasses.replace(request, window=window, result_shape=result_shape)


def _read_dtype(number: int) -> np.dtype[Any]:
    if number not in DTYPE_NAMES:
        raise make_error("dtype", number, "must name a type, such as DTYPE_FLOAT32")
    return get_dtype(DTYPE_NAMES[number])


def _read_seed(field: str, message: Any) -> Any:
    form = message.WhichOneof("value")
    if form is None:
        raise InvalidRequestError(f"{field} is missing its value")
    if form == "pair":
        return message.pair.first or message.pair.unsigned_first, message.pair.second or message.pair.unsigned_second
    return getattr(message, form)


def _read_keys(message: Any) -> Any:
    if len(fields := [field.name for field, _ in message.ListFields()]) > 1:
        raise InvalidRequestError(f"keys: both {fields[0]} and {fields[1]} are set; it must set only one")
    if message.HasField("integers"):
        return _read_array("keys.integers", message.integers)
    return list(message.texts) or [
        [_read_seed(f"keys[{index}]", step) for step in key.steps] for index, key in enumerate(message.tuples)
    ]


def _read_slice(message: Any, axis_size: int) -> Slice:
    step = message.step if message.HasField("step") else 1
    default_size = len(range(max(message.start, 0), axis_size, max(step, 1)))
    return Slice(message.start, message.size if message.HasField("size") else default_size, step)


def _read_parameter(field: FieldDescriptor, value: Any) -> tuple[str, Any]:
    if field.type == FieldDescriptor.TYPE_STRING:
        if not re.fullmatch(r"\s*[-+]?\d{1,40}\s*", value, re.ASCII):
            raise make_error(field.name, value, "must be a decimal integer")
        return field.name.removesuffix("_decimal"), int(value)
    if field.type == FieldDescriptor.TYPE_MESSAGE:
        return field.name.removesuffix("_array"), _read_array(field.name, value)
    return field.name, value


def _read_array(field: str, message: Any) -> Array:
    try:
        return _read_tensor(message)
    except ValueError as error:
        raise InvalidRequestError(f"{field}: {error}") from None


def _read_tensor(message: Any) -> Array:
    lists = [name for name in _VALUE_LISTS if getattr(message, name)]
    shape = tuple(message.shape)
    if len(lists) + bool(message.data) > 1:
        raise ValueError("must hold its values in only one field")
    if min(shape, default=0) < 0:
        raise make_error("shape", shape, "must have no negative size")
    if message.data:
        return np.frombuffer(message.data, _read_dtype(message.dtype)).reshape(shape)
    declared_dtype = _read_dtype(message.dtype) if message.dtype else None
    if not lists:
        return np.empty(0, declared_dtype).reshape(shape or 0)
    list_dtype, allowed_dtypes = _VALUE_LISTS[lists[0]]
    if declared_dtype is not None and declared_dtype.name not in allowed_dtypes:
        raise make_error("dtype", declared_dtype.name, f"must be one of {', '.join(allowed_dtypes)} for {lists[0]}")
    # Equal values give equal results, so the list's own dtype is sufficient.
    return np.array(getattr(message, lists[0]), list_dtype).reshape(shape or -1)
