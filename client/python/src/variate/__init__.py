"""Random tensors by seed and shape: the same bytes everywhere, and any window on its own.

`connect` returns a client of a server and `local` one that computes in this process. `variate.aio` and `variate.dask`
offer the same distributions for asyncio and Dask. `Generator` replaces `numpy.random.default_rng`.
"""

from . import aio
from ._client import Client
from ._distributions import Distributions
from ._errors import (
    DeadlineExceededError,
    Error,
    ForkError,
    InvalidRequestError,
    ReceiptError,
    ServerError,
    UnavailableError,
    WindowError,
)
from ._local import LocalClient, local
from ._numpy.generator import Generator
from ._receipt import Receipt
from ._remote import RemoteClient, connect
from ._request import Request
from ._request_factory import RequestFactory
from ._seeds import last_seed
from ._settings import Tls

__version__ = "1.0.0"

request = RequestFactory()
"""Describes draws: `variate.request.normal(...)` is a `Request`, for batches, chunks and receipts."""

__all__ = [
    "Client",
    "DeadlineExceededError",
    "Distributions",
    "Error",
    "ForkError",
    "Generator",
    "InvalidRequestError",
    "LocalClient",
    "Receipt",
    "ReceiptError",
    "RemoteClient",
    "Request",
    "ServerError",
    "Tls",
    "UnavailableError",
    "WindowError",
    "aio",
    "connect",
    "last_seed",
    "local",
    "request",
]
