"""The public functions. Each calls its kernel directly where it can, since the dispatcher takes longer than a small
fill, and otherwise calls its registered operator."""

import numbers
from typing import Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _increment_version, _len_torch_dispatch_stack
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

from .._distributions import CATALOGUE
from .._errors import make_error
from .._inputs import CALL_CHECKS, convert_seed, convert_steps
from .._types import PathLike, SeedLike, Shape, Values, Window
from . import _kernels, _operators  # noqa: F401  (Registers them.)
from ._autograd import ElementwiseFunction, TransformableFunction
from ._packing import pack

type Step = int | Tensor | None

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_UNCHECKED_DISTRIBUTIONS = frozenset(CATALOGUE.keys() - CALL_CHECKS.keys())
_IMMUTABLE_TYPES = frozenset((int, str))
_SEED_CONDITION = "must be given, since every rank, recomputation and replay must use the same seed"


def fill_[T: Tensor](
    tensor: T,
    distribution: str,
    *,
    seed: SeedLike = None,
    path: PathLike = (),
    step: Step = None,
    keys: Any = None,
    algorithm: str = "v1",
    shape: Shape | None = None,
    window: Window = None,
    **parameters: Any,
) -> T:
    """Fills `tensor` with `client.DISTRIBUTION(tensor.shape, dtype=tensor.dtype, ...)`, and returns it.

    Autograd treats it as an in-place operation under `torch.no_grad()`.

    Args:
        tensor: A tensor with any strides, or a `DTensor`, which gets its shard of the global result.
        distribution: The name of a method of `variate.Distributions`, whose `parameters` follow as keywords.
        seed: Required for a `DTensor` and under `torch.compile`. By default, a new one: see `variate.last_seed`.
        step: Appended to `path`. An integer, or an int64 tensor with no axes.
        keys: One key for each index of the first axis, which is appended to that row's path.
        shape: The shape of the whole tensor, if `tensor` is a plain tensor that holds its `window`.
    """
    # The common case, without the Python calls below, which would take longer than a small fill.
    if (
        type(tensor) in _PLAIN_TYPES
        and shape is None is window
        and distribution in _UNCHECKED_DISTRIBUTIONS
        and not (is_dynamo_compiling() or _len_torch_dispatch_stack())
        and tensor.is_leaf
        and _kernels.try_fill(tensor, distribution, parameters, keys, seed, path, step, algorithm, None, (), False)
    ):
        _increment_version((tensor,))
        return tensor
    is_direct = _is_direct(tensor)
    if tensor.requires_grad and torch.is_grad_enabled() and not _get_base(tensor).is_leaf:
        raise make_error("tensor", tensor, "must be a leaf, or its gradient would be wrong; pass tensor.detach()")
    if is_direct:
        _kernels.fill(tensor, distribution, parameters, keys, seed, path, step, algorithm, shape, window)
        return tensor
    check_seed(seed)
    options = {"keys": keys, "seed": seed, "path": path, "step": step, "algorithm": algorithm}
    with torch.no_grad():
        torch.ops.variate.fill_(tensor, distribution, *pack(parameters | options | {"shape": shape, "window": window}))
    return tensor


def dropout(
    input: Tensor,
    p: float = 0.5,
    training: bool = True,
    *,
    seed: SeedLike,
    path: PathLike = (),
    step: Step = None,
    shape: Shape | None = None,
    window: Window = None,
) -> Tensor:
    """Returns `input * bernoulli(input.shape, p=1 - p, path=[*path, step]) / (1 - p)`, or `input` unless `training`.

    The backward pass recomputes the mask, so none is stored. Equal `seed`, `path` and `step` give an equal mask: give
    each call site its own `path`, and each batch its own `step`. The other arguments are those of `fill_`.
    """
    if not training:
        return input
    check_seed(seed)
    if type(p) is not float:
        if not isinstance(p, (int, numbers.Real)):
            raise make_error("p", p, "must be a number from 0 to 1")
        p = float(p)
    is_direct = _is_direct(input)
    if is_direct and not _is_differentiating(input):
        return _kernels.apply_dropout(input, p, seed, path, step, shape, window)
    if not is_direct and not _is_transforming():
        return torch.ops.variate.dropout(input, p, *_pack_options(seed, path, step, shape, window))
    seed, path, step = _copy_stream(seed, path, step)

    def compute(tensor: Tensor) -> Tensor:
        if is_direct:
            return _kernels.apply_dropout(tensor, p, seed, path, step, shape, window)
        return torch.ops.variate.dropout(tensor, p, *_pack_options(seed, path, step, shape, window))

    def differentiate(tensor: Tensor) -> Tensor:
        return dropout(tensor, p, seed=seed, path=path, step=step, shape=shape, window=window)

    return (ElementwiseFunction if is_direct else TransformableFunction).apply(input, compute, differentiate)


