"""Flattens nested arguments to the lists that an operator's schema can hold.

A seed or a path mixes strings and integers, which no schema type does. Integers and tensors are kept out of the
structure, so that they remain inputs of a compiled graph. `torch.compile` traces `pack`.
"""

import numbers
import operator
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._errors import make_error

type Packed = tuple[list[str], list[int], list[float], list[Tensor]]
"""The structure as tokens in prefix order, and then the values that its tokens refer to."""

_CONSTANTS = {"None": None, "...": ..., "True": True, "False": False}


def pack(arguments: dict[str, Any], *, allow_reals: bool = True) -> Packed:
    """Without `allow_reals`, the last two lists are empty."""
    packed: Packed = [], [], [], []
    for name, value in arguments.items():
        packed[0].append(name)
        _append_value(name, value, packed)
        if not allow_reals and (packed[2] or packed[3]):
            raise make_error(name, value, "must not hold a float, an array or a tensor")
    return packed


def _append_value(name: str, value: Any, packed: Packed) -> None:
    tokens, integers, reals, tensors = packed
    if value is None or value is ... or isinstance(value, bool):
        tokens.append("..." if value is ... else str(value))
    elif isinstance(value, str):
        tokens.extend(("str", value))
    elif isinstance(value, int) and not -(2**63) <= value < 2**63:
        tokens.extend(("long", str(operator.index(value))))
    elif isinstance(value, (int, torch.SymInt)):
        tokens.append("int")
        integers.append(value)
    elif isinstance(value, (float, torch.SymFloat)):
        tokens.append("float")
        reals.append(value)
    elif isinstance(value, Tensor):
        tokens.append("tensor")
        tensors.append(value.detach())
    elif isinstance(value, (list, tuple)):
        tokens.extend(("tuple", str(len(value))))
        for item in value:
            _append_value(name, item, packed)
    elif isinstance(value, slice):
        tokens.append("slice")
        _append_value(name, (value.start, value.stop, value.step), packed)
    else:
        _append_value(name, _convert_value(name, value), packed)


def _convert_value(name: str, value: Any) -> Any:
    """Returns an equal value of a type that `_append_value` handles."""
    if isinstance(value, np.ndarray) and torch.compiler.is_dynamo_compiling():
        return torch.as_tensor(value)
    if type(value) is np.ndarray and value.ndim > 0 and value.dtype.kind in "biuf" and value.dtype.isbuiltin == 1:
        return torch.from_numpy(value.astype(np.float64 if value.dtype == np.longdouble else value.dtype, order="C"))
    if isinstance(value, np.longdouble):
        return float(value)
    if isinstance(value, np.ndarray | np.generic) and not np.ma.is_masked(value):
        return value.tolist()
    if isinstance(value, numbers.Real | Decimal):
        return float(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray | Mapping | Set | np.ndarray):
        return tuple(value)
    raise make_error(name, value, "must consist of numbers, strings, slices, sequences, unmasked arrays and tensors")


def unpack(
    structure: list[str], integers: list[int], reals: Iterable[float] = (), tensors: Iterable[Tensor] = ()
) -> dict[str, Any]:
    """The inverse of `pack`, with every sequence as a tuple."""
    tokens = iter(structure)
    values = {"int": iter(integers), "float": iter(reals), "tensor": iter(tensors), "str": tokens}

    def read_value() -> Any:
        token = next(tokens)
        if token in values:
            return next(values[token])
        if token == "tuple":
            return tuple([read_value() for _ in range(int(next(tokens)))])
        if token == "slice":
            return slice(*read_value())
        return int(next(tokens)) if token == "long" else _CONSTANTS[token]

    return {name: read_value() for name in tokens}
