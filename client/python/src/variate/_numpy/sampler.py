"""Turns one call of a generator into one request."""

import enum
import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._client import Client
from .._errors import InvalidRequestError
from .._local import LocalClient
from .._types import Array
from .arguments import FLOAT64, convert_counts, convert_reals, make_element_error, resolve_shape
from .bit_generator import VariatePCG64
from .fisher_yates import shuffle_with_client


class Kind(enum.IntEnum):
    """What NumPy accepts for a parameter, where the engine accepts more. engine/generator.cc has the same numbers."""

    REAL = 0
    NON_NEGATIVE = 1
    """Excludes -0.0."""
    POSITIVE = 2
    COUNT = 3
    CONVERTED = 4
    """The caller has converted the value and checked its shape."""


class Parameter(NamedTuple):
    name: str
    kind: Kind = Kind.REAL
    argument_name: str = ""
    """NumPy's name, if it differs."""


class Method(NamedTuple):
    """The fields of a request that are the same in every call of a method."""

    distribution: str
    parameters: tuple[Parameter, ...] = ()
    dtype: np.dtype[Any] = FLOAT64


class Sampler:
    """The operations that the engine accelerates for an in-process client."""

    __slots__ = ("draw", "lock", "shuffle")

    draw: Callable[..., Any]
    """`draw(method, size, out, *arguments)`. With no size and no array among the arguments, it returns a number."""
    shuffle: Callable[[Any, int, int], None]
    """`shuffle(items, row_count, row_length)`, for a list or a row-major array that holds no references."""

    def __init__(self, client: Client, bit_generator: VariatePCG64) -> None:
        self.lock = bit_generator.lock
        self.draw = functools.partial(_draw_with_client, client, bit_generator)
        self.shuffle = functools.partial(shuffle_with_client, client, bit_generator)
        if type(client) is LocalClient:
            import variate_engine

            fast_path = variate_engine.GeneratorFastPath(client, bit_generator, self.draw)
            self.draw, self.shuffle = fast_path.draw, fast_path.shuffle


def _draw_with_client(
    client: Client, bit_generator: VariatePCG64, method: Method, size: Any, out: Array | None, *arguments: Any
) -> Any:
    parameters, shapes = {}, {}
    for parameter, argument in zip(method.parameters, arguments, strict=True):
        value = parameters[parameter.name] = _convert_argument(parameter, argument)
        if isinstance(value, np.ndarray) and parameter.kind != Kind.CONVERTED:
            shapes[parameter.argument_name or parameter.name] = value.shape
    shape = resolve_shape(size, shapes)
    with bit_generator.reserve_call() as (seed, path):
        try:
            result = getattr(client, method.distribution)(
                shape, seed=seed, path=path, dtype=method.dtype, algorithm="v1", out=out, **parameters
            )
        except InvalidRequestError as error:
            error.args = (_rename_parameters(str(error), method),)
            raise
    return result.item() if size is None and not shape else result


def _convert_argument(parameter: Parameter, argument: Any) -> Any:
    name = parameter.argument_name or parameter.name
    if parameter.kind == Kind.CONVERTED:
        return argument
    if parameter.kind == Kind.COUNT:
        return convert_counts(name, argument)
    values = convert_reals(name, argument)
    if parameter.kind != Kind.REAL:
        # Read as integers, the bits of -0.0 are negative too. The engine rejects NaN.
        bits, min_bits = np.asarray(values).view(np.int64), int(parameter.kind == Kind.POSITIVE)
        if bits.min(initial=min_bits) < min_bits:
            raise make_element_error(
                name, values, bits < min_bits, "must be positive" if min_bits else "must not be negative"
            )
    return values


def _rename_parameters(message: str, method: Method) -> str:
    names = {parameter.name: parameter.argument_name for parameter in method.parameters if parameter.argument_name}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), message)
