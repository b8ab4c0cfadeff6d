"""The input boundary: every argument of a draw, `out` included, is converted exactly or rejected by name.

It rejects what a request message cannot hold, so all clients accept the same requests. The engine validates the rest.
The engine's fast path (engine/arguments.cc) may accept only what this module accepts, with the same meaning.
"""

import array as std_array
import contextlib
import itertools
import math
import numbers
import operator
from collections.abc import Callable, Iterable, KeysView, Mapping, Sequence, Set
from decimal import Decimal
from typing import Any

import numpy as np

from . import _pytorch
from ._catalogue import ParameterInfo
from ._distributions import CATALOGUE
from ._dlpack import CudaTensor, import_tensor
from ._dtypes import DTYPE_NUMBERS, find_native_dtype, get_dtype
from ._errors import InvalidRequestError, make_error
from ._masks import has_masked_elements
from ._request import Keys, Parameter, Request, Step, get_inputs
from ._seeds import generate_seed
from ._types import Array, Seed
from ._window import Slice, resolve_window

_MIN_INT64, _MAX_INT64, _MAX_UINT64 = -(2**63), 2**63 - 1, 2**64 - 1
_MAX_NESTING_DEPTH = 64  # NumPy's limit on the number of axes.
_STRING_TYPES = (str, bytes, bytearray)
_DTYPE_CONDITION = f"must be one of {', '.join(DTYPE_NUMBERS)}"
_NUMBERS_CONDITION = "must be a real number, or an array or a sequence of real numbers"
_KEYS_CONDITION = "must be a sequence or an array with one key for each row"
_CUDA_CONDITION = "is in GPU memory, which requires variate.local() and a CUDA tensor on the same GPU as out"


def convert_call(
    distribution: str,
    parameters: dict[str, Any],
    shape: Any,
    seed: Any,
    path: Any,
    dtype: Any,
    window: Any,
    algorithm: Any,
    keys: Any,
    *,
    out: Any,
    allow_cuda: bool = False,
) -> Request:
    """Returns the request for a call of a distribution's method. It shares arrays with the caller.

    With `allow_cuda`, parameters and keys in GPU memory stay in the request as `CudaTensor`s.
    """
    if distribution in CALL_CHECKS:
        CALL_CHECKS[distribution](parameters, shape)
    if dtype is None and out is not None:
        dtype = get_layout(convert_out(out)).dtype
    return create_request(
        distribution, parameters, shape, seed, path, dtype, window, algorithm, keys, allow_cuda=allow_cuda
    )


def create_request(
    distribution: str,
    parameters: dict[str, Any],
    shape: Any,
    seed: Any,
    path: Any,
    dtype: Any,
    window: Any,
    algorithm: Any,
    keys: Any,
    *,
    allow_cuda: bool = False,
) -> Request:
    """As `convert_call`, without `CALL_CHECKS`: the fields of a stored request are not ambiguous."""
    info = CATALOGUE[distribution]
    shape = convert_shape(shape)
    slices, result_shape = resolve_window(window, shape)
    converted: dict[str, Any] = {}
    for name, value in parameters.items():
        if value is None:
            continue
        parameter = _convert_parameter(name, value, info.parameters[name], shape, slices)
        if isinstance(parameter, CudaTensor) and not allow_cuda:
            raise make_error(name, parameter, _CUDA_CONDITION)
        if info.parameters[name].kind != "flag" or parameter:  # In a request message, a false flag is an absent one.
            converted[name] = parameter
    if not isinstance(algorithm, str):
        raise make_error("algorithm", algorithm, "must be a name, such as 'v1'")
    return Request(
        distribution,
        converted,
        shape,
        get_dtype(info.default_dtype) if dtype is None else _convert_dtype(dtype),
        convert_seed(seed, algorithm),
        convert_steps("path", path),
        _convert_string("algorithm", algorithm) or "v1",
        slices,
        result_shape,
        None if keys is None else _convert_keys(keys, allow_cuda),
    )


# Calls that other libraries interpret differently.


def _check_truncated_normal(parameters: dict[str, Any], shape: Any) -> None:
    if (parameters["low"] is None) == (parameters["high"] is None):
        return
    given, missing, sign = ("low", "high", "+") if parameters["high"] is None else ("high", "low", "-")
    raise make_error(
        given,
        parameters[given],
        f"requires {missing}; pass {missing}={sign.strip('+')}math.inf for no bound on that side, "
        f"or {missing}=loc {sign} 2 * scale",
    )


