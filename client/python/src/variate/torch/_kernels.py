"""The operators on real CPU and CUDA tensors, below autograd and every tensor subclass.

Each first offers its arguments to the engine as they are, since converting them takes longer than a small fill.
"""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor

from variate_engine import Engine, InvalidArgumentError, TensorEngine

from .._distributions import CATALOGUE
from .._dtypes import DTYPE_NUMBERS
from .._errors import InvalidRequestError, make_error
from .._inputs import CALL_CHECKS, convert_integer, create_request, has_internal_overlap
from .._pytorch import check_storage
from ._cuda import prepare_launch

_DTYPE_NUMBERS = {getattr(torch, name): number for name, number in DTYPE_NUMBERS.items()}
_HALF_DTYPES = (torch.bfloat16, torch.float16)
_FLOAT_DTYPES = (*_HALF_DTYPES, torch.float32, torch.float64)
_STEP_TYPES = "an integer or an int64 tensor with no axes"

_get_engine = functools.cache(Engine)
try_fill = TensorEngine(Tensor, _DTYPE_NUMBERS, lambda: _get_engine(torch.get_num_threads()), prepare_launch).try_fill


def fill(
    out: Tensor,
    distribution: str,
    parameters: dict[str, Any],
    keys: Any,
    seed: Any,
    path: Any,
    step: Any,
    algorithm: Any,
    shape: Any,
    window: Any,
) -> None:
    if distribution not in CATALOGUE:
        raise make_error("distribution", distribution, f"must be one of {', '.join(CATALOGUE)}")
    if distribution in CALL_CHECKS:
        parameters = dict.fromkeys(CATALOGUE[distribution].parameters) | parameters
        CALL_CHECKS[distribution](parameters, out.shape)
    if (
        shape is not None
        or window is not None
        or not try_fill(out, distribution, parameters, keys, seed, path, step, algorithm, None, (), False)
    ):
        _convert_and_fill(out, distribution, parameters, keys, seed, path, step, algorithm, shape, window)
    torch._C._increment_version((out,))


def apply_dropout(input: Tensor, p: float, seed: Any, path: Any, step: Any, shape: Any, window: Any) -> Tensor:
    if input.dtype not in _FLOAT_DTYPES:
        raise _make_dtype_error("input.dtype", input.dtype, _FLOAT_DTYPES)
    parameters = {"input": input, "p": p}
    return _transform("dropout", parameters, None, seed, path, step, shape, window)


def round_stochastically(
    input: Tensor, dtype: torch.dtype, seed: Any, path: Any, step: Any, shape: Any, window: Any
) -> Tensor:
    if input.dtype != torch.float32:
        raise _make_dtype_error("input.dtype", input.dtype, (torch.float32,))
    if dtype not in _HALF_DTYPES:
        raise _make_dtype_error("dtype", dtype, _HALF_DTYPES)
    return _transform("stochastic_round", {"input": input}, dtype, seed, path, step, shape, window)


def sample_tokens(
    logits: Tensor, filters: dict[str, Any], keys: Any, seed: Any, path: Any, step: Any, algorithm: Any
) -> Tensor:
    *batch_shape, _ = logits.shape
    tokens = logits.new_empty(batch_shape, dtype=torch.int64)
    arguments = "multinomial", {"logits": logits, **filters}, keys, seed, path, step, algorithm
    if not try_fill(tokens, *arguments, (*batch_shape, 1), (), False):
        if not logits.is_meta:
            _check_tensor("logits", logits)
        _convert_and_fill(tokens.unsqueeze(-1), *arguments, None, None)
    return tokens


def _transform(
    operation: str,
    parameters: dict[str, Any],
    dtype: torch.dtype | None,
    seed: Any,
    path: Any,
    step: Any,
    shape: Any,
    window: Any,
) -> Tensor:
    try:
        out = torch.empty_like(parameters["input"], dtype=dtype, memory_format=torch.contiguous_format)
    except RuntimeError:
        _check_tensor("input", parameters["input"])
        raise
    if (
        shape is not None
        or window is not None
        or not try_fill(out, operation, parameters, None, seed, path, step, "v1", None, (), False)
    ):
        _convert_and_fill(out, operation, parameters, None, seed, path, step, "v1", shape, window)
    return out


