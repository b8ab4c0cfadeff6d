"""The arithmetic Asian call on which `make bench-monte-carlo` and `make plot` measure Monte Carlo error."""

import numpy as np

import variate

SPOT, STRIKE, RATE, VOLATILITY = 100.0, 100.0, 0.05, 0.2
STEP_COUNT = 64
TIMES = np.arange(1, STEP_COUNT + 1) / STEP_COUNT


def draw_paths(client: variate.Client, algorithm: str, path_count: int, seed: int) -> np.ndarray:
    return client.brownian((path_count, STEP_COUNT), times=TIMES, dtype="float64", seed=seed, algorithm=algorithm)


def compute_payoffs(paths: np.ndarray) -> np.ndarray:
    """Returns the discounted payoff of each Brownian path. It overwrites `paths`."""
    paths *= VOLATILITY
    averages = np.exp(paths, out=paths) @ (SPOT / STEP_COUNT * np.exp((RATE - VOLATILITY**2 / 2) * TIMES))
    return np.exp(-RATE * TIMES[-1]) * np.maximum(averages - STRIKE, 0)