def _check_permutation(parameters: dict[str, Any], shape: Any) -> None:
    if parameters["n"] is not None:
        parameters["n"] = _convert_parameter("n", parameters["n"], CATALOGUE["permutation"].parameters["n"], (), ())
    elif not isinstance(shape, int | tuple) and _is_collection(shape):
        raise make_error(
            "shape",
            shape,
            "must be an integer or a tuple for permutation, which returns indices; for the equivalent of "
            "numpy.random.Generator.permutation(x), use numpy.asarray(x)[client.permutation(len(x))]",
        )


CALL_CHECKS: dict[str, Callable[[dict[str, Any], Any], None]] = {
    "truncated_normal": _check_truncated_normal,
    "permutation": _check_permutation,
}


# Shapes, seeds, paths and dtypes.


def convert_integer(name: str, value: Any, minimum: int, maximum: int, expected: str = "an integer") -> int:
    _check_unmasked(name, value)
    if _pytorch.is_tensor(value) and not value.is_cuda:
        value = import_tensor(name, value, writable=False)
    try:
        integer = int(operator.index(value))
    except TypeError:
        raise make_error(name, value, f"must be {expected}") from None
    if not minimum <= integer <= maximum:
        raise make_error(name, integer, f"must be from {minimum} to {maximum}")
    return integer


def convert_chunk_options(offset: Any, max_elements: Any) -> tuple[int, int]:
    return convert_integer("offset", offset, 0, _MAX_INT64), convert_integer(
        "max_elements", max_elements, 0, _MAX_INT64
    )


def convert_shape(shape: Any) -> tuple[int, ...]:
    sizes = _list_items("shape", shape)
    if all(type(size) is int and 0 <= size <= _MAX_INT64 for size in sizes):
        return sizes
    return tuple(convert_integer("shape", size, 0, _MAX_INT64, "an integer or a tuple of integers") for size in sizes)


def convert_seed(seed: Any, algorithm: str = "v1") -> Seed:
    if seed is None:
        return generate_seed(algorithm)
    if not _is_collection(seed):
        return _convert_step("seed", seed)
    items = _list_items("seed", seed)
    if len(items) != 2:
        raise make_error("seed", seed, f"a pair must have 2 integers, got {len(items)}; put the others in path")
    first, second = (convert_integer("seed", item, _MIN_INT64, _MAX_UINT64, "a pair of integers") for item in items)
    return first, second


def convert_steps(name: str, steps: Any) -> tuple[Step, ...]:
    return tuple(_convert_step(name, step) for step in _list_items(name, steps))


def _convert_step(name: str, value: Any) -> Step:
    if type(value) is int and _MIN_INT64 <= value <= _MAX_UINT64:
        return value
    if isinstance(value, str):
        return _convert_string(name, value)
    return convert_integer(name, value, _MIN_INT64, _MAX_UINT64, "an integer or a string")


def _convert_string(name: str, value: str) -> str:
    try:
        return value.encode().decode()  # Also converts a subclass to str.
    except UnicodeEncodeError as error:
        raise make_error(name, value, f"must be valid Unicode: {error.reason}") from None


def _is_collection(value: Any) -> bool:
    if isinstance(value, int | str):
        return False
    return isinstance(value, Iterable) and not isinstance(value, _STRING_TYPES) and getattr(value, "ndim", 1) != 0


def _list_items(name: str, value: Any) -> tuple[Any, ...]:
    """Returns the items of an ordered, one-dimensional collection, or else `value` as the only item."""
    if type(value) in (tuple, list):
        return tuple(value)
    if not _is_collection(value):
        return (value,)
    if isinstance(value, Mapping):
        raise make_error(name, value, "must be a sequence, since iterating over a mapping drops its values")
    if isinstance(value, Set) and not isinstance(value, KeysView):
        raise make_error(name, value, "must be a sequence, since a set has no order")
    if getattr(value, "ndim", 1) != 1:
        raise make_error(name, value, "must have one axis")
    return tuple(value)


def _convert_dtype(dtype: Any) -> np.dtype[Any]:
    name = dtype.strip().lower() if isinstance(dtype, str) else _pytorch.find_dtype_name(dtype)
    if name in DTYPE_NUMBERS:
        return get_dtype(name)
    try:
        native = find_native_dtype(np.dtype(dtype))
    except (SyntaxError, TypeError, ValueError):  # NumPy parses a string with commas as Python.
        native = None
    if native is None:
        raise make_error("dtype", name or dtype, _DTYPE_CONDITION)
    return native


# Keys.


