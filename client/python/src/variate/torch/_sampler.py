"""A distributed sampler that never holds its shuffle."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from torch.utils.data import Sampler

from .._errors import make_error
from .._inputs import convert_integer, convert_seed
from .._local import local
from .._types import SeedLike
from ._functions import check_seed

_MAX_SIZE = 2**60
_BLOCK_SIZE = 4096  # Indices for each call of the engine.


@dataclasses.dataclass(slots=True)
class _Progress:
    """The state of one iteration."""

    start: int
    """The position in the permutation, from which the ranks alternate."""
    count: int = 0
    """Of the indices that this rank has yielded."""
    is_started: bool = False
    is_finished: bool = False


class ShuffleSampler(Sampler[int]):
    """Yields `permutation(size, seed=seed, path=[epoch])[rank::world_size]`, in constant memory.

    Args:
        size: The dataset's length, up to 2^60.
        drop_last: Cuts the permutation to a multiple of `world_size`, since ranks of unequal length hang a collective.
    """

    def __init__(
        self, size: int, *, seed: SeedLike, rank: int = 0, world_size: int = 1, drop_last: bool = True
    ) -> None:
        check_seed(seed)
        self.size = convert_integer("size", size, 0, _MAX_SIZE, "an integer, such as len(dataset)")
        self.seed = convert_seed(seed)
        self.world_size = convert_integer("world_size", world_size, 1, _MAX_SIZE)
        self.rank = convert_integer("rank", rank, 0, self.world_size - 1)
        self.drop_last = bool(drop_last)
        self.epoch = 0
        self._progress = _Progress(0)

    def set_epoch(self, epoch: int) -> None:
        """Selects the permutation of the next iteration. A loaded state is kept if it is of the same epoch."""
        epoch = convert_integer("epoch", epoch, 0, 2**63 - 1)
        if epoch != self.epoch or self._progress.is_started:
            self.epoch, self._progress = epoch, _Progress(0)

    def state_dict(self, consumed: int | None = None) -> dict[str, Any]:
        """Returns the position in the epoch. Ranks that have taken equally many steps have the same state.

        Args:
            consumed: How many of the current iteration's indices this rank has trained on. By default, all that it
                has yielded, which includes those that a `DataLoader` with workers has prefetched.
        """
        progress = self._progress
        count = progress.count if consumed is None else convert_integer("consumed", consumed, 0, progress.count)
        # Without `drop_last`, a rank that finishes one step early still accounts for the other ranks' last step.
        is_finished = progress.is_finished and count == progress.count and not self.drop_last
        offset = self.size if is_finished else min(progress.start + count * self.world_size, self.size)
        return {"size": self.size, "seed": self.seed, "epoch": self.epoch, "offset": offset}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next iteration yield this rank's share of the rest of the epoch, under any `world_size`."""
        for name, value, expected in (
            ("size", state["size"], self.size),
            ("seed", convert_seed(state["seed"]), self.seed),
        ):
            if value != expected:
                raise make_error(f"state[{name!r}]", value, f"must be this sampler's {name}, {expected!r}")
        offset = convert_integer("state['offset']", state["offset"], 0, self.size)
        self.set_epoch(state["epoch"])
        self._progress = _Progress(offset)

    def __len__(self) -> int:
        """Returns this rank's index count in a whole epoch, even after `load_state_dict`."""
        return len(range(self.rank, self._get_stop(0), self.world_size))

    def __iter__(self) -> Iterator[int]:
        # A `DataLoader` may discard an iterator unused, so only the first index consumes a loaded state.
        if self._progress.is_started:
            self._progress = _Progress(0)
        return self._generate_indices(self.epoch, self._progress)

    def _generate_indices(self, epoch: int, progress: _Progress) -> Iterator[int]:
        progress.is_started = True
        client, stop, stride = local(threads=1), self._get_stop(progress.start), _BLOCK_SIZE * self.world_size
        for start in range(progress.start + self.rank, stop, stride):
            window = slice(start, min(start + stride, stop), self.world_size)
            for index in client.permutation(self.size, seed=self.seed, path=(epoch,), window=window).tolist():
                progress.count += 1
                yield index
        progress.is_finished = True

    def _get_stop(self, start: int) -> int:
        return self.size - (self.size - start) % self.world_size if self.drop_last else self.size
