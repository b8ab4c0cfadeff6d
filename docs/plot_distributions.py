"""Draws distributions.png from Variate's own output. Run by `make plot`."""

import math
import textwrap
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from statistical.records import RECORDS

import variate

DRAW_COUNT = 1_000_000
POINT_COUNT = 3000
COLUMN_COUNT = 5
COLORS = ("#1f6fb2", "#e07b00", "#2a9d6f")


def plot_histogram(axes: Axes, draws: np.ndarray, low: float, high: float, **style: Any) -> None:
    if draws.dtype.kind == "f":
        counts, edges = np.histogram(draws, 96, (low, high))
        axes.stairs(counts / draws.size / np.diff(edges), edges, fill=True, alpha=0.55, **style)
    else:
        frequencies = np.bincount(draws.ravel())[: int(high) + 1] / draws.size
        axes.bar(np.arange(len(frequencies)), frequencies, alpha=0.55, **style)
        axes.locator_params(axis="x", integer=True)


def main() -> None:
    client = variate.local()
    plt.rcParams.update({"font.size": 8, "axes.spines.top": False, "axes.spines.right": False})
    row_count = math.ceil(len(RECORDS) / COLUMN_COUNT)
    figure = plt.figure(figsize=(13, 2 * row_count), layout="constrained")
    for index, record in enumerate(RECORDS.values(), start=1):
        axes = figure.add_subplot(row_count, COLUMN_COUNT, index)
        draw = getattr(client, record.name)
        for parameters, color in zip(record.plot_parameters, COLORS, strict=False):
            label = ", ".join(f"{key}={value}" for key, value in parameters.items())
            style = {"color": color, "label": textwrap.fill(label, 30)}
            if record.plot_range:
                plot_histogram(axes, draw((DRAW_COUNT, 1), seed=0, **parameters), *record.plot_range, **style)
            else:
                row_length = max([2, *(len(value) for value in parameters.values() if np.ndim(value))])
                points = draw((POINT_COUNT, row_length), seed=0, **parameters)
                axes.scatter(points[:, 0], points[:, 1], s=2, linewidths=0, **style)
        axes.margins(y=0.4 if record.plot_range else 0.2)
        axes.set_title(record.name, fontweight="bold", fontsize=10)
        axes.legend(frameon=False, loc="upper right", handlelength=0.8, borderaxespad=0)
    figure.savefig(Path(__file__).with_name("distributions.png"), dpi=100)


if __name__ == "__main__":
    main()
