"""Timing and tables for the benchmarks that compare libraries."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Sequence


def pin_to_one_core() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def measure_seconds(call: Callable[[], object], min_total_seconds: float = 0.25) -> float:
    """Returns the median time of a call, over at least five calls and `min_total_seconds`."""
    call()
    times = []
    while len(times) < 5 or sum(times) < min_total_seconds:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure_interleaved(measures: Sequence[Callable[[], float]]) -> list[float]:
    """Returns the highest of three rates from each. They are interleaved, since a shared machine's speed drifts."""
    rounds = [[measure() for measure in measures] for _ in range(3)]
    return list(map(max, *rounds))


def print_header(*names: str) -> None:
    print("\n| " + " | ".join(names) + " |\n|" + " --- |" * len(names), flush=True)


def print_row(name: str, rates: Iterable[float], ratios: Iterable[float]) -> None:
    cells = [f"{rate:.0f}" if rate else "" for rate in rates] + [f"{ratio:.2f}" if ratio else "" for ratio in ratios]
    print("| " + " | ".join([name, *cells]) + " |", flush=True)
