"""The base class of the blocking clients, remote and in-process."""

import abc
from collections.abc import Generator, Iterable
from typing import Any, Self

from ._distributions import Distributions
from ._inputs import convert_call
from ._receipt import Receipt, compute_sha256
from ._request import Request
from ._types import Array, Out


class Client(Distributions[Array]):
    """Computes draws. A client is thread-safe and picklable."""

    def _draw(self, *arguments: Any, out: Out) -> Array:
        return self.sample(convert_call(*arguments, out=out), out=out)

    @abc.abstractmethod
    def sample(self, request: Request, *, out: Out = None) -> Array:
        """Computes a request, of any size that fits in memory."""

    @abc.abstractmethod
    def chunks(self, request: Request, *, offset: int = 0, max_elements: int = 0) -> Generator[Array]:
        """Yields the result as flat arrays in row-major order, for tensors larger than memory.

        They start at element `offset`, and hold about 1 MiB each unless `max_elements` is given. Closing or
        dropping the generator stops the work.
        """

    @abc.abstractmethod
    def batch(self, requests: Iterable[Request]) -> list[Array]:
        """Returns the requests' results in order, from as few calls as possible. An error names the index."""

    def receipt(self, request: Request) -> Receipt:
        """Computes a request's receipt in constant memory."""
        return Receipt(request, compute_sha256(self.chunks(request)))

    def replay(self, receipt: Receipt) -> Array:
        """Recomputes a draw. Raises `ReceiptError` if the digest differs."""
        result = self.sample(receipt.request)
        receipt.check(compute_sha256([result]))
        return result

    @abc.abstractmethod
    def close(self) -> None:
        """Releases the connections or threads. A later draw creates new ones."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
