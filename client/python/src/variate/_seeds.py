"""The seeds of unseeded draws."""

import contextvars
import os

_last_seed = contextvars.ContextVar[int | str | None]("variate.last_seed", default=None)


def last_seed() -> int | str | None:
    """Returns the seed of the latest unseeded draw in this thread or asyncio task. Pass it as `seed` to replay."""
    return _last_seed.get()


def generate_seed(algorithm: object) -> int | str:
    """Returns an integer below 2^63, or for `aes` a text of 256 random bits.

    It comes from the operating system, so that a forked process shares no state.
    """
    is_secret = isinstance(algorithm, str) and algorithm.strip().lower() == "aes"
    seed = os.urandom(32).hex() if is_secret else int.from_bytes(os.urandom(8), "little") >> 1
    _last_seed.set(seed)
    return seed