def stochastic_round(
    input: Tensor,
    dtype: torch.dtype,
    *,
    seed: SeedLike,
    path: PathLike = (),
    step: Step = None,
    shape: Shape | None = None,
    window: Window = None,
) -> Tensor:
    """Rounds float32 to one of its two neighbors in `dtype`, bfloat16 or float16, so that the mean is `input`.

    Infinities and NaN pass through, and so does the gradient. The other arguments are those of `fill_`.
    """
    check_seed(seed)
    if _is_direct(input) and not _is_differentiating(input):
        return _kernels.round_stochastically(input, dtype, seed, path, step, shape, window)
    options = _pack_options(seed, path, step, shape, window)
    if not _is_transforming():
        return torch.ops.variate.stochastic_round(input, dtype, *options)
    return TransformableFunction.apply(
        input, lambda tensor: torch.ops.variate.stochastic_round(tensor, dtype, *options), lambda each: each.to(dtype)
    )


def sample_tokens(
    logits: Tensor,
    *,
    seed: SeedLike = None,
    keys: Any = None,
    temperature: Values | None = None,
    top_k: Values | None = None,
    top_p: Values | None = None,
    min_p: Values | None = None,
    path: PathLike = (),
    step: Step = None,
    algorithm: str = "v1",
) -> Tensor:
    """Returns one int64 token for each row of `logits`, whose last axis is the vocabulary.

    The filters apply in the order below. Each is a number, or has one value for each row.

    Args:
        keys: One key for each row, such as a request's seed and its token count, so that the row's token does not
            depend on the rest of the batch. By default, a row's stream depends on its index.
        temperature: Divides the logits; 0 is greedy.
        top_k: Keeps the k most probable tokens; all for 0 or -1.
        top_p: Keeps the fewest most probable tokens whose total probability reaches this.
        min_p: Keeps the tokens at least this fraction as probable as the most probable.
    """
    is_direct = _is_direct(logits)
    if logits.ndim == 0:
        raise make_error("logits", logits, "must have at least one axis")
    filters = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    if is_direct:
        return _kernels.sample_tokens(logits, filters, keys, seed, path, step, algorithm)
    check_seed(seed)
    options = {"keys": keys, "seed": seed, "path": path, "step": step, "algorithm": algorithm}
    return torch.ops.variate.sample_tokens(logits.detach(), *pack(filters | options))


def _is_direct(tensor: Tensor) -> bool:
    """Returns whether no compiler, subclass, mode or transform must observe an operator on `tensor`."""
    if type(tensor) in _PLAIN_TYPES:
        return not (is_dynamo_compiling() or _len_torch_dispatch_stack() or _are_functorch_transforms_active())
    if not isinstance(tensor, Tensor):
        raise make_error("tensor", tensor, "must be a torch.Tensor")
    return False


def _get_base(tensor: Tensor) -> Tensor:
    return tensor if tensor._base is None else tensor._base


def _is_differentiating(tensor: Tensor) -> bool:
    return (tensor.requires_grad and torch.is_grad_enabled()) or forward_ad._current_level >= 0


def _is_transforming() -> bool:
    """Returns whether forward-mode differentiation or a `torch.func` transform is running."""
    if is_dynamo_compiling():
        return False
    return forward_ad._current_level >= 0 or _are_functorch_transforms_active()


def check_seed(seed: SeedLike) -> None:
    if seed is None:
        raise make_error("seed", seed, _SEED_CONDITION)


def _copy_stream(seed: Any, path: Any, step: Any) -> tuple[Any, Any, Any]:
    """Returns equal values that the caller cannot modify before the backward pass."""
    if type(seed) is not int:
        seed = convert_seed(seed)
    if type(path) not in (list, tuple) or not _IMMUTABLE_TYPES.issuperset(map(type, path)):
        path = convert_steps("path", path)
    return seed, tuple(path), step.clone() if isinstance(step, Tensor) else step


def _pack_options(seed: Any, path: Any, step: Any, shape: Any, window: Any) -> tuple[Any, ...]:
    """Returns the last arguments of the operators `dropout` and `stochastic_round`."""
    options = {"seed": seed, "path": path, "shape": shape, "window": window}
    is_step_tensor = isinstance(step, Tensor)
    structure, integers, _, _ = pack(options if is_step_tensor else options | {"step": step}, allow_reals=False)
    return step if is_step_tensor else None, structure, integers
