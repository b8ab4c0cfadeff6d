"""The package's exceptions, and the format of their messages."""

import contextlib
import numbers
import reprlib
from collections.abc import Iterator

import numpy as np


class Error(Exception):
    """The base class of this package's errors."""


class InvalidRequestError(Error, ValueError):
    """A rejected request. The message names the parameter, its value and the violated condition."""


class WindowError(InvalidRequestError, IndexError):
    """A window that is not a basic NumPy index of the tensor."""


class ReceiptError(Error, ValueError):
    """A receipt that cannot be parsed, or whose digest differs from the result's."""


class ServerError(Error):
    """A failed call. The message names the address, and `__cause__` is gRPC's error, if any."""


class UnavailableError(ServerError, ConnectionError):
    """No replica was reachable, or had capacity, within the retry limit."""


class DeadlineExceededError(ServerError, TimeoutError):
    """The client's timeout expired."""


class ForkError(Error, RuntimeError):
    """A remote call in a process that was forked while gRPC was running."""


class _ValueFormatter(reprlib.Repr):
    """Bounds the length, and never reads a tensor's elements, whose memory may be invalid."""

    def repr_int(self, value: int, level: int) -> str:
        return str(value) if value.bit_length() <= 128 else f"an integer of {value.bit_length()} bits"

    def repr_instance(self, value: object, level: int) -> str:
        if isinstance(value, np.ndarray):
            return f"<{value.dtype} {type(value).__name__} of shape {value.shape}>"
        if value is None or isinstance(value, numbers.Number | bytes | range | slice | type | np.generic | np.dtype):
            return super().repr_instance(value, level)
        return f"<{type(value).__name__}>"


_formatter = _ValueFormatter(maxstring=60, maxother=60, maxlevel=3)


def format_violation(name: str, value: object, condition: str) -> str:
    """Returns "NAME = VALUE: CONDITION", the engine's format."""
    return f"{name} = {_formatter.repr(value)}: {condition}"


def make_error(name: str, value: object, condition: str) -> InvalidRequestError:
    return InvalidRequestError(format_violation(name, value, condition))


@contextlib.contextmanager
def prefix_batch_index(index: int) -> Iterator[None]:
    """Adds the index of a batch's request to the message of an `InvalidRequestError`."""
    try:
        yield
    except InvalidRequestError as error:
        raise InvalidRequestError(f"requests[{index}]: {error}") from None
