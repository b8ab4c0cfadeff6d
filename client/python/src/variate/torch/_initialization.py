"""Runs a model's own initialization code, with its random operators served by Variate."""

import collections
import contextlib
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch._ops import OpOverload
from torch.distributed.tensor import DTensor
from torch.utils._python_dispatch import TorchDispatchMode

from .._errors import InvalidRequestError, make_error
from .._inputs import convert_seed
from .._types import SeedLike
from ._functions import check_seed, fill_
from ._parameter_index import NamedTensor, ParameterIndex, find_wrapped_name, get_local_tensor, iterate_tensors
from ._shard_views import ShardView, requires_global_tensors, run_on_global_tensors, stage

_aten = torch.ops.aten
_INTEGER_DISTRIBUTIONS = ("bernoulli", "geometric", "integers")
_patch_lock = threading.RLock()


def _describe_integers(tensor: Tensor, low: int = 0, high: int | None = None) -> tuple[str, dict[str, Any]]:
    """By default, `Tensor.random_` covers the integers from 0 that the dtype holds without gaps."""
    if high is None and tensor.is_floating_point():
        high = int(2 / torch.finfo(tensor.dtype).eps) + 1
    elif high is None:
        high = 2 if tensor.dtype == torch.bool else torch.iinfo(tensor.dtype).max + 1
    return "integers", {"low": low, "high": high}


# Maps an operator's positional arguments to a distribution and its parameters.
_DESCRIBE_DRAW: dict[OpOverload, Callable[..., tuple[str, dict[str, Any]]]] = {
    _aten.uniform_.default: lambda _, low=0.0, high=1.0: ("uniform", {"low": low, "high": high}),
    _aten.normal_.default: lambda _, mean=0.0, std=1.0: ("normal", {"loc": mean, "scale": std}),
    _aten.log_normal_.default: lambda _, mean=1.0, std=2.0: ("lognormal", {"loc": mean, "scale": std}),
    _aten.cauchy_.default: lambda _, median=0.0, sigma=1.0: ("cauchy", {"loc": median, "scale": sigma}),
    _aten.exponential_.default: lambda _, rate=1.0: ("exponential", {"scale": 1 / rate if rate else torch.inf}),
    _aten.geometric_.default: lambda _, p: ("geometric", {"p": p}),
    _aten.bernoulli_.float: lambda _, p=0.5: ("bernoulli", {"p": p}),
    _aten.bernoulli_.Tensor: lambda _, p: ("bernoulli", {"p": p}),
    _aten.random_.default: _describe_integers,
    _aten.random_.to: lambda tensor, high: _describe_integers(tensor, 0, high),
    getattr(_aten.random_, "from"): _describe_integers,
}


def initialize_[M: nn.Module](model: M, *, seed: SeedLike, init_fn: Callable[[nn.Module], object] | None = None) -> M:
    """Initializes `model` to values that do not depend on its sharding or its device, and returns it.

    Calls `init_fn(module)` for each submodule in the order of `Module.apply`, under `torch.no_grad()`. Each random
    in-place operator, and `nn.init.trunc_normal_`, becomes `fill_(tensor, ..., seed=seed, path=[name, ordinal])`:
    `name` is the qualified name of the parameter or buffer, and `ordinal` counts its draws from 0.

    Args:
        init_fn: By default, calls the module's `reset_parameters` or `_reset_parameters`, if it has one.

    Raises:
        NotImplementedError: `init_fn` uses another random operator, or draws into a temporary tensor.
    """
    check_seed(seed)
    tensors = list(iterate_tensors(model))
    for name, tensor in tensors:
        if tensor.is_meta:
            raise make_error(f"{name}.device", "meta", "has no memory; call model.to_empty(device=...) first")
    versions = [_get_version(tensor) for _, tensor in tensors]
    initialize_module = _reset_parameters if init_fn is None else init_fn

    def visit(module: nn.Module) -> None:
        if find_wrapped_name(module) is None:  # A wrapper forwards `reset_parameters` to its child.
            with _make_convolution_weight_contiguous(module):
                initialize_module(module)

    mode = _InitializationMode(model, ParameterIndex(tensors), convert_seed(seed))
    with torch.no_grad(), _replace_truncated_normal(mode), mode:
        model.apply(visit)

    if init_fn is None:
        unchanged = [
            entry
            for entry, version in zip(tensors, versions, strict=True)
            if not mode.draw_counts[entry.name] and _get_version(entry.tensor) == version
        ]
        _warn_of_missing_resets(model, unchanged)
    return model


def _get_version(tensor: Tensor) -> int | None:
    return None if tensor.is_inference() else tensor._version


def _warn_of_missing_resets(model: nn.Module, unchanged: list[NamedTensor]) -> None:
    # A reset that writes through `.data` leaves the version unchanged.
    reset_ids = {id(each) for module in model.modules() if _find_reset(module) for each in module._parameters.values()}
    names = [name for name, tensor in unchanged if isinstance(tensor, nn.Parameter) and id(tensor) not in reset_ids]
    if names:
        warnings.warn(
            f"initialize_ left {len(names)} parameters unchanged, the first being {names[0]}, since their modules have "
            "no reset_parameters; pass init_fn, such as a Hugging Face model's _init_weights",
            stacklevel=3,
        )


