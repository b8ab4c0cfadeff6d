"""The asyncio client: `await variate.aio.connect(address).normal(...)`."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncGenerator, Coroutine, Iterable, Sequence
from typing import Any, Self

import grpc.aio

from . import _calls
from ._connection import RemoteClientBase, check_not_forked
from ._destination import Destination, get_bytes
from ._distributions import Distributions
from ._errors import prefix_batch_index
from ._inputs import convert_call
from ._receipt import Receipt, compute_sha256
from ._request import Request, freeze_request
from ._retry import Attempts
from ._settings import Tls, create_settings
from ._types import Array, Out
from .v1.sampler_service_pb2 import GetServerInfoResponse

__all__ = ["AsyncClient", "connect"]


def connect(
    address: str | Sequence[str] = "127.0.0.1:50051",
    *,
    tls: Tls | bool | None = None,
    token: str | None = None,
    timeout: float | None = None,
    retries: int | None = None,
) -> "AsyncClient":
    """As `variate.connect`, for asyncio."""
    return AsyncClient(create_settings(address, tls, token, timeout, retries))


class AsyncClient(RemoteClientBase, Distributions[Coroutine[Any, Any, Array]]):
    """The methods of `variate.RemoteClient`, awaitable. Cancelling a task cancels its call."""

    _API = grpc.aio

    def _draw(self, *arguments: Any, out: Out) -> Coroutine[Any, Any, Array]:
        # The caller may modify an array parameter before the coroutine starts.
        return self.sample(freeze_request(convert_call(*arguments, out=out)), out=out)

    async def sample(self, request: Request, *, out: Out = None) -> Array:
        """As `variate.Client.sample`."""
        destination = Destination(request, out)
        if _calls.fits_one_reply(request):
            with _calls.IgnoreCallTimeLimit():
                reply = await self._call("Sample", _calls.serialize_sample_request(request))
                return _calls.read_sample_reply(request, reply, destination)
        async with contextlib.aclosing(self._stream(_calls.Stream(request))) as chunks:
            async for chunk in chunks:
                destination.append(chunk)
        return destination.finish()

    async def chunks(self, request: Request, *, offset: int = 0, max_elements: int = 0) -> AsyncGenerator[Array]:
        """As `variate.Client.chunks`."""
        async with contextlib.aclosing(self._stream(_calls.Stream(request, offset, max_elements))) as chunks:
            async for chunk in chunks:
                if chunk.size:
                    yield chunk.copy()

    async def batch(self, requests: Iterable[Request]) -> list[Array]:
        """As `variate.Client.batch`."""
        batch = _calls.Batch(requests)
        for group, message in batch.serialize_calls():
            with _calls.IgnoreCallTimeLimit():
                batch.read_reply(group, await self._call("SampleBatch", message))
        for index, request in batch.list_remaining():
            with prefix_batch_index(index):
                batch.results[index] = await self.sample(request)
        return batch.results

    async def receipt(self, request: Request) -> Receipt:
        """As `variate.Client.receipt`."""
        digest = hashlib.sha256()
        async for chunk in self.chunks(request):
            digest.update(get_bytes(chunk))
        return Receipt(request, digest.hexdigest())

    async def replay(self, receipt: Receipt) -> Array:
        """As `variate.Client.replay`."""
        result = await self.sample(receipt.request)
        receipt.check(await asyncio.to_thread(compute_sha256, [result]))
        return result

    async def server_info(self) -> GetServerInfoResponse:
        """As `variate.RemoteClient.server_info`."""
        return GetServerInfoResponse.FromString(await self._call("GetServerInfo", b""))

    async def close(self) -> None:
        """As `variate.Client.close`."""
        for channel in self._connection.detach_channels():
            await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _call(self, method: str, message: bytes) -> bytes:
        with Attempts(self._connection, self._settings) as attempts:
            while True:
                try:
                    reply: bytes = await attempts.start(method, message)
                    attempts.record_reply()
                    return reply
                except grpc.RpcError as error:
                    await asyncio.sleep(attempts.compute_delay(error))

    async def _stream(self, stream: _calls.Stream) -> AsyncGenerator[Array]:
        with Attempts(self._connection, self._settings) as attempts:
            while True:
                call = attempts.start("SampleStream", stream.serialize_request())
                try:
                    async for reply in call:
                        values = stream.read_reply(reply)
                        attempts.record_reply(is_progress=values.size > 0)
                        yield values
                        check_not_forked()
                    stream.check_complete()
                    return
                except grpc.RpcError as error:
                    await asyncio.sleep(attempts.compute_delay(error))
                finally:
                    call.cancel()
