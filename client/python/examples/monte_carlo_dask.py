"""Prices an Asian call on Dask with Sobol points. Any chunks and workers give the same price, to the last bit.

Usage: python monte_carlo_dask.py [ADDRESS]
"""

import math
import statistics
import sys

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import variate
import variate.dask

SPOT, STRIKE, RATE, VOLATILITY, YEARS = 100.0, 100.0, 0.05, 0.2, 1.0
PATH_COUNT, STEP_COUNT, SEED_COUNT = 4096, 64, 16
FIXED_POINT_SCALE = 2**24


def compute_mean(values: da.Array) -> da.Array:
    """Averages the last axis in fixed point. Unlike a sum of floats, one of integers does not depend on its order."""
    total = da.rint(values * FIXED_POINT_SCALE).astype(np.int64).sum(axis=-1)
    mean: da.Array = total / (FIXED_POINT_SCALE * values.shape[-1])
    return mean


def price_option(arrays: variate.dask.Arrays, is_geometric: bool = False) -> tuple[float, float]:
    """Returns the price and its standard error."""
    times = YEARS * np.arange(1, STEP_COUNT + 1) / STEP_COUNT
    # The paths of one seed are dependent, so their spread says nothing about the error. That of the seeds does.
    motion = da.stack(
        [
            arrays.brownian((PATH_COUNT, STEP_COUNT), times=times, seed=seed, algorithm="sobol", dtype="float64")
            for seed in range(SEED_COUNT)
        ]
    )
    log_returns = (RATE - VOLATILITY**2 / 2) * times + VOLATILITY * motion
    averages = SPOT * (da.exp(compute_mean(log_returns)) if is_geometric else compute_mean(da.exp(log_returns)))
    payoffs = math.exp(-RATE * YEARS) * da.maximum(averages - STRIKE, 0)
    estimates = compute_mean(payoffs).compute().tolist()
    return statistics.fmean(estimates), statistics.stdev(estimates) / math.sqrt(SEED_COUNT)


def main() -> None:
    source = variate.connect(sys.argv[1]) if sys.argv[1:] else None
    with LocalCluster(n_workers=0, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as dask:
        for worker_count, chunks in (1, (PATH_COUNT, STEP_COUNT)), (4, (1500, 40)):
            cluster.scale(worker_count)
            dask.wait_for_workers(worker_count)
            price, standard_error = price_option(variate.dask.arrays(source, chunks=chunks))
            print(f"{worker_count} workers, chunks of {chunks}: {price!r} +- {standard_error!r}")


if __name__ == "__main__":
    main()