def _find_reset(module: nn.Module) -> Callable[[], object] | None:
    return getattr(module, "reset_parameters", None) or getattr(module, "_reset_parameters", None)


def _reset_parameters(module: nn.Module) -> None:
    if reset := _find_reset(module):
        reset()


@contextlib.contextmanager
def _make_convolution_weight_contiguous(module: nn.Module) -> Iterator[None]:
    """A convolution draws a channels-last weight into a temporary tensor, which has no name."""
    weight: Any = module._parameters.get("weight") if isinstance(module, nn.modules.conv._ConvNd) else None
    if type(weight) is not nn.Parameter or weight.is_contiguous():
        yield
        return
    original, weight.data = weight.data, weight.data.contiguous()
    try:
        yield
    finally:
        weight.data = original.copy_(weight)


class _InitializationMode(TorchDispatchMode):
    def __init__(self, model: nn.Module, index: ParameterIndex, seed: SeedLike) -> None:
        super().__init__()
        self._model, self._index, self._seed = model, index, seed
        self.draw_counts = collections.Counter[str]()

    def __torch_dispatch__(self, operator: OpOverload, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if operator in _DESCRIBE_DRAW:
            return self.draw(operator.overloadpacket.__name__, args[0], *_DESCRIBE_DRAW[operator](*args))
        if torch.Tag.nondeterministic_seeded in operator.tags:
            raise NotImplementedError(
                f"initialize_ cannot serve {operator}; init_fn must draw in place into a parameter or a buffer, with "
                "an operator such as normal_, uniform_ or nn.init.trunc_normal_"
            )
        if types and requires_global_tensors(operator, args, kwargs, lambda each: self._index.find(each) is not None):
            return run_on_global_tensors(operator, args, kwargs)
        return operator(*args, **kwargs)

    def draw(self, operator_name: str, tensor: Tensor, distribution: str, parameters: dict[str, Any]) -> Tensor:
        name, target = self._find_target(operator_name, tensor)
        path = name, self.draw_counts[name]
        self.draw_counts[name] += 1
        is_staged = isinstance(target, ShardView)
        try:
            with (
                stage(target, must_gather=False, is_written=True)
                if is_staged
                else contextlib.nullcontext(target) as out
            ):
                if distribution in _INTEGER_DISTRIBUTIONS and out.is_floating_point():
                    integers = torch.empty_like(out, dtype=torch.bool if distribution == "bernoulli" else torch.int64)
                    out.copy_(fill_(integers, distribution, seed=self._seed, path=path, **parameters))
                else:
                    fill_(out, distribution, seed=self._seed, path=path, **parameters)
        except InvalidRequestError as error:
            raise InvalidRequestError(f"{name}.{operator_name}: {error}") from None
        return tensor

    def _find_target(self, operator_name: str, tensor: Tensor) -> tuple[str, Tensor]:
        """Returns the name of the parameter that `tensor` is a view of, and the tensor to fill."""
        entry = self._index.find(tensor)
        if entry is None:  # `init_fn` may have replaced a parameter.
            self._index = ParameterIndex(iterate_tensors(self._model))
            entry = self._index.find(tensor)
        if entry is None:
            raise NotImplementedError(
                f"initialize_ cannot serve {operator_name} on a tensor of shape {tuple(tensor.shape)} that is not a "
                "view of one parameter or buffer of the model, since it has no name"
            )
        if not isinstance(entry.tensor, DTensor) or isinstance(tensor, DTensor | ShardView):
            return entry.name, tensor
        local_tensor = get_local_tensor(entry.tensor)
        if (tensor.shape, tensor.stride()) != (local_tensor.shape, local_tensor.stride()):
            raise NotImplementedError(
                f"initialize_ cannot serve {operator_name} on a view of {entry.name}.to_local(), which depends on the "
                "sharding; take the view of the parameter itself"
            )
        return entry.name, entry.tensor


@contextlib.contextmanager
def _replace_truncated_normal(mode: _InitializationMode) -> Iterator[None]:
    """`nn.init.trunc_normal_` is not an operator, and has no override hook. It looks up this helper on each call."""
    thread_id = threading.get_ident()

    def draw(tensor: Tensor, mean: float, std: float, a: float, b: float, generator: Any = None) -> Tensor:
        if threading.get_ident() != thread_id:
            return original(tensor, mean, std, a, b, generator)
        return mode.draw("trunc_normal_", tensor, "truncated_normal", {"loc": mean, "scale": std, "low": a, "high": b})

    with _patch_lock:
        original, nn.init._no_grad_trunc_normal_ = nn.init._no_grad_trunc_normal_, draw
        try:
            yield
        finally:
            nn.init._no_grad_trunc_normal_ = original
