"""Views of a sharded parameter, for `initialize_`.

`DTensor` gathers a copy for a view that cuts across its shards, so `weight[padding_index].zero_()` silently does
nothing. A `ShardView` records the view instead. A write to it runs on a staging buffer of the global rows that it
spans, from which each rank keeps its own elements.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.distributed.tensor import DTensor
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from ._shards import list_blocks

_aten = torch.ops.aten
# With the pointwise operators, these compute each element without reading the others.
_ELEMENTWISE_OPERATORS = (_aten.copy_, _aten.fill_, _aten.zero_, torch.ops.variate.fill_)


class ShardView(Tensor):
    """The view of `base`'s global tensor that `geometry`, a meta tensor, describes."""

    base: DTensor
    geometry: Tensor
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, base: DTensor, geometry: Tensor) -> "ShardView":
        view = Tensor._make_wrapper_subclass(
            cls, geometry.shape, geometry.stride(), geometry.storage_offset(), dtype=base.dtype, device=base.device
        )
        view.base, view.geometry = base, geometry
        return view

    @classmethod
    def __torch_dispatch__(cls, operator: OpOverload, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return run_on_global_tensors(operator, args, kwargs or {})

    def __repr__(self) -> str:
        return f"ShardView(shape={tuple(self.shape)}, base_shape={tuple(self.base.shape)})"


def requires_global_tensors(operator: OpOverload, args: Any, kwargs: Any, is_parameter: Callable[[Any], bool]) -> bool:
    """Returns whether `DTensor`'s own dispatch would lose a write to a parameter, or reject the operator."""
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
    if any(isinstance(tensor, ShardView) for tensor in tensors):
        return True
    if operator.is_view:
        is_alias = operator in (_aten.detach.default, _aten.alias.default)
        return not is_alias and isinstance(args[0], DTensor) and is_parameter(args[0])
    if not any(isinstance(each, DTensor) and is_parameter(each) for each in _list_written(operator, args, kwargs)):
        return False
    return not _is_elementwise(operator) or any(not isinstance(each, DTensor) and each.ndim > 0 for each in tensors)


def run_on_global_tensors(operator: OpOverload, args: Any, kwargs: Any) -> Any:
    """Runs `operator` as if each `DTensor` and `ShardView` were a plain tensor."""
    if operator.is_view:
        source = _as_shard_view(args[0])
        results = operator(source.geometry, *args[1:], **kwargs)
        # `reshape` and the like may copy, and a view as another dtype has other offsets.
        if all(
            torch._C._is_alias_of(each, source.geometry) and each.dtype == source.dtype for each in tree_leaves(results)
        ):
            return tree_map_only(Tensor, lambda geometry: ShardView(source.base, geometry), results)
        if operator.overloadpacket is _aten.view:
            raise NotImplementedError(f"initialize_ cannot view a sharded {source.dtype} parameter as another dtype")
    if torch.Tag.inplace_view in operator.tags:
        raise NotImplementedError(f"initialize_ cannot apply {operator}, which changes a sharded parameter's layout")

    written_ids = set(map(id, _list_written(operator, args, kwargs)))
    originals: dict[int, Tensor] = {}
    with contextlib.ExitStack() as stack:

        def replace(tensor: Tensor) -> Tensor:
            is_written = id(tensor) in written_ids
            must_gather = not (is_written and _is_elementwise(operator))
            staged = stack.enter_context(stage(tensor, must_gather=must_gather, is_written=is_written))
            originals[id(staged)] = tensor if is_written else staged
            return staged

        args, kwargs = tree_map_only((DTensor, ShardView), replace, (args, kwargs))
        return tree_map(lambda result: originals.get(id(result), result), operator(*args, **kwargs))


@contextlib.contextmanager
def stage(tensor: Tensor, *, must_gather: bool, is_written: bool) -> Iterator[Tensor]:
    """Yields a plain copy of `tensor`. Unless `must_gather`, only this rank's elements have their values."""
    view = _as_shard_view(tensor)
    base = view.base
    if view.numel() == 0:
        yield torch.empty(view.shape, dtype=base.dtype, device=base.device)
        return
    # A row is an index of the axis that is outermost in memory.
    axes = [axis for axis in range(base.ndim) if base.shape[axis] > 1]
    row_axis = max(axes, key=base.stride, default=None)
    row_stride = 1 if row_axis is None else base.stride(row_axis)
    first_offset = int(view.storage_offset())
    last_offset = first_offset + sum(
        (size - 1) * stride for size, stride in zip(view.shape, view.stride(), strict=True)
    )
    rows = slice(first_offset // row_stride, last_offset // row_stride + 1)
    bounds = tuple(rows if axis == row_axis else slice(0, size) for axis, size in enumerate(base.shape))
    buffer_shape = [bound.stop - bound.start for bound in bounds]
    buffer = torch.empty_strided(buffer_shape, base.stride(), dtype=base.dtype, device=base.device)

    local_tensor = base._local_tensor.detach()
    pairs = []  # Views of the same elements in `buffer` and in the local tensor.
    for local_index, window in list_blocks(base):
        common = [slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(window, bounds, strict=True)]
        if all(each.start < each.stop for each in common):
            pairs.append(
                (buffer[_subtract_starts(common, bounds)], local_tensor[local_index][_subtract_starts(common, window)])
            )
    if must_gather:
        buffer.copy_(base.detach().full_tensor()[bounds])
    else:
        buffer.zero_()
        for staged, local in pairs:
            staged.copy_(local)
    yield buffer.as_strided(view.shape, view.stride(), first_offset - rows.start * row_stride)
    if is_written:
        for staged, local in pairs:
            local.copy_(staged)


def _subtract_starts(window: list[slice], origin: tuple[slice, ...]) -> tuple[slice, ...]:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(window, origin, strict=True))


def _as_shard_view(tensor: Any) -> ShardView:
    if isinstance(tensor, ShardView):
        return tensor
    return ShardView(tensor, torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta"))


def _is_elementwise(operator: OpOverload) -> bool:
    return torch.Tag.pointwise in operator.tags or operator.overloadpacket in _ELEMENTWISE_OPERATORS


def _list_written(operator: OpOverload, args: Any, kwargs: Any) -> list[Any]:
    return tree_leaves(
        [
            args[index] if index < len(args) else kwargs.get(argument.name)
            for index, argument in enumerate(operator._schema.arguments)
            if argument.alias_info is not None and argument.alias_info.is_write
        ]
    )
