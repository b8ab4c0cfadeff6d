"""Converts a basic NumPy index to the engine's window, for the input boundary."""

import operator
from typing import Any, NamedTuple

from ._errors import WindowError, format_violation
from ._masks import has_masked_elements
from ._types import Window

_MAX_RESULT_RANK = 64  # NumPy's limit.


class Slice(NamedTuple):
    """The `size` indices start, start + step, ... on one axis."""

    start: int
    size: int
    step: int = 1


def resolve_window(window: Window, shape: tuple[int, ...]) -> tuple[tuple[Slice, ...], tuple[int, ...]]:
    """Returns one slice for each axis, and the shape that NumPy gives `numpy.empty(shape)[window]`."""
    if window is None:
        return (), shape
    slices: list[Slice] = []
    result_shape: list[int] = []
    for entry in _expand_ellipsis(window, len(shape)):
        if entry is None:
            result_shape.append(1)
            continue
        axis = len(slices)
        if isinstance(entry, slice):
            slices.append(_convert_slice(entry, shape[axis]))
            result_shape.append(slices[-1].size)
        else:
            slices.append(_convert_index(entry, axis, shape[axis]))
    if len(result_shape) > _MAX_RESULT_RANK >= len(shape):
        raise _make_error(window, f"the result must have at most {_MAX_RESULT_RANK} axes, got {len(result_shape)}")
    return tuple(slices), tuple(result_shape)


def _expand_ellipsis(window: Window, rank: int) -> tuple[Any, ...]:
    """Returns the entries with full slices in place of the ellipsis, which is implied at the end."""
    entries = window if isinstance(window, tuple) else (window,)
    ellipsis_index, indexed_axis_count = None, 0
    for index, entry in enumerate(entries):
        if entry is not ...:
            indexed_axis_count += entry is not None
        elif ellipsis_index is None:
            ellipsis_index = index
        else:
            raise _make_error(window, "must have at most one ellipsis")
    if indexed_axis_count > rank:
        raise _make_error(window, f"indexes {indexed_axis_count} axes, but shape has {rank}")
    full_slices = (slice(None),) * (rank - indexed_axis_count)
    if ellipsis_index is None:
        return entries + full_slices
    return entries[:ellipsis_index] + full_slices + entries[ellipsis_index + 1 :]


def _convert_slice(entry: slice, axis_size: int) -> Slice:
    if any(map(has_masked_elements, (entry.start, entry.stop, entry.step))):
        raise _make_error(entry, "must have no masked elements")
    try:
        indices = range(axis_size)[entry]
    except (TypeError, ValueError) as error:
        raise _make_error(entry, str(error)) from None
    if indices.step < 0:
        raise _make_error(entry, "the step must not be negative; use a positive step and flip the result")
    size = len(indices)
    return Slice(indices.start if size else 0, size, indices.step if size > 1 else 1)


def _convert_index(entry: Any, axis: int, axis_size: int) -> Slice:
    if has_masked_elements(entry):
        raise _make_error(entry, "must have no masked elements")
    is_boolean = isinstance(entry, bool) or str(getattr(entry, "dtype", "")).endswith("bool")
    try:
        index = None if is_boolean or getattr(entry, "ndim", 0) != 0 else operator.index(entry)
    except TypeError:
        index = None
    if index is None:
        raise _make_error(
            entry,
            f"must be integers, slices, ... and None, as in numpy.s_[2, 10:20], got {type(entry).__name__}; "
            "for a fancy index, draw a window that covers it and index the result",
        )
    if not -axis_size <= index < axis_size:
        raise _make_error(index, f"is out of bounds for axis {axis}, of size {axis_size}")
    return Slice(index % axis_size, 1)


def _make_error(value: object, condition: str) -> WindowError:
    return WindowError(format_violation("window", value, condition))
