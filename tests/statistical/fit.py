"""Compares draws with an exact distribution after the rounding that Variate specifies."""

import ml_dtypes
import numpy as np

from .p_values import SIGNIFICANCE_LEVEL, compute_counts_p_value
from .record_types import mp
from .records import RECORDS

DRAWS = 1 << 20
FLOATS = ("float16", "bfloat16", "float32", "float64")


def to_mpf(value):
    """An exact mpmath number from a NumPy or Python one."""
    return mp.mpf(int(value) if isinstance(value, int | np.integer | np.bool_) else float(value))


def to_sortable(values):
    """The same values, flat, in a type that NumPy sorts quickly."""
    values = np.ravel(values)
    return values if values.itemsize >= 4 else values.astype(np.int32 if values.dtype.kind in "biu" else np.float32)


class ExactDistribution:
    """The distribution of `name(**parameters)` rounded to `dtype`, with values from `first` to `last`."""

    def __init__(self, name, dtype, **parameters):
        self.name, self.dtype, self.parameters = name, np.dtype(dtype), parameters
        self.is_float = self.dtype.name in FLOATS
        self._exact = {key: to_mpf(value) for key, value in parameters.items()}
        self.first, self.last = self._float_support() if self.is_float else self._integer_support()

    def __repr__(self):
        return "-".join([self.name, self.dtype.name, *(f"{key}={value}" for key, value in self.parameters.items())])

    def draw(self, client, shape, **arguments):
        return getattr(client, self.name)(shape, dtype=self.dtype, **self.parameters, **arguments)

    def step(self, value, direction):
        """The dtype's next value up (1) or down (-1)."""
        if not self.is_float:
            return value + direction
        with np.errstate(over="ignore"):
            return to_mpf(np.nextafter(self.dtype.type(float(value)), self.dtype.type(direction * np.inf)))

    def compute_cdf(self, value):
        """The probability of a draw at or below a value of the dtype."""
        if not self.first <= value < self.last:
            return mp.mpf(value >= self.last)
        if self.name == "uniform":
            value = self.step(value, 1)
        elif self.is_float:
            value = (value + self.step(value, 1)) / 2
        return RECORDS[self.name].cdf(value, **self._exact)

    def quantile(self, probability):
        """A value of the dtype at which the CDF is about `probability`."""
        low, high = self.first, self.last
        while True:
            # Halving on this scale crosses the whole range of floats in a few steps.
            middle = mp.sinh((mp.asinh(low * 2**1074) + mp.asinh(high * 2**1074)) / 2) / 2**1074
            middle = self._nearest(middle)
            if not low < middle < high:
                return high
            low, high = (middle, high) if self.compute_cdf(middle) < probability else (low, middle)

    def _nearest(self, x):
        return to_mpf(self.dtype.type(float(x))) if self.is_float else mp.nint(x)

    def _round_inward(self, bound, direction):
        largest = to_mpf(ml_dtypes.finfo(self.dtype).max)
        bound = max(min(bound, largest), -largest)
        value = self._nearest(bound)
        return self.step(value, direction) if (value - bound) * direction < 0 else value

    def _float_support(self):
        given = self._exact
        if self.name == "uniform":
            given["low"], given["high"] = (
                self._round_inward(given.get("low", 0), 1),
                self._round_inward(given.get("high", 1), 1),
            )
            return given["low"], self.step(given["high"], -1)
        if self.name == "truncated_normal":
            loc, scale = given.setdefault("loc", mp.zero), given.setdefault("scale", mp.one)
            given.setdefault("low", loc - 2 * scale)
            given.setdefault("high", loc + 2 * scale)
        positive = RECORDS[self.name].is_positive and not given.get("log")
        low, high = RECORDS[self.name].get_support(**given)
        return self.step(0, 1) if positive else self._round_inward(low, 1), self._round_inward(high, -1)

    def _integer_support(self):
        given = self._exact
        if self.name == "integers":
            return given["low"], given["high"] - 1
        last = 1 if self.name == "bernoulli" else to_mpf(np.iinfo(self.dtype).max)
        low, high = RECORDS[self.name].get_support(**given)
        return max(to_mpf(RECORDS[self.name].is_positive), low), min(last, high)


class Histogram:
    """Counts draws in cells that end at `edges`, values of the dtype. The outer cells lie outside the support."""

    def __init__(self, distribution, edges):
        self.distribution = distribution
        self.edges = sorted(
            {distribution.last, *(edge for edge in edges if distribution.first <= edge < distribution.last)}
        )
        self.below = np.zeros(len(self.edges) + 2, np.int64)

    def add(self, draws):
        draws = to_sortable(draws)
        draws.sort()
        to_python = float if self.distribution.is_float else int
        first, *edges = np.array([to_python(edge) for edge in (self.distribution.first, *self.edges)], draws.dtype)
        self.below += [draws.searchsorted(first), *draws.searchsorted(edges, "right"), len(draws)]

    def p_value(self):
        up_to = [0, 0, *map(self.distribution.compute_cdf, self.edges), 1]
        return compute_counts_p_value(np.diff(self.below, prepend=0), np.diff(np.array(up_to, object)))


def choose_edges(distribution, pilot):
    """Edges at the quantiles of a sample that the test does not count. A common value gets a cell of its own.

    A rare one does not, since near 0 the dtype's values lie closer together than a uniform's resolution.
    """
    pilot = np.sort(to_sortable(pilot))
    tail = 4 ** np.arange(1, 6) - 1
    edges = pilot[np.concatenate([tail, len(pilot) * np.arange(1, 24) // 24, len(pilot) - 1 - tail])]
    common = edges[pilot.searchsorted(edges, "right") - pilot.searchsorted(edges) > len(pilot) // 1000]
    return {*map(to_mpf, edges), *(distribution.step(to_mpf(value), -1) for value in common)}


def compute_sample_p_value(distribution, draws, below=np.inf):
    """The first sixteenth of the draws determines the cells, and the rest are counted. One cell starts at `below`."""
    draws = np.ravel(draws)
    assert draws.dtype == distribution.dtype
    histogram = Histogram(
        distribution, [edge for edge in choose_edges(distribution, draws[: len(draws) // 16]) if edge < below]
    )
    histogram.add(draws[len(draws) // 16 :].copy())
    return histogram.p_value()


def assert_sample_fits(distribution, draws, below=np.inf):
    assert compute_sample_p_value(distribution, draws, below) > SIGNIFICANCE_LEVEL, distribution


def assert_fits(client, distribution, size=DRAWS):
    """Returns the draws."""
    draws = distribution.draw(client, size, seed=repr(distribution))
    assert_sample_fits(distribution, draws)
    return draws