def _convert_keys(keys: Any, allow_cuda: bool) -> Any:
    """Returns `Keys`, or a `CudaTensor`."""
    if type(keys) in (list, tuple):
        return _convert_key_items(keys)
    if not (hasattr(keys, "__array__") or hasattr(keys, "__dlpack_device__")):
        if not _is_collection(keys):
            raise make_error("keys", keys, _KEYS_CONDITION)
        return _convert_key_items(_list_items("keys", keys))
    values = _read_key_array(keys)
    layout = get_layout(values)
    if layout.ndim not in (1, 2):
        raise make_error("keys", layout, "must have the shape [n] or [n, m]")
    if isinstance(values, np.ndarray) and (values.dtype.kind in "OTU" or values.shape == (0,)):
        return _convert_key_items(values.tolist())
    if layout.dtype.kind not in "iu":
        raise make_error("keys", layout, "must hold integers or strings")
    if not isinstance(values, CudaTensor):
        return np.asarray(values, find_native_dtype(values.dtype), order="C")
    if not allow_cuda:
        raise make_error("keys", values, _CUDA_CONDITION)
    _check_row_major("keys", keys, values)
    return values


def _read_key_array(keys: Any) -> Array | CudaTensor:
    _check_unmasked("keys", keys)
    if not isinstance(keys, np.ndarray) and hasattr(keys, "__dlpack_device__"):
        try:
            return import_tensor("keys", keys, writable=False)
        except InvalidRequestError:
            # DLPack has no strings, so an Arrow array of them requires `__array__`.
            if _pytorch.is_tensor(keys) or not hasattr(keys, "__array__"):
                raise
    try:
        values = np.asanyarray(keys)
    except (TypeError, ValueError) as error:
        raise make_error("keys", keys, f"{_KEYS_CONDITION}: {error}") from None
    _check_unmasked("keys", values)
    return np.asarray(values)


def _convert_key_items(items: Sequence[Any]) -> Keys:
    """Returns the most compact form. Only keys of unusual types, and invalid ones, are converted one by one."""
    if (compact_keys := _find_compact_keys(items)) is not None:
        return compact_keys
    keys = tuple(items)
    if not _are_canonical_tuples(keys):
        keys = tuple(convert_steps(f"keys[{index}]", key) for index, key in enumerate(keys))
    step_counts = set(map(len, keys))
    compact_keys = _find_compact_keys(list(itertools.chain.from_iterable(keys))) if len(step_counts) == 1 else None
    if compact_keys is not None and step_counts == {1}:
        return compact_keys
    return compact_keys.reshape(len(keys), -1) if isinstance(compact_keys, np.ndarray) else keys


def _are_canonical_tuples(keys: Sequence[Any]) -> bool:
    if set(map(type, keys)) != {tuple}:
        return False
    steps = list(itertools.chain.from_iterable(keys))
    strings, others = [step for step in steps if type(step) is str], [step for step in steps if type(step) is not str]
    return _find_compact_keys(strings) is not None and _find_compact_keys(others) is not None


def _find_compact_keys(items: Sequence[Any]) -> tuple[str, ...] | Array | None:
    """Returns None unless all items are valid strings, or are integers that one dtype holds."""
    item_types = set(map(type, items))
    if item_types <= {str}:
        with contextlib.suppress(UnicodeEncodeError):
            "".join(items).encode()
            return tuple(items)
    elif item_types == {int}:
        for dtype in (np.int64, np.uint64):
            with contextlib.suppress(OverflowError):
                return np.array(items, dtype)
    return None


# Parameters.


def _convert_parameter(
    name: str, value: Any, info: ParameterInfo, shape: tuple[int, ...], window: tuple[Slice, ...]
) -> Parameter | CudaTensor:
    if type(value) in (int, float, bool):
        return _convert_scalar(name, value, info)
    values = _read_values(name, value)
    if isinstance(values, CudaTensor):
        if not info.accepts_array:
            raise make_error(name, value, "must be a scalar in host memory")
        _check_row_major(name, value, values)
        return values
    if values.ndim == 0 or (values.size == 1 and not info.accepts_array):
        return _convert_scalar(name, values.item(), info)
    if not info.accepts_array:
        raise make_error(name, value, "must be a scalar")
    dtype = find_native_dtype(values.dtype)
    if info.kind == "real":
        return _convert_reals(name, values) if dtype is None else np.asarray(values, dtype, order="C")
    # The engine converts a float array to int64, so larger floats take the exact conversion.
    if dtype is not None and (dtype.kind in "biu" or not (values.astype(np.float64, copy=False) >= 2.0**63).any()):
        return np.asarray(values, dtype, order="C")
    return _convert_integers(name, values, info, shape, window)