def _convert_and_fill(
    out: Tensor,
    operation: str,
    parameters: dict[str, Any],
    keys: Any,
    seed: Any,
    path: Any,
    step: Any,
    algorithm: Any,
    shape: Any,
    window: Any,
) -> None:
    """Converts or rejects every argument, as the clients do. Tensors in GPU memory are never read here."""
    if out.is_meta:
        return
    if operation in CATALOGUE:
        for name in parameters.keys() - CATALOGUE[operation].parameters.keys():
            expected_names = ", ".join(CATALOGUE[operation].parameters)
            raise make_error(name, parameters[name], f"is not a parameter of {operation}, which has {expected_names}")
        distribution, inputs = operation, {name: value for name, value in parameters.items() if _is_cuda(value)}
        host_parameters = {name: value for name, value in parameters.items() if name not in inputs}
    else:
        distribution, inputs, host_parameters = "uniform", parameters, {}
    inputs = {name: _convert_input(name, value, out) for name, value in inputs.items()}
    _check_output(out)
    if window is not None and shape is None:
        raise make_error("window", window, "requires shape, the shape of the whole tensor")
    if isinstance(step, Tensor):
        _check_step(step, keys)
        step = _convert_input("step", step, out)

    request = create_request(
        distribution,
        host_parameters,
        out.shape if shape is None else shape,
        seed,
        path,
        None,
        window,
        algorithm,
        None if _is_cuda(keys) else keys,
    )
    if request.result_shape != out.shape:
        condition = f"must be the shape of the window of shape {request.shape}, which is {request.result_shape}"
        raise make_error("tensor.shape", tuple(out.shape), condition)
    path = request.path
    if step is not None and not isinstance(step, Tensor):
        path, step = (*path, convert_integer("step", step, -(2**63), 2**64 - 1, _STEP_TYPES)), None
    arguments = (
        operation,
        request.parameters | inputs,
        _convert_key_tensor(keys, out) if _is_cuda(keys) else request.keys,
        request.seed,
        path,
        step,
        request.algorithm,
        request.shape,
        request.window,
        True,
    )

    try:
        if try_fill(out, *arguments):
            return
        # `out` is not row-major, or overlaps an input.
        buffer = out.new_empty(out.shape)
        if not try_fill(buffer, *arguments):
            raise AssertionError(f"the engine did not accept the converted arguments of {operation}")
    except InvalidArgumentError as error:
        raise InvalidRequestError(str(error)) from None
    out.detach().copy_(buffer)


def _is_cuda(value: Any) -> bool:
    return isinstance(value, Tensor) and value.is_cuda


def _convert_input(name: str, value: Any, out: Tensor) -> Any:
    if not isinstance(value, Tensor):
        return value
    if value._is_zerotensor():  # A gradient without memory.
        return torch.zeros_like(value, memory_format=torch.contiguous_format)
    _check_tensor(name, value)
    if value.is_cuda and value.device != out.device:
        raise make_error(f"{name}.device", str(value.device), f"must be the CPU or the result's device, {out.device}")
    return value.detach().resolve_neg().contiguous()


def _convert_key_tensor(keys: Tensor, out: Tensor) -> Any:
    if keys.is_floating_point() or keys.dtype == torch.bool:
        raise make_error("keys.dtype", str(keys.dtype), "must be an integer dtype")
    return _convert_input("keys", keys, out)


def _check_step(step: Tensor, keys: Any) -> None:
    if step.dtype != torch.int64 or step.ndim != 0:
        raise make_error("step", step, f"must be {_STEP_TYPES}, got {step.dtype} of shape {tuple(step.shape)}")
    if keys is not None:
        raise make_error("step", step, "must not be a tensor if keys are given; make it a column of keys")


def _check_tensor(name: str, tensor: Tensor) -> None:
    if tensor.layout != torch.strided or tensor.is_nested:
        raise make_error(name, tensor, f"must be a dense tensor that is not nested, got layout {tensor.layout}")
    if not (tensor.is_cpu or tensor.is_cuda):
        raise make_error(f"{name}.device", str(tensor.device), "must be the CPU or a CUDA GPU")
    if tensor.dtype not in _DTYPE_NUMBERS:
        raise _make_dtype_error(f"{name}.dtype", tensor.dtype, tuple(_DTYPE_NUMBERS))
    try:
        check_storage(tensor)
    except BufferError as error:
        raise make_error(name, tensor, str(error)) from None


def _check_output(out: Tensor) -> None:
    _check_tensor("tensor", out)
    if out.is_contiguous():
        return
    # `Tensor.copy_` detects only strides of 0. This array has the same layout, and its elements are never read.
    layout = np.lib.stride_tricks.as_strided(np.empty(1, np.uint8), out.shape, out.stride())
    if has_internal_overlap(layout):
        raise make_error("tensor", out, f"its elements must not overlap in memory, got strides {out.stride()}")


def _make_dtype_error(name: str, dtype: Any, expected_dtypes: tuple[torch.dtype, ...]) -> InvalidRequestError:
    return make_error(name, str(dtype), f"must be {' or '.join(map(str, expected_dtypes))}")
