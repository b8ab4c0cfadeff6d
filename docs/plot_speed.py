"""Draws speed.png from the first table of performance.md. Run by `make plot`."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

DOCS = Path(__file__).parent


def read_cases() -> list[dict[str, str]]:
    table = next(block for block in (DOCS / "performance.md").read_text().split("\n\n") if block.startswith("| case"))
    header, _, *rows, _ = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def main() -> None:
    cases = sorted(read_cases(), key=lambda case: float(case["v1 to the fastest"]))
    plt.rcParams.update({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False})
    figure, axes = plt.subplots(figsize=(8, 6.5), layout="constrained")
    rows = np.arange(len(cases))
    for algorithm, offset, color in ("v1", 0.2, "#1f6fb2"), ("aes", -0.2, "#6aa84f"):
        ratios = np.array([float(case[f"{algorithm} to the fastest"]) for case in cases])
        label = f"{algorithm} to the fastest peer"
        bars = axes.barh(rows + offset, ratios - 1, height=0.4, left=1, color=color, label=label)
        axes.bar_label(bars, [f"{ratio:.2g}" for ratio in ratios], padding=3, fontsize=8)
    in_python = [float(case["v1 to the fastest in Python"]) for case in cases]
    label = "v1 to the fastest Python library"
    axes.scatter(in_python, rows + 0.2, color="#e07b00", marker="|", s=60, zorder=3, label=label)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(rows, [case["case"] for case in cases])
    axes.set(xscale="log", xlim=(0.15, 100), xlabel="Variate's rate as a multiple of the peer's, on one core")
    axes.xaxis.set_major_formatter("{x:g}")
    figure.legend(frameon=False, loc="outside upper right", ncols=3)
    figure.savefig(DOCS / "speed.png", dpi=100)


if __name__ == "__main__":
    main()
