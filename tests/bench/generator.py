"""Times every method of variate.Generator beside NumPy's on one core. Arguments select cases by name."""

import functools
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import pin_to_one_core, print_header

import variate

type Call = Callable[[Any], Callable[[], object]]
"""Binds a call to a generator."""

COLUMNS = [
    (1, False),
    (100, False),
    (10**4, False),
    (10**7, False),
    (1, True),
    (100, True),
    (10**4, True),
    (10**7, True),
]
MAX_CASE_SECONDS = 0.3
ROW_LENGTH = 10

# Each method's parameters. With arrays, a float varies by up to 10% from element to element.
UNIVARIATE: dict[str, tuple[float, ...]] = {
    "random": (),
    "standard_normal": (),
    "standard_exponential": (),
    "standard_cauchy": (),
    "standard_gamma": (2.5,),
    "standard_t": (5.0,),
    "integers": (0, 1000),
    "uniform": (1.0, 3.0),
    "normal": (1.0, 2.0),
    "beta": (2.0, 3.0),
    "binomial": (100, 0.3),
    "chisquare": (5.0,),
    "exponential": (2.0,),
    "f": (5.0, 10.0),
    "gamma": (2.5, 2.0),
    "geometric": (0.1,),
    "gumbel": (1.0, 2.0),
    "hypergeometric": (500, 700, 100),
    "laplace": (1.0, 2.0),
    "logistic": (1.0, 2.0),
    "lognormal": (1.0, 0.5),
    "logseries": (0.8,),
    "negative_binomial": (10.0, 0.3),
    "noncentral_chisquare": (5.0, 2.0),
    "noncentral_f": (5.0, 10.0, 2.0),
    "pareto": (3.0,),
    "poisson": (4.0,),
    "power": (3.0,),
    "rayleigh": (2.0,),
    "triangular": (1.0, 2.0, 4.0),
    "vonmises": (1.0, 4.0),
    "wald": (1.0, 2.0),
    "weibull": (1.5,),
    "zipf": (2.5,),
}


def bind(method: str, *arguments: Any, **keywords: Any) -> Call:
    return lambda generator: functools.partial(getattr(generator, method), *arguments, **keywords)


@functools.cache
def get_factors(size: int) -> Any:
    return np.random.default_rng(0).uniform(1, 1.1, size)


def create_univariate_call(method: str, size: int, uses_arrays: bool) -> Call | None:
    values = UNIVARIATE[method]
    if not uses_arrays:
        return bind(method, *values, size=size) if size > 1 else bind(method, *values)
    return bind(method, *((value * get_factors(size)).astype(type(value)) for value in values)) if values else None


def create_other_call(case: str, size: int, uses_arrays: bool) -> Call | None:
    """`size` counts values, so a multivariate case has a tenth as many rows."""
    row_count = size // ROW_LENGTH or None
    count = size if size > 1 else None
    weights = np.arange(1.0, ROW_LENGTH + 1)
    if uses_arrays:
        if case != "multinomial":
            return None
        rows = get_factors((row_count or 1) * ROW_LENGTH).reshape(-1, ROW_LENGTH) * weights
        return bind(case, np.full(len(rows), 100), rows / rows.sum(axis=1, keepdims=True))
    return {
        "dirichlet": lambda: bind(case, weights, row_count),
        "multinomial": lambda: bind(case, 100, weights / weights.sum(), row_count),
        "multivariate_hypergeometric": lambda: bind(case, 20 * weights.astype(int), 100, row_count),
        "multivariate_normal": lambda: bind(case, weights, np.diag(weights) + 0.5, row_count),
        "choice": lambda: bind("choice", np.arange(1000), count),
        "choice, `p`": lambda: bind("choice", 1000, count, p=get_factors(1000) / get_factors(1000).sum()),
        "choice, no replacement": lambda: bind("choice", 10**9, count, replace=False),
        "permutation": lambda: bind(case, size),
        "permuted": lambda: bind(case, np.zeros((max(size // 100, 1), min(size, 100))), axis=1),
        "shuffle": lambda: bind(case, np.arange(size)),
        "shuffle, a list": lambda: bind("shuffle", list(range(size))),
        "bytes": lambda: bind(case, size),
    }[case]()


OTHER_CASES = [
    *("dirichlet", "multinomial", "multivariate_hypergeometric", "multivariate_normal"),
    *(
        "choice",
        "choice, `p`",
        "choice, no replacement",
        "permutation",
        "permuted",
        "shuffle",
        "shuffle, a list",
        "bytes",
    ),
]


def measure_seconds(call: Call, size: int) -> list[float]:
    """Returns the least CPU time of Variate's call and of NumPy's, over interleaved runs."""
    generators = variate.Generator(1, client=variate.local(threads=1)), np.random.default_rng(1)
    timers = [timeit.Timer(call(generator), timer=time.thread_time) for generator in generators]
    call_count = 200 if size <= 100 else 3 if size <= 10**4 else 1
    runs: list[list[float]] = []
    while len(runs) < 7 and sum(map(sum, runs)) < MAX_CASE_SECONDS:
        runs.append([timer.timeit(call_count) / call_count for timer in timers])
    return [min(times) for times in zip(*runs, strict=True)]


def main() -> None:
    pin_to_one_core()
    largest = [int(argument[7:]) for argument in sys.argv[1:] if argument.startswith("--size=")]
    names = [argument for argument in sys.argv[1:] if not argument.startswith("--")]
    columns = [(min([size, *largest]), uses_arrays) for size, uses_arrays in COLUMNS]
    print_header("method", "one value, µs", *(f"{size:,}" + ", arrays" * uses_arrays for size, uses_arrays in columns))
    speedups: list[list[float]] = [[] for _ in columns]
    for case in [*UNIVARIATE, *OTHER_CASES]:
        if names and case not in names:
            continue
        cells = []
        for column, (size, uses_arrays) in zip(speedups, columns, strict=True):
            call = (create_univariate_call if case in UNIVARIATE else create_other_call)(case, size, uses_arrays)
            if call is None:
                cells.append("")
                continue
            seconds, numpy_seconds = measure_seconds(call, size)
            column.append(numpy_seconds / seconds)
            cells += [f"{seconds * 1e6:.1f}"] * (not cells) + [format_speedup(column[-1])]
        print("| " + " | ".join([case, *cells]) + " |", flush=True)
    means = [format_speedup(statistics.geometric_mean(column)) if column else "" for column in speedups]
    print("| " + " | ".join(["**geometric mean**", "", *means]) + " |")


def format_speedup(speedup: float) -> str:
    return f"{speedup:.2f}" if speedup < 1 else f"{speedup:.1f}"


if __name__ == "__main__":
    main()
