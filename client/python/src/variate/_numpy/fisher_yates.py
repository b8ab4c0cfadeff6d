"""The shuffle of engine/shuffle.cc, for a client that has no engine in this process."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._client import Client
from .._types import Seed
from .bit_generator import VariatePCG64

_MAX_WINDOW_SIZE = 1 << 18


def shuffle_with_client(
    client: Client, bit_generator: VariatePCG64, items: Any, row_count: int, row_length: int
) -> None:
    indices = np.arange(row_count * row_length)
    sources = indices.data
    with bit_generator.reserve_call() as (seed, path):
        words = _iterate_words(client, seed, path, min(len(indices) + 64, _MAX_WINDOW_SIZE))
        for row in range(row_count):
            end = (row + 1) * row_length
            for index in range(row * row_length, end - 1):
                partner = index + _draw_below(words, end - index)
                sources[index], sources[partner] = sources[partner], sources[index]
    if isinstance(items, list):
        items[:] = [items[source] for source in sources]
    elif items.size > 0:
        flat = items.reshape(len(indices), -1)
        flat[...] = flat[indices]


def _iterate_words(client: Client, seed: Seed, path: tuple[int | str, ...], window_size: int) -> Iterator[int]:
    for start in range(0, 2**60, window_size):
        window = slice(start, start + window_size)
        yield from client.integers(
            2**60, high=2**32, seed=seed, path=path, dtype="uint32", window=window, algorithm="v1"
        ).tolist()


def _draw_below(words: Iterator[int], limit: int) -> int:
    """Lemire (2019), "Fast random integer generation in an interval"."""
    bit_count = 32 if limit < 2**32 else 64
    while True:
        product = (next(words) if bit_count == 32 else next(words) << 32 | next(words)) * limit
        if product % (1 << bit_count) >= (1 << bit_count) % limit:
            return product >> bit_count
