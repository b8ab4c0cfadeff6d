"""Finds the parameter or buffer of which a tensor is an alias or a view."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.distributed.tensor import DTensor

from ._shard_views import ShardView

# The names under which `torch.compile` and activation checkpointing hold the module that they wrap.
_WRAPPED_MODULE_NAMES = ("_orig_mod", "_checkpoint_wrapped_module")


class NamedTensor(NamedTuple):
    name: str
    tensor: Tensor


def find_wrapped_name(module: nn.Module) -> str | None:
    """Returns the name of the only child of a module that merely wraps it, or None for any other module."""
    if isinstance(module, nn.parallel.DistributedDataParallel | nn.DataParallel):
        return "module"
    return next((name for name in _WRAPPED_MODULE_NAMES if name in module._modules), None)


def iterate_tensors(module: nn.Module, prefix: str = "") -> Iterator[NamedTensor]:
    """Yields the parameters and buffers, under the names that they have without wrappers."""
    for name, tensor in itertools.chain(module._parameters.items(), module._buffers.items()):
        if tensor is not None and not nn.parameter.is_lazy(tensor):
            yield NamedTensor(prefix + name, tensor)
    wrapped_name = find_wrapped_name(module)
    for name, child in module.named_children():
        yield from iterate_tensors(child, prefix if name == wrapped_name else f"{prefix}{name}.")


class ParameterIndex:
    """A tied parameter has its first name."""

    def __init__(self, entries: Iterable[NamedTensor]) -> None:
        # The keys hash by identity. Several parameters can share a storage, as in a flattened LSTM.
        self._entries: dict[torch.UntypedStorage, list[NamedTensor]] = {}
        for entry in entries:
            if entry.tensor.layout == torch.strided:
                self._entries.setdefault(get_local_tensor(entry.tensor).untyped_storage(), []).append(entry)

    def find(self, tensor: Tensor) -> NamedTensor | None:
        local_tensor = get_local_tensor(tensor)
        if local_tensor.layout != torch.strided:
            return None
        entries = self._entries.get(local_tensor.untyped_storage(), ())
        if entries and entries[0].tensor is tensor:
            return entries[0]
        start, stop = _get_byte_range(local_tensor)
        enclosing = None
        for entry in entries:
            candidate = get_local_tensor(entry.tensor)
            if candidate.untyped_storage() is not local_tensor.untyped_storage():  # Its `.data` was replaced.
                continue
            candidate_start, candidate_stop = _get_byte_range(candidate)
            if (candidate_start, candidate_stop) == (start, stop):
                return entry
            if enclosing is None and candidate_start <= start and (stop <= candidate_stop or start == stop):
                enclosing = entry
        return enclosing


def get_local_tensor(tensor: Tensor) -> Tensor:
    if isinstance(tensor, ShardView):
        tensor = tensor.base
    return tensor._local_tensor if isinstance(tensor, DTensor) else tensor


def _get_byte_range(tensor: Tensor) -> tuple[int, int]:
    """Returns the half-open range that `tensor` spans in its storage."""
    start = int(tensor.storage_offset())
    span = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return start * tensor.itemsize, (start + (span if tensor.numel() else 0)) * tensor.itemsize