def _check_row_major(name: str, value: Any, tensor: CudaTensor) -> None:
    if not tensor.layout.flags.c_contiguous:
        raise make_error(name, value, "must be contiguous and row-major if it is in GPU memory")


def _convert_scalar(name: str, value: Any, info: ParameterInfo) -> int | float:
    if info.row_axes:
        raise make_error(name, value, f"must be an array with {info.row_axes} or more axes")
    if info.kind == "real":
        return value if type(value) is float else convert_real(name, value)
    integer = _convert_integral(name, value, info)
    if info.kind == "flag" and integer not in (0, 1):
        raise make_error(name, value, "must be True or False")
    return integer


def _is_real_type(value_type: type) -> bool:
    return issubclass(value_type, numbers.Real | Decimal | np.bool_) and not issubclass(value_type, np.timedelta64)


def convert_real(name: str, value: Any) -> float:
    """Returns the nearest float64."""
    if not _is_real_type(type(value)):
        raise make_error(name, value, _NUMBERS_CONDITION)
    try:
        with np.errstate(over="ignore"):
            real = float(value)
    except (OverflowError, ValueError):
        real = math.inf
    else:
        if not math.isinf(real) or real == value:
            return real
    raise make_error(name, value, "must be within the range of float64")


def _convert_integral(name: str, value: Any, info: ParameterInfo) -> int:
    if type(value) is not int:
        if not math.isfinite(convert_real(name, value)) or int(value) != value:
            raise make_error(name, value, "must be True or False" if info.kind == "flag" else "must be an integer")
        value = int(value)
    if not _MIN_INT64 <= value <= info.max_integer:
        raise make_error(name, value, f"must be from {_MIN_INT64} to {info.max_integer}")
    return int(value)


def _convert_reals(name: str, values: Array) -> Array:
    items = values.ravel().tolist()
    reals = (item if type(item) is float else convert_real(name, item) for item in items)
    return np.fromiter(reals, np.float64, len(items)).reshape(values.shape)


def _convert_integers(
    name: str, values: Array, info: ParameterInfo, shape: tuple[int, ...], window: tuple[Slice, ...]
) -> int | Array:
    integers = [_convert_integral(name, item, info) for item in values.ravel().tolist()]
    minimum, maximum = min(integers, default=0), max(integers, default=0)
    if maximum <= _MAX_INT64 or (minimum >= 0 and maximum <= _MAX_UINT64):
        return np.array(integers, np.int64 if maximum <= _MAX_INT64 else np.uint64).reshape(values.shape)
    if minimum != maximum:
        raise make_error(name, integers, "the elements must all fit int64, all fit uint64, or all be 2**64")
    # No dtype holds 2**64, so it becomes a scalar, and the engine cannot check the array's shape.
    window_shape = (*(entry.size for entry in window), *shape[len(window) :])
    axes = zip(reversed(values.shape), reversed(shape), reversed(window_shape), strict=False)
    if values.ndim > len(shape) or any(
        size not in (1, full_size, window_size) for size, full_size, window_size in axes
    ):
        raise make_error(name, values, f"must broadcast against shape {shape}")
    return maximum


def _check_unmasked(name: str, value: Any) -> None:
    if has_masked_elements(value):
        raise make_error(name, value, "must have no masked elements")


def _read_values(name: str, value: Any, depth: int = 0) -> Array | CudaTensor:
    """Returns the exact values. Where no supported dtype holds them all, the dtype is `object`."""
    _check_unmasked(name, value)
    if isinstance(value, (*_STRING_TYPES, Mapping, Set)) or depth > _MAX_NESTING_DEPTH:
        raise make_error(name, value, _NUMBERS_CONDITION)
    if not isinstance(value, np.ndarray | np.generic):
        if hasattr(value, "__dlpack_device__"):
            return import_tensor(name, value, writable=False)
        if isinstance(value, Sequence) and not isinstance(value, memoryview | std_array.array):
            return _read_sequence(name, value, depth)
    try:
        values = np.asanyarray(value)
    except (TypeError, ValueError) as error:
        raise make_error(name, value, f"{_NUMBERS_CONDITION}: {error}") from None
    _check_unmasked(name, values)  # `value.__array__` can return a masked array.
    values = np.asarray(values)
    if find_native_dtype(values.dtype) is not None or values.dtype == object:
        return values
    if values.dtype.kind == "f" or values.dtype.type.__module__ == "ml_dtypes":  # Such as longdouble or float8.
        return values.astype(object)
    raise make_error(name, value, _NUMBERS_CONDITION)


