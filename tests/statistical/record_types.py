"""The types of the records in records.py."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import mpmath

mp = mpmath.mp.clone()
mp.prec = 160

type Parameters = dict[str, Any]
type Grid = dict[str, list[Parameters]]


def make_grid(names: str, flags: Parameters | None = None, **values_by_dtype: list[Any]) -> Grid:
    """Returns the parameters for each dtype: its own values and those of the dtypes before it.

    The values of float16 apply to bfloat16 too.
    """
    grid: Grid = {}
    rows: list[Parameters] = []
    for dtype, values in values_by_dtype.items():
        tuples = (value if isinstance(value, tuple) else (value,) for value in values)
        rows = rows + [dict(zip(names.split(), row, strict=True)) | (flags or {}) for row in tuples]
        grid |= dict.fromkeys(("float16", "bfloat16") if dtype == "float16" else (dtype,), rows)
    return grid


@dataclasses.dataclass(frozen=True, kw_only=True)
class Record:
    """A row sampler has no `cdf`, `grids`, `limits` or `long_run`: its tests are in their own files."""

    name: str
    cdf: Callable[..., Any] | None = None
    grids: Sequence[Grid] = ()
    """Parameters that span the accepted range, on both sides of every switch between methods."""
    get_support: Callable[..., tuple[Any, Any]] = lambda low=-mp.inf, high=mp.inf, **_: (low, high)
    """Returns the closed interval that holds every draw, from the parameters."""
    is_positive: bool = False
    """Whether a draw is never 0, except at a boundary parameter value."""
    typical: Parameters
    smooth: Sequence[str] = ()
    """The parameters in which every draw is continuous."""
    limits: Sequence[tuple[Parameters, float]] = ()
    """Boundary values that override `typical`, each with the constant that every draw then equals."""
    long_run: Sequence[Parameters] = ()
    """One case for each method. Without a "dtype", it runs in each grid dtype that is not 16 bits wide."""
    invalid: Sequence[tuple[str, Parameters]]
    """The name that the error must start with, and the rejected arguments."""
    plot_range: tuple[float, float] | None = None
    """The range of the histograms, or None for a scatter plot of the first two columns."""
    plot_parameters: Sequence[Parameters]
    conditions: str
    method: str
    tails: tuple[str, str] | None = None
    """The extreme draws in float32 and float64."""

    @property
    def dtypes(self) -> list[str]:
        return list(self.grids[0]) if self.grids else []

    def accepts_value(self, name: str, value: float) -> bool:
        """Returns whether a grid or a limit has this value of the parameter."""
        rows = [row for grid in self.grids for rows in grid.values() for row in rows]
        return any(row.get(name) == value for row in [*rows, *(parameters for parameters, _ in self.limits)])
