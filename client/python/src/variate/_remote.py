"""The blocking client of a server."""

import contextlib
import time
from collections.abc import Generator, Iterable, Sequence

import grpc

from . import _calls
from ._client import Client
from ._connection import RemoteClientBase, check_not_forked
from ._destination import Destination
from ._errors import prefix_batch_index
from ._request import Request
from ._retry import Attempts
from ._settings import Tls, create_settings
from ._types import Array, Out
from .v1.sampler_service_pb2 import GetServerInfoResponse


def connect(
    address: str | Sequence[str] = "127.0.0.1:50051",
    *,
    tls: Tls | bool | None = None,
    token: str | None = None,
    timeout: float | None = None,
    retries: int | None = None,
) -> "RemoteClient":
    """Returns a client of a Variate server. It connects at its first draw.

    Args:
        address: `host:port` or another gRPC target, or several, as a list or joined by commas. Draws go round-robin
            over them, and over the addresses that each name resolves to.
        tls: True or a `Tls` to encrypt. False allows sending a token unencrypted to another host.
        token: A bearer token, or the contents of a token file, whose first token is used. A pickled client holds it.
        timeout: The seconds that one draw may take, retries included.
        retries: The most times to retry every address without progress. By default a draw fails after 30 s without
            progress, or after about 1.5 s if the client has never had a reply.
    """
    return RemoteClient(create_settings(address, tls, token, timeout, retries))


class RemoteClient(RemoteClientBase, Client):
    """The result of `variate.connect`."""

    _API = grpc

    def sample(self, request: Request, *, out: Out = None) -> Array:
        destination = Destination(request, out)
        if _calls.fits_one_reply(request):
            with _calls.IgnoreCallTimeLimit():
                reply = self._call("Sample", _calls.serialize_sample_request(request))
                return _calls.read_sample_reply(request, reply, destination)
        with contextlib.closing(self._stream(_calls.Stream(request))) as chunks:
            for chunk in chunks:
                destination.append(chunk)
        return destination.finish()

    def chunks(self, request: Request, *, offset: int = 0, max_elements: int = 0) -> Generator[Array]:
        with contextlib.closing(self._stream(_calls.Stream(request, offset, max_elements))) as chunks:
            yield from (chunk.copy() for chunk in chunks if chunk.size)

    def batch(self, requests: Iterable[Request]) -> list[Array]:
        batch = _calls.Batch(requests)
        for group, message in batch.serialize_calls():
            with _calls.IgnoreCallTimeLimit():
                batch.read_reply(group, self._call("SampleBatch", message))
        for index, request in batch.list_remaining():
            with prefix_batch_index(index):
                batch.results[index] = self.sample(request)
        return batch.results

    def server_info(self) -> GetServerInfoResponse:
        """Returns the server's version, algorithms, devices and limits."""
        return GetServerInfoResponse.FromString(self._call("GetServerInfo", b""))

    def close(self) -> None:
        for channel in self._connection.detach_channels():
            channel.close()

    def _call(self, method: str, message: bytes) -> bytes:
        with Attempts(self._connection, self._settings) as attempts:
            while True:
                try:
                    reply: bytes = attempts.start(method, message)
                    attempts.record_reply()
                    return reply
                except grpc.RpcError as error:
                    time.sleep(attempts.compute_delay(error))
                except KeyboardInterrupt:
                    self._abandon_channels()
                    raise

    def _stream(self, stream: _calls.Stream) -> Generator[Array]:
        with Attempts(self._connection, self._settings) as attempts:
            while True:
                call = attempts.start("SampleStream", stream.serialize_request())
                try:
                    for reply in call:
                        values = stream.read_reply(reply)
                        attempts.record_reply(is_progress=values.size > 0)
                        yield values
                        check_not_forked()
                    stream.check_complete()
                    return
                except grpc.RpcError as error:
                    time.sleep(attempts.compute_delay(error))
                except KeyboardInterrupt:
                    self._abandon_channels()
                    raise
                finally:
                    call.cancel()

    def _abandon_channels(self) -> None:
        """Ctrl-C inside gRPC's Python code can leave a channel's lock held, so that its later calls would block."""
        self._connection.detach_channels()
