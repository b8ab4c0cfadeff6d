"""Lazy Dask arrays whose chunks are windows, so that any chunking and any cluster give the same values."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator
from typing import Any

import dask.array
import numpy as np
from dask.array.core import normalize_chunks
from dask.base import tokenize

from ._calls import serialize_sample_request
from ._client import Client
from ._distributions import CATALOGUE, Distributions
from ._errors import make_error
from ._inputs import convert_call
from ._local import local
from ._request import Keys, Request, freeze_request
from ._types import Array, Out
from ._window import Slice

__all__ = ["Arrays", "arrays"]


def arrays(client: Client | None = None, *, chunks: Any = "auto") -> "Arrays":
    """Returns an object with a client's distribution methods, which return lazy arrays.

    Args:
        client: The workers' client. By default `variate.local(threads=1)`, since Dask supplies the threads.
        chunks: As for `dask.array.zeros`.
    """
    return Arrays(client or local(threads=1), chunks)


class Arrays(Distributions[dask.array.Array]):
    """The result of `variate.dask.arrays`. The engine validates a request when its array is computed."""

    def __init__(self, client: Client, chunks: Any) -> None:
        self._client, self._chunks = client, chunks

    def _draw(self, *arguments: Any, out: Out) -> dask.array.Array:
        if out is not None:
            raise make_error("out", out, "must be None for a lazy array; use its `store` method")
        return self.sample(convert_call(*arguments, out=None))

    def sample(self, request: Request) -> dask.array.Array:
        """Returns the lazy result of a request. Each task holds only its own slice of the arrays and keys."""
        request = freeze_request(request)
        chunks = normalize_chunks(self._chunks, request.result_shape, dtype=request.dtype)  # type: ignore[no-untyped-call]
        token = tokenize(serialize_sample_request(request), chunks, repr(self._client))
        name = f"variate-{request.distribution}-{token}"
        blocks = zip(
            np.ndindex(*map(len, chunks)), itertools.product(*chunks), _iterate_windows(request, chunks), strict=True
        )
        graph = {
            (name, *index): (functools.partial(self._client.sample, _narrow_request(request, window, shape)),)
            for index, shape, window in blocks
        }
        return dask.array.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), request.dtype))  # type: ignore[no-untyped-call]


def _iterate_windows(request: Request, chunks: tuple[tuple[int, ...], ...]) -> Iterator[tuple[Slice, ...]]:
    """Yields each chunk's window, in row-major order."""
    # The window and the result have the same axes, except those of size 1.
    sizes_by_axis = (sizes for sizes in chunks if sum(sizes) != 1)
    axes = []
    for start, size, step in request.full_window:
        sizes = (1,) if size == 1 else next(sizes_by_axis)
        offsets = itertools.accumulate(sizes[:-1], initial=0)
        axes.append([Slice(start + offset * step, count, step) for offset, count in zip(offsets, sizes, strict=True)])
    return itertools.product(*axes)


def _narrow_request(request: Request, window: tuple[Slice, ...], result_shape: tuple[int, ...]) -> Request:
    parameters = {
        name: _slice_parameter(request, name, value, window) if isinstance(value, np.ndarray) else value
        for name, value in request.parameters.items()
    }
    keys = _slice_keys(request, window)
    return dataclasses.replace(request, parameters=parameters, keys=keys, window=window, result_shape=result_shape)


def _slice_keys(request: Request, window: tuple[Slice, ...]) -> Keys | None:
    """Returns the keys of one chunk."""
    if request.keys is None or not window:
        return request.keys  # The engine validates them.
    index = _find_chunk_slice(request, 0, len(request.keys), window)
    if index is None:
        raise make_error("keys", request.keys, f"must have one key for each row of shape {request.shape} or its window")
    keys = request.keys[index]
    return np.ascontiguousarray(keys) if isinstance(keys, np.ndarray) else keys


def _slice_parameter(request: Request, name: str, values: Array, window: tuple[Slice, ...]) -> Array:
    """Returns the values of a parameter that one chunk needs."""
    info = CATALOGUE[request.distribution]
    rank = len(request.shape) - info.by_rows
    sizes = values.shape[: max(values.ndim - info.parameters[name].row_axes, 0)]
    if len(sizes) > rank:
        return values  # The engine validates it.
    index = []
    for axis, size in enumerate(sizes, rank - len(sizes)):
        axis_slice = slice(None) if size == 1 else _find_chunk_slice(request, axis, size, window)
        if axis_slice is None:  # The engine would accept it if it had the chunk's size.
            raise make_error(name, values, f"must broadcast against shape {request.shape}")
        index.append(axis_slice)
    return np.ascontiguousarray(values[tuple(index)])


def _find_chunk_slice(request: Request, axis: int, size: int, window: tuple[Slice, ...]) -> slice | None:
    """Returns a chunk's part of an input's axis, or None unless `size` is the full size or the request window's."""
    outer, (start, count, step) = request.full_window[axis], window[axis]
    if size == request.shape[axis]:
        return slice(start, start + count * step, step)
    first = (start - outer.start) // step
    return slice(first, first + count) if size == outer.size else None
