"""A draw's arguments in canonical form, for any client."""

import dataclasses
import math
from typing import Any

import numpy as np

from ._types import Array, Seed
from ._window import Slice

type Parameter = int | float | Array
type Step = int | str
type Keys = tuple[str, ...] | tuple[tuple[Step, ...], ...] | Array
"""The three forms of a request message: strings, tuples of steps, or an integer array with one or two axes."""


@dataclasses.dataclass(frozen=True, eq=False, slots=True)
class Request:
    """The description of a draw, as `variate.request.normal(...)` and the other methods return it.

    It has a seed and its own read-only copy of each array, so it always gives the same result.
    """

    distribution: str
    parameters: dict[str, Parameter]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    seed: Seed
    path: tuple[Step, ...]
    algorithm: str
    window: tuple[Slice, ...]
    """One slice for each leading axis."""
    result_shape: tuple[int, ...]
    keys: Keys | None = None

    @property
    def size(self) -> int:
        """The result's element count."""
        return math.prod(self.result_shape)

    @property
    def nbytes(self) -> int:
        """The result's size in bytes."""
        return self.size * self.dtype.itemsize

    @property
    def full_window(self) -> tuple[Slice, ...]:
        """One slice for every axis."""
        return (*self.window, *(Slice(0, size) for size in self.shape[len(self.window) :]))


def get_inputs(request: Request) -> dict[str, Any]:
    """Returns the values that can be arrays, by name: the parameters, and "keys"."""
    return request.parameters if request.keys is None else request.parameters | {"keys": request.keys}


def replace_inputs(request: Request, replacements: dict[str, Any]) -> Request:
    """Returns `request` with new values for some of the names in `get_inputs(request)`."""
    if not replacements:
        return request
    parameters = get_inputs(request) | replacements
    keys = parameters.pop("keys", None)
    return dataclasses.replace(request, parameters=parameters, keys=keys)


def freeze_request(request: Request) -> Request:
    """Returns a request that shares no mutable array with the caller, for use after the current call returns."""
    copies = {
        name: np.ndarray(value.shape, value.dtype, value.tobytes())
        for name, value in get_inputs(request).items()
        if isinstance(value, np.ndarray) and (value.flags.writeable or not isinstance(value.base, bytes))
    }
    return replace_inputs(request, copies)
