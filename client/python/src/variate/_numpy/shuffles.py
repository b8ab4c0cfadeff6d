"""`Generator.shuffle`, `permutation` and `permuted`."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._errors import format_violation, make_error
from .._types import Array
from .arguments import INT64, make_type_error
from .sampler import Sampler

# An array whose bytes cannot be swapped is copied if it is this small, or its items are about as small as indices.
_MAX_COPY_BYTES = 128 << 20
_MAX_COPIED_ITEM_BYTES = 16


def _draw_order(sampler: Sampler, item_count: int) -> Array:
    indices = np.arange(item_count, dtype=INT64)
    sampler.shuffle(indices, 1, len(indices))
    return indices


def _has_swappable_bytes(array: Array) -> bool:
    """Another subclass, such as a masked array, may keep part of an element elsewhere."""
    return type(array) in (np.ndarray, np.memmap) and array.flags.c_contiguous and not array.dtype.hasobject


def draw_permutation(sampler: Sampler, x: Any, axis: int) -> Any:
    if isinstance(x, int | np.integer):
        return _draw_order(sampler, int(x))
    array = np.asarray(x)
    axis = normalize_axis_index(axis, array.ndim)
    if array.ndim > 1 or array.dtype.hasobject:
        return array.take(_draw_order(sampler, array.shape[axis]), axis)
    result = array.copy()
    sampler.shuffle(result, 1, len(result))
    return result


def draw_permuted(sampler: Sampler, x: Any, axis: int | None, out: Any) -> Any:
    array = np.asarray(x)
    axis = None if axis is None else normalize_axis_index(axis, array.ndim)
    if out is None:
        out = array.copy("K")
    else:
        _check_permuted_out(out, array)
        np.copyto(out, array)
    rows = np.asarray(out)
    if axis is not None and axis < array.ndim - 1:
        rows = rows.transpose(*range(axis), *range(axis + 1, array.ndim), axis)
    row_length = rows.size if axis is None else rows.shape[-1]
    row_count = rows.size // max(row_length, 1)
    if _has_swappable_bytes(rows):
        sampler.shuffle(rows, row_count, row_length)
    else:
        items = np.arange(rows.size).reshape(rows.shape) if rows.dtype.hasobject else rows.copy()
        sampler.shuffle(items, row_count, row_length)
        rows[...] = rows.take(items) if rows.dtype.hasobject else items
    return out


def _check_permuted_out(out: Any, array: Array) -> None:
    if not isinstance(out, np.ndarray):
        raise make_type_error("out", out, "must be a NumPy array")
    if not out.flags.writeable:
        raise make_error("out", out, "must be writable, but is read-only")
    if out.shape != array.shape:
        raise make_error("out", out, f"must have the same shape as x, {array.shape}")
    if not np.can_cast(array.dtype, out.dtype):
        raise make_type_error("out", out, f"Cannot cast the dtype of x, {array.dtype}, to {out.dtype} safely")


def shuffle_in_place(sampler: Sampler, x: Any, axis: int) -> None:
    item_count = len(x)
    if isinstance(x, np.ndarray):
        with sampler.lock:  # As in NumPy, threads that share a generator may shuffle one array.
            _shuffle_array(sampler, x, normalize_axis_index(axis, x.ndim))
    elif axis != 0:
        raise NotImplementedError(format_violation("axis", axis, "must be 0 unless x is a NumPy array"))
    elif type(x) is list:
        sampler.shuffle(x, 1, item_count)
    elif hasattr(x, "__dlpack__"):  # A tensor's items are views, which assignments one by one would overwrite.
        x[...] = x[_draw_order(sampler, item_count)]
    else:
        if not isinstance(x, Sequence):
            message = f"you are shuffling a {type(x).__name__!r} object, whose items may be views: it is not a Sequence"
            warnings.warn(message, UserWarning, stacklevel=3)
        items = [x[index] for index in range(item_count)]
        sampler.shuffle(items, 1, item_count)
        for index, item in enumerate(items):
            x[index] = item


def _shuffle_array(sampler: Sampler, array: Array, axis: int) -> None:
    if not array.flags.writeable:
        raise make_error("x", array, "must be writable, but is read-only")
    item_count = array.shape[axis]
    if axis == 0 and _has_swappable_bytes(array):
        sampler.shuffle(array, 1, item_count)
    elif array.nbytes <= max(_MAX_COPY_BYTES, _MAX_COPIED_ITEM_BYTES * item_count):
        array[...] = array.take(_draw_order(sampler, item_count), axis)
    else:
        _reorder_by_cycles(array.swapaxes(0, axis), _draw_order(sampler, item_count).data)


def _reorder_by_cycles(array: Array, sources: memoryview) -> None:
    """Moves item `sources[i]` to index `i` with one item of extra memory. It overwrites `sources`."""
    for start in range(len(sources)):
        if sources[start] == start:
            continue
        first, index = array[start : start + 1].copy(), start
        try:
            while (source := sources[index]) != start:
                array[index : index + 1] = array[source : source + 1]
                sources[index], index = index, source
        finally:  # No item is lost to a KeyboardInterrupt.
            array[index : index + 1] = first
        sources[index] = index