def _read_sequence(name: str, sequence: Sequence[Any], depth: int) -> Array:
    """`numpy.asarray` would round mixed integers through float64, and drop the masks of nested arrays."""
    item_types = set(map(type, sequence))
    if item_types <= {float} or item_types == {bool}:
        return np.array(sequence)
    if item_types == {int} and min(sequence) >= _MIN_INT64 and max(sequence) <= _MAX_INT64:
        return np.array(sequence, np.int64)
    if all(map(_is_real_type, item_types)):
        is_one_numpy_type = len(item_types) == 1 and isinstance(sequence[0], np.generic)
        return _read_host_values(name, np.fromiter(sequence, item_types.pop() if is_one_numpy_type else object), depth)
    rows = [_read_host_values(name, item, depth + 1) for item in sequence]
    if len({row.shape for row in rows}) > 1:
        raise make_error(name, sequence, "its items must all have the same shape")
    if len({row.dtype for row in rows}) > 1:
        rows = [row.astype(object) for row in rows]
    try:
        return np.stack(rows)
    except (IndexError, ValueError) as error:  # It has too many axes.
        raise make_error(name, sequence, str(error)) from None


def _read_host_values(name: str, value: Any, depth: int = 0) -> Array:
    values = _read_values(name, value, depth)
    if isinstance(values, CudaTensor):
        raise make_error(name, value, "must be in host memory" + " if it is an item of a sequence" * (depth > 0))
    return values


# Results.


def convert_result(result: Any, request: Request) -> Array:
    """Returns the result of `request` as a row-major array in native byte order."""
    values = _read_host_values("result", result)
    if values.size != request.size or find_native_dtype(values.dtype) != request.dtype:
        raise make_error("result", values, f"must have the request's {request.size} elements of {request.dtype}")
    return np.asarray(values, request.dtype, order="C")


def get_layout(view: Array | CudaTensor) -> Array:
    return view.layout if isinstance(view, CudaTensor) else view


def convert_out(out: Any, request: Request | None = None) -> Array | CudaTensor:
    """Returns a writable view of `out`, which can hold the result of `request`."""
    view: Array | CudaTensor
    if isinstance(out, np.ndarray):
        _check_unmasked("out", out)
        view = np.asarray(out)
    elif isinstance(out, np.generic):
        raise make_error("out", out, "must be an array, since a NumPy scalar is immutable; index with a[0, ...]")
    elif hasattr(out, "__dlpack_device__"):
        view = import_tensor("out", out, writable=True)
    else:
        raise make_error("out", out, f"must be a NumPy array or a DLPack tensor, got {type(out).__name__}")
    layout = get_layout(view)
    dtype = find_native_dtype(layout.dtype)
    if dtype is None:
        raise make_error("out", out, f"its dtype {_DTYPE_CONDITION}")
    if has_internal_overlap(layout):
        raise make_error("out", out, f"its elements must not overlap in memory, got byte strides {layout.strides}")
    if not layout.flags.writeable:
        raise make_error("out", out, "must be writable, but is read-only")
    if request is not None and layout.shape != request.result_shape:
        raise make_error("out", out, f"must have the result's shape {request.result_shape}, got {layout.shape}")
    if request is not None and dtype != request.dtype:
        raise make_error("out", out, f"must have the request's dtype {request.dtype}, got {dtype}")
    return view


def check_parameter_devices(request: Request, out_view: Array | CudaTensor | None) -> None:
    for name, value in get_inputs(request).items():
        if not isinstance(value, CudaTensor):
            continue
        if not isinstance(out_view, CudaTensor):
            raise make_error(name, value, _CUDA_CONDITION)
        if value.device_id != out_view.device_id:
            raise make_error(name, value, f"must be on the GPU of out, {out_view.device_id}, got GPU {value.device_id}")
        if np.shares_memory(value.layout, out_view.layout):
            raise make_error(name, value, "must not overlap out in GPU memory; pass a copy")


def has_internal_overlap(layout: Array) -> bool:
    """Exact, and reads no element. Two overlapping elements have a first axis on which their indices differ."""
    if layout.flags.c_contiguous or layout.flags.f_contiguous:
        return False
    subarrays = (layout[(0,) * axis] for axis in range(layout.ndim))
    return any(np.shares_memory(subarray[:1], subarray[1:]) for subarray in subarrays)
