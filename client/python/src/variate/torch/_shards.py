"""Which elements of a `DTensor`'s global tensor this rank holds."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor
from torch.distributed.tensor import DTensor, Placement, Shard
from torch.distributed.tensor.placement_types import _StridedShard

from .._errors import make_error


class Block(NamedTuple):
    """`local_tensor[local_index]` is `global_tensor[window]`. Each has one slice for each axis."""

    local_index: tuple[slice, ...]
    window: tuple[slice, ...]


class _Split(NamedTuple):
    """One mesh dimension's division of one axis."""

    shard_count: int
    shard_index: int
    split_factor: int


type _Ranges = list[tuple[int, int]]
"""Half-open, nonempty ranges of global indices, in their local order."""


def get_sharded_axis(placement: Placement, rank: int) -> int | None:
    return placement.dim % rank if isinstance(placement, Shard | _StridedShard) else None


def list_blocks(tensor: DTensor) -> list[Block]:
    """Returns the nonempty blocks of the local tensor. Only a strided placement gives more than one."""
    coordinate = tensor.device_mesh.get_coordinate()
    if coordinate is None:
        return []
    axes = []
    for axis, (size, local_size) in enumerate(zip(tensor.shape, tensor._local_tensor.shape, strict=True)):
        splits = [
            _Split(shard_count, shard_index, getattr(placement, "split_factor", 1))
            for placement, shard_count, shard_index in zip(
                tensor.placements, tensor.device_mesh.shape, coordinate, strict=True
            )
            if get_sharded_axis(placement, tensor.ndim) == axis
        ]
        # The two readings of a strided placement can differ if it is uneven.
        candidates = (_apply_splits(size, order) for order in (_order_as_fsdp(splits), splits))
        ranges = next((ranges for ranges in candidates if _count_indices(ranges) == local_size), None)
        if ranges is None:
            condition = f"must be this rank's shard of shape {tuple(tensor.shape)} under {tensor.placements}"
            raise make_error("tensor.to_local().shape", tuple(tensor._local_tensor.shape), condition)
        offsets = itertools.accumulate((stop - start for start, stop in ranges), initial=0)
        axes.append(list(zip(itertools.starmap(slice, itertools.pairwise(offsets)), ranges, strict=True)))
    return [
        Block(tuple(local for local, _ in entries), tuple(slice(*bounds) for _, bounds in entries))
        for entries in itertools.product(*axes)
    ]


def select_block(local_tensor: Tensor, block: Block, block_count: int) -> Tensor:
    return local_tensor if block_count == 1 else local_tensor[block.local_index]


def _order_as_fsdp(splits: Sequence[_Split]) -> list[_Split]:
    """FSDP over tensor parallelism marks its split as strided, meaning that it applies after the later ones."""
    if not splits:
        return []
    first, later = splits[0], _order_as_fsdp(splits[1:])
    is_contiguous = all(split.split_factor == 1 for split in later)
    if is_contiguous and first.split_factor == math.prod(split.shard_count for split in later):
        return [*later, first._replace(split_factor=1)]
    return [first, *later]


def _apply_splits(size: int, splits: Sequence[_Split]) -> _Ranges:
    ranges = [(0, size)] if size > 0 else []
    for shard_count, shard_index, split_factor in splits:
        pieces = [_select_chunk(ranges, split_factor, index) for index in range(split_factor)]
        ranges = [bounds for piece in pieces for bounds in _select_chunk(piece, shard_count, shard_index)]
    return ranges


def _select_chunk(ranges: _Ranges, chunk_count: int, chunk_index: int) -> _Ranges:
    """As `torch.chunk`, whose last chunks may be short or empty."""
    chunk_size = (_count_indices(ranges) + chunk_count - 1) // chunk_count
    offset = chunk_index * chunk_size  # Of the chunk, from the start of the current range.
    selected = []
    for start, stop in ranges:
        bounds = start + max(offset, 0), min(stop, start + offset + chunk_size)
        if bounds[0] < bounds[1]:
            selected.append(bounds)
        offset -= stop - start
    return selected


def _count_indices(ranges: _Ranges) -> int:
    return sum(stop - start for start, stop in ranges)
