"""Draws monte-carlo.png: the error of an Asian option's price against the number of paths. Run by `make plot`."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from bench.asian_option import compute_payoffs, draw_paths

import variate

PATH_COUNTS = 2 ** np.arange(4, 16)
SEED_COUNT = 128
COLORS = {"v1": "#1f6fb2", "antithetic": "#e07b00", "sobol": "#2a9d6f"}


def measure_errors(client: variate.Client, algorithm: str) -> np.ndarray:
    """The estimates are unbiased, so their standard deviation over seeds is their RMS error."""
    payoffs = (compute_payoffs(draw_paths(client, algorithm, PATH_COUNTS[-1], seed)) for seed in range(SEED_COUNT))
    return np.std([values.cumsum()[PATH_COUNTS - 1] / PATH_COUNTS for values in payoffs], axis=0, ddof=1)


def main() -> None:
    client = variate.local()
    plt.rcParams.update({"font.size": 10, "axes.spines.top": False, "axes.spines.right": False})
    figure, axes = plt.subplots(figsize=(7.5, 4.2), layout="constrained")
    for algorithm, color in COLORS.items():
        errors = measure_errors(client, algorithm)
        slope = np.polyfit(np.log(PATH_COUNTS), np.log(errors), 1)[0]
        axes.loglog(PATH_COUNTS, errors, "o-", color=color, markersize=4, label=f"{algorithm}, slope {slope:.2f}")
    axes.set_xticks(PATH_COUNTS, [f"{count:,}" for count in PATH_COUNTS], fontsize=9)
    axes.tick_params(axis="x", which="minor", bottom=False)
    axes.set(xlabel="paths", ylabel=f"RMS error of the price, over {SEED_COUNT} seeds")
    axes.set_title("Asian call with 64 steps", fontweight="bold")
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    figure.savefig(Path(__file__).with_name("monte-carlo.png"), dpi=100)


if __name__ == "__main__":
    main()
