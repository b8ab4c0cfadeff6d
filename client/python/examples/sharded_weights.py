"""Initialises a weight matrix shard by shard. However it is sharded, it is the same matrix.

Usage: python sharded_weights.py [ADDRESS]
"""

import hashlib
import sys

import numpy as np
from numpy.typing import NDArray

import variate

SHAPE = (2048, 1024)


def draw_shard(client: variate.Client, row: int, column: int, grid: tuple[int, int]) -> NDArray[np.generic]:
    """Computes only the shard of the worker at (row, column) of the grid."""
    rows = slice(row * SHAPE[0] // grid[0], (row + 1) * SHAPE[0] // grid[0])
    columns = slice(column * SHAPE[1] // grid[1], (column + 1) * SHAPE[1] // grid[1])
    return client.truncated_normal(
        SHAPE, scale=0.02, seed=42, path=["layer3", "attention", "query"], dtype="bfloat16", window=(rows, columns)
    )


def main() -> None:
    with variate.connect(sys.argv[1]) if sys.argv[1:] else variate.local() as client:
        for grid in (1, 1), (8, 1), (1, 4), (3, 5):
            shards = [[draw_shard(client, row, column, grid) for column in range(grid[1])] for row in range(grid[0])]
            print(f"{grid[0]} x {grid[1]} shards: {hashlib.sha256(np.block(shards).tobytes()).hexdigest()}")


if __name__ == "__main__":
    main()
