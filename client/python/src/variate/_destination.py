"""The host memory into which a result is written."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _pytorch
from ._dlpack import CudaTensor
from ._errors import make_error
from ._inputs import convert_out
from ._request import Request
from ._types import Array, Out


def allocate_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    try:
        return np.empty(shape, dtype)
    except ValueError:  # The byte count overflows.
        raise MemoryError(f"cannot allocate an array of shape {shape} and dtype {dtype}") from None


def get_bytes(array: Array) -> memoryview:
    """Returns the memory of a row-major array. NumPy's buffer protocol does not support bfloat16."""
    return array.reshape(-1).view(np.uint8).data


def mark_modified(out: Out) -> None:
    """Call before the first write to `out`."""
    if _pytorch.is_tensor(out):
        _pytorch.increment_version(out)


class Destination:
    """A new array, or the caller's `out`."""

    def __init__(self, request: Request, out: Out, view: Array | CudaTensor | None = None) -> None:
        """`view` is `convert_out(out, request)`, if the caller has it already."""
        if view is None and out is not None:
            view = convert_out(out, request)
        if isinstance(view, CudaTensor):
            raise make_error("out", out, "is in GPU memory, which requires variate.local()")
        self._request, self._out, self._view = request, out, view
        self._buffer: Array | None = None
        self._element_count = 0

    def get_buffer(self, inputs: Iterable[object] = ()) -> Array:
        """Returns the row-major array to fill, which overlaps no array in `inputs`.

        Call it only after the request is validated, so that a rejected request allocates and modifies nothing.
        """
        if self._buffer is None:
            view = self._view
            if (
                view is not None
                and view.flags.c_contiguous
                and view.dtype.isnative
                and not any(np.may_share_memory(view, other) for other in inputs if isinstance(other, np.ndarray))
            ):
                self._buffer = view
            else:
                self._buffer = allocate_array(self._request.result_shape, self._request.dtype)
            mark_modified(self._out)
        return self._buffer

    def append(self, values: Array) -> None:
        """Copies in the next elements, in row-major order."""
        start, self._element_count = self._element_count, self._element_count + values.size
        self.get_buffer().reshape(-1)[start : self._element_count] = values

    def assign(self, values: Array) -> Array:
        """Copies in all the elements, and returns what `finish` does."""
        if self._view is None:
            return values.reshape(self._request.result_shape).copy()
        self.append(values)
        return self.finish()

    def finish(self) -> Array:
        """Returns the filled array, or the caller's own `out`."""
        buffer = self.get_buffer()
        if self._view is None:
            return buffer
        if self._view is not buffer:
            self._view[...] = buffer
        return self._out  # type: ignore[return-value]
