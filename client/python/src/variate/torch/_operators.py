"""The operators in `torch.ops.variate`. Their last arguments are the lists of `_packing.pack`."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from .._errors import make_error
from . import _kernels
from ._packing import unpack

_STRUCTURE = "str[] structure, SymInt[] integers"
_PACKED = f"{_STRUCTURE}, float[] reals, Tensor[] tensors"


@torch.library.custom_op(
    "variate::fill_", mutates_args=["out"], schema=f"(Tensor(a!) out, str distribution, {_PACKED}) -> ()"
)
def fill_(out: Tensor, distribution: str, *packed: Any) -> None:
    parameters = unpack(*packed)
    options = [parameters.pop(name) for name in ("keys", "seed", "path", "step", "algorithm", "shape", "window")]
    _kernels.fill(out, distribution, parameters, *options)


@torch.library.custom_op("variate::sample_tokens", mutates_args=(), schema=f"(Tensor logits, {_PACKED}) -> Tensor")
def sample_tokens(logits: Tensor, *packed: Any) -> Tensor:
    filters = unpack(*packed)
    options = [filters.pop(name) for name in ("keys", "seed", "path", "step", "algorithm")]
    return _kernels.sample_tokens(logits, filters, *options)


@torch.library.custom_op(
    "variate::dropout", mutates_args=(), schema=f"(Tensor input, float p, Tensor? step, {_STRUCTURE}) -> Tensor"
)
def dropout(input: Tensor, p: float, step: Tensor | None, *packed: Any) -> Tensor:
    return _kernels.apply_dropout(input, p, **{"step": step} | unpack(*packed))


@torch.library.custom_op(
    "variate::stochastic_round",
    mutates_args=(),
    schema=f"(Tensor input, ScalarType dtype, Tensor? step, {_STRUCTURE}) -> Tensor",
)
def stochastic_round(input: Tensor, dtype: torch.dtype, step: Tensor | None, *packed: Any) -> Tensor:
    return _kernels.round_stochastically(input, dtype, **{"step": step} | unpack(*packed))


def _check_no_meta_inputs(result: Tensor, inputs: Iterable[Tensor | None]) -> Tensor:
    """One meta tensor among the inputs selects the fake implementation, which would leave a real result unwritten."""
    for tensor in inputs:
        if tensor is not None and tensor.device.type == "meta" and result.device.type != "meta":
            raise make_error("argument.device", "meta", f"must be the CPU or the result's device, {result.device}")
    return result


@fill_.register_fake
def _fake_fill(out: Tensor, *arguments: Any) -> None:
    _check_no_meta_inputs(out, arguments[-1])


@sample_tokens.register_fake
def _fake_sample_tokens(logits: Tensor, *packed: Any) -> Tensor:
    return _check_no_meta_inputs(logits.new_empty(logits.shape[:-1], dtype=torch.int64), packed[-1])


@dropout.register_fake
def _fake_dropout(input: Tensor, p: float, step: Tensor | None, *packed: Any) -> Tensor:
    return _check_no_meta_inputs(input.new_empty(input.shape), [step])


@stochastic_round.register_fake
def _fake_stochastic_round(input: Tensor, dtype: torch.dtype, step: Tensor | None, *packed: Any) -> Tensor:
    return _check_no_meta_inputs(input.new_empty(input.shape, dtype=dtype), [step])


def _save_dropout_arguments(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    _, ctx.p, step, *ctx.packed = inputs
    ctx.save_for_backward(None if step is None else step.clone())  # The caller may increment it before backward.


def _compute_dropout_gradient(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    return dropout(gradient, ctx.p, *ctx.saved_tensors, *ctx.packed), None, None, None, None


dropout.register_autograd(_compute_dropout_gradient, setup_context=_save_dropout_arguments)
# The expected output is the input, so the gradient is that of `Tensor.to`.
stochastic_round.register_autograd(lambda _, gradient: (gradient.float(), None, None, None, None))
