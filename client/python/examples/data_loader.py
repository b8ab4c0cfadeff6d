"""A shuffled data loader over a trillion examples, sharded by [rank::world_size], that resumes in mid-epoch.

No process ever holds the shuffle, and a checkpoint is two integers: the epoch and the step.

Usage: python data_loader.py [ADDRESS]
"""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import variate


@dataclass(frozen=True)
class Loader:
    client: variate.Client
    example_count: int
    batch_size: int
    rank: int
    world_size: int
    seed: int = 7

    def iterate_batches(self, epoch: int, first_step: int = 0) -> Iterator[NDArray[np.int64]]:
        """Yields this rank's batches of indices. All ranks take equally many steps; the last may be short."""
        stride = self.batch_size * self.world_size
        for start in range(first_step * stride, self.example_count, stride):
            window = np.s_[start + self.rank : start + stride : self.world_size]
            yield self.client.permutation(self.example_count, seed=self.seed, path=["epoch", epoch], window=window)


def main() -> None:
    with variate.connect(sys.argv[1]) if sys.argv[1:] else variate.local() as client:
        loader = Loader(client, example_count=10**12, batch_size=4, rank=3, world_size=8)
        for step, batch in enumerate(itertools.islice(loader.iterate_batches(epoch=2), 5)):
            print(f"step {step}: {batch.tolist()}")
        print("resumed from a checkpoint:")
        for step, batch in enumerate(itertools.islice(loader.iterate_batches(epoch=2, first_step=3), 2), 3):
            print(f"step {step}: {batch.tolist()}")


if __name__ == "__main__":
    main()
