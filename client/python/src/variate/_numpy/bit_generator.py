"""A generator's state, and the mapping from NumPy's seeds to Variate's."""

import contextlib
import hashlib
import struct
from collections.abc import Iterator, Mapping
from typing import Any, Self, cast

import numpy as np

from .._errors import format_violation
from .._inputs import convert_integer
from .._request_factory import RequestFactory
from .._types import Seed

_MAX_UINT64 = 2**64 - 1
_MAX_SPAWN_DEPTH = 255  # The call's index is the last of a path's 256 steps.


class VariatePCG64(np.random.PCG64):
    """A PCG64 for the code that bypasses a generator's methods, whose `state` also covers those methods.

    Pickles name this class and its module.
    """

    # engine/generator.cc reads both attributes, and increments the second.
    stream: tuple[Seed, tuple[int | str, ...]]
    """The seed of every request, and its path without the last step."""
    call_count: int

    def __init__(self, seed: Any = None) -> None:
        super().__init__(_TextEntropy(seed) if isinstance(seed, str) else seed)
        self.stream = _derive_stream(self.seed_seq)
        self.call_count = 0

    @contextlib.contextmanager
    def reserve_call(self) -> Iterator[tuple[Seed, tuple[int | str, ...]]]:
        """Yields the next call's seed and path. A failed call returns its index, unless a later one has begun."""
        seed, path = self.stream
        # The engine holds the GIL instead of the lock. So each update is one statement without calls, during which
        # the interpreter does not switch threads.
        with self.lock:
            count = self.call_count = self.call_count + 1
        try:
            yield seed, (*path, count - 1)
        except Exception:
            with self.lock:
                self.call_count -= self.call_count == count
            raise

    @property  # type: ignore[override]
    def state(self) -> dict[str, Any]:
        seed, path = self.stream
        return {**super().state, "variate": {"seed": seed, "path": path, "call_count": self.call_count}}

    @state.setter
    def state(self, value: Mapping[str, Any]) -> None:
        if not isinstance(value, dict):
            raise TypeError(format_violation("state", value, "must be a dict"))
        if "variate" not in value:
            raise ValueError(format_violation("state", value, "must be the state of a variate.Generator"))
        fields = value["variate"]
        request = RequestFactory().uniform((), seed=fields["seed"], path=fields["path"])
        call_count = convert_integer("call_count", fields["call_count"], 0, 2**62)
        np.random.PCG64.state.__set__(self, value)  # type: ignore[attr-defined]
        self.stream, self.call_count = (request.seed, request.path), call_count

    def advance(self, delta: int) -> Self:
        super().advance(delta)
        return self._reseed_stream()

    def jumped(self, jumps: int = 1) -> Self:
        return cast(Self, super().jumped(jumps))._reseed_stream()

    def _reseed_stream(self) -> Self:
        """Programs advance or jump to get an independent stream, so the methods must get one too."""
        self.stream = divmod(super().state["state"]["state"], 2**64), ()
        return self


def create_bit_generator(seed: Any) -> VariatePCG64:
    """Takes every argument that `numpy.random.default_rng` takes, and a text."""
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        seed = seed._bit_generator  # type: ignore[union-attr]
    if isinstance(seed, VariatePCG64):
        return seed
    return VariatePCG64(seed.random_raw(4) if isinstance(seed, np.random.BitGenerator) else seed)


class _TextEntropy(int):
    """A text seed as the entropy of a SeedSequence, which passes the same object on to its children."""

    text: str

    def __new__(cls, text: str) -> Self:
        entropy = super().__new__(cls, int.from_bytes(hashlib.sha256(text.encode()).digest(), "little"))
        entropy.text = str(text)
        return entropy

    def __reduce__(self) -> tuple[Any, ...]:
        return _TextEntropy, (self.text,)


def _derive_stream(sequence: Any) -> tuple[Seed, tuple[int, ...]]:
    if not isinstance(sequence, np.random.SeedSequence):  # Another implementation of ISeedSequence.
        return _hash_integers(sequence.generate_state(4)), ()
    path = tuple(_iterate_integers(sequence.spawn_key))
    if len(path) > _MAX_SPAWN_DEPTH or max(path, default=0) > _MAX_UINT64:
        return _hash_integers(sequence.entropy, path), ()
    if isinstance(sequence.entropy, _TextEntropy):
        return sequence.entropy.text, path
    integers = tuple(_iterate_integers(sequence.entropy))
    if len(integers) not in (1, 2) or max(integers) > _MAX_UINT64:
        return _hash_integers(integers), path
    return (integers[0] if len(integers) == 1 else (integers[0], integers[1])), path


def _iterate_integers(entropy: Any) -> Iterator[int]:
    """Flattens a value that SeedSequence has accepted."""
    if isinstance(entropy, int | np.integer):
        yield int(entropy)
    elif isinstance(entropy, str):
        yield int(entropy, 16 if entropy.startswith("0x") else 10)
    else:
        for item in entropy:
            yield from _iterate_integers(item)


def _hash_integers(*groups: Any) -> tuple[int, int]:
    text = "/".join(",".join(f"{integer:x}" for integer in _iterate_integers(group)) for group in groups)
    return struct.unpack_from("<QQ", hashlib.sha256(text.encode()).digest())
