"""The operators on a `DTensor`: each rank computes its own blocks, as windows of the global request."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Partial, Placement, Replicate, Shard
from torch.distributed.tensor.placement_types import _StridedShard

from .._distributions import CATALOGUE
from .._errors import make_error
from . import _functions, _operators
from ._packing import unpack
from ._shards import get_sharded_axis, list_blocks, select_block

_LINEAR_REDUCTIONS = ("sum", "avg")


def _register[F: Callable[..., Any]](operator: torch.library.CustomOpDef) -> Callable[[F], F]:
    def decorate(rule: F) -> F:
        def dispatch(_class: Any, _operator: Any, _types: Any, args: Sequence[Any], _kwargs: Any) -> Any:
            if not isinstance(args[0], DTensor):
                raise make_error("tensor", args[0], "must be a DTensor if another argument is one")
            return rule(*args)

        operator.register_torch_dispatch(DTensor, dispatch)
        return rule

    return decorate


@_register(_operators.fill_)
def _fill(out: DTensor, distribution: str, *packed: Any) -> None:
    _fill_shard(out, distribution, unpack(*packed))


@_register(_operators.sample_tokens)
def _sample_tokens(logits: DTensor, *packed: Any) -> Tensor:
    # A token depends on its whole row, so a sharded vocabulary is gathered.
    batch_axes = range(logits.ndim - 1)
    placements = [
        each if get_sharded_axis(each, logits.ndim) in batch_axes else Replicate() for each in logits.placements
    ]
    if tuple(placements) != logits.placements:
        logits = logits.redistribute(placements=placements)
    tokens = logits._local_tensor.new_empty(logits._local_tensor.shape[:-1], dtype=torch.int64)
    rows = _wrap(tokens.unsqueeze(-1), logits, (*logits.shape[:-1], 1))
    _fill_shard(rows, "multinomial", unpack(*packed) | {"logits": logits})
    return _wrap(tokens, logits, logits.shape[:-1])


@_register(_operators.dropout)
def _apply_dropout(input: DTensor, p: float, step: Tensor | None, *packed: Any) -> Tensor:
    # Dropout is linear, so the same mask applies to each term of a sum.
    return _transform(_functions.dropout, input, p, input.dtype, step, packed, _LINEAR_REDUCTIONS)


@_register(_operators.stochastic_round)
def _round_stochastically(input: DTensor, dtype: torch.dtype, step: Tensor | None, *packed: Any) -> Tensor:
    return _transform(_functions.stochastic_round, input, dtype, dtype, step, packed, ())


def _transform(
    function: Callable[..., Tensor],
    input: DTensor,
    argument: Any,
    dtype: torch.dtype,
    step: Tensor | None,
    packed: Sequence[Any],
    commuting_reductions: Sequence[str],
) -> Tensor:
    options = {"step": _gather(step)} | unpack(*packed)
    _remove_window(options)
    placements = [
        Replicate() if isinstance(each, Partial) and each.reduce_op not in commuting_reductions else each
        for each in input.placements
    ]
    if tuple(placements) != input.placements:
        input = input.redistribute(placements=placements)
    local_input, blocks = input._local_tensor.detach(), list_blocks(input)
    if len(blocks) == 1:
        result = function(local_input, argument, shape=input.shape, window=blocks[0].window, **options)
    else:
        result = local_input.new_empty(local_input.shape, dtype=dtype)
        for index, window in blocks:
            result[index] = function(local_input[index], argument, shape=input.shape, window=window, **options)
    return _wrap(result, input, input.shape)


def _fill_shard(out: DTensor, distribution: str, arguments: dict[str, Any]) -> None:
    _remove_window(arguments)
    # For each DTensor argument: its local tensor, and the axis of `out` that each of its sharded axes follows.
    aligned = {
        name: _align(value, out, *_get_alignment(distribution, name, value.ndim, out.ndim))
        for name, value in arguments.items()
        if isinstance(value, DTensor)
    }
    local_out, blocks = out._local_tensor.detach(), list_blocks(out)
    for block in blocks:
        local_arguments = {
            name: value[tuple(slice(None) if axis is None else block.local_index[axis] for axis in out_axes)]
            for name, (value, out_axes) in aligned.items()
        }
        _functions.fill_(
            select_block(local_out, block, len(blocks)),
            distribution,
            shape=out.shape,
            window=block.window,
            **arguments | local_arguments,
        )
    # The first term of a pending sum holds the value.
    for placement, index in zip(out.placements, out.device_mesh.get_coordinate() or (), strict=False):
        if isinstance(placement, Partial) and placement.reduce_op in ("sum", "product") and index > 0:
            local_out.fill_(0 if placement.reduce_op == "sum" else 1)


def _get_alignment(distribution: str, name: str, rank: int, out_rank: int) -> tuple[int, int]:
    """Returns the axis of `out` against which an argument's first axis broadcasts, and its count of such axes."""
    info = CATALOGUE.get(distribution)
    if name == "keys":
        return 0, 1
    if info is None or name not in info.parameters:
        return 0, 0
    axis_count = rank - info.parameters[name].row_axes
    return out_rank - info.by_rows - axis_count, axis_count


def _align(value: DTensor, out: DTensor, first_axis: int, axis_count: int) -> tuple[Tensor, list[int | None]]:
    """Shards `value` as `out` is, which communicates only if this rank lacks some of the elements that it requires."""
    out_axes: list[int | None] = [None] * value.ndim
    if value.device_mesh != out.device_mesh:
        return _gather(value), out_axes
    placements: list[Placement] = []
    for placement in out.placements:
        out_axis = get_sharded_axis(placement, out.ndim)
        axis = -1 if out_axis is None else out_axis - first_axis
        if not 0 <= axis < axis_count or value.shape[axis] != out.shape[first_axis + axis]:
            placements.append(Replicate())
            continue
        out_axes[axis] = out_axis
        is_strided = isinstance(placement, _StridedShard)
        placements.append(_StridedShard(axis, split_factor=placement.split_factor) if is_strided else Shard(axis))
    if tuple(placements) != value.placements:
        value = value.redistribute(placements=placements)
    return value._local_tensor, out_axes


def _gather(value: Any) -> Any:
    return value.full_tensor() if isinstance(value, DTensor) else value


def _remove_window(options: dict[str, Any]) -> None:
    for name in ("shape", "window"):
        if (value := options.pop(name, None)) is not None:
            raise make_error(name, value, "must be None for a DTensor, whose placements determine it")


def _wrap(local_tensor: Tensor, like: DTensor, shape: Sequence[int]) -> DTensor:
    """Returns a row-major `DTensor` with the mesh and the placements of `like`."""
    stride = torch._prims_common.make_contiguous_strides_for(shape)
    return DTensor.from_local(local_tensor, like.device_mesh, like.placements, shape=torch.Size(shape), stride=stride)
