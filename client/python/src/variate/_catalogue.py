"""The records of the engine's catalogue, whose entries `_distributions.py` holds."""

from typing import Literal, NamedTuple


class ParameterInfo(NamedTuple):
    kind: Literal["real", "integer", "flag"]
    row_axes: int = 0
    """The number of last axes that belong to one row of a row sampler."""
    accepts_array: bool = True
    """Whether a request message can hold an array for it."""
    max_integer: int = 2**64 - 1
    """The largest value of an integer parameter that a request message can hold."""


class DistributionInfo(NamedTuple):
    default_dtype: str
    parameters: dict[str, ParameterInfo]
    by_rows: bool = False
    """Whether the last axis is a row of related draws."""
