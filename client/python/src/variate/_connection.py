"""The gRPC channels to a server's replicas, for the blocking and the asyncio client."""

import asyncio
import dataclasses
import itertools
import os
import random
import threading
import time
from types import ModuleType
from typing import Any, Self

import grpc
import grpc.aio

from ._errors import ForkError
from ._settings import Settings, is_loopback, read_pem_files

_MIN_RECONNECT_INTERVAL_SECONDS = 1
_CHANNEL_OPTIONS = (
    ("grpc.service_config", '{"loadBalancingConfig": [{"round_robin": {}}]}'),
    ("grpc.enable_retries", 0),  # gRPC's own retries cannot resume a stream.
    ("grpc.use_local_subchannel_pool", 1),  # A replacement channel opens new connections.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.min_reconnect_backoff_ms", 5000),  # Despite its name, the timeout of a connection attempt.
    ("grpc.dns_min_time_between_resolutions_ms", 1000 * _MIN_RECONNECT_INTERVAL_SECONDS),
    ("grpc.keepalive_time_ms", 30_000),  # Detects a replica that disappears during a call.
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
)
_LOOPBACK_OPTIONS = (
    ("grpc.enable_http_proxy", 0),
    ("grpc.address_http_proxy_enabled_addresses", ""),
    # Loopback needs no large flow-control window. With one, malloc releases and page-faults the buffers of each burst.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 1 << 20),
)
_SERVICE = "/variate.v1.SamplerService/"

system_random = random.SystemRandom()  # Does not advance the program's own seeded `random`.
_grpc_process_id: int | None = None  # The process in which this module first opened a channel.


class Channel:
    """A gRPC channel to one address. Its methods take and return serialized messages."""

    def __init__(self, api: ModuleType, address: str, options: tuple[Any, ...], credentials: Any) -> None:
        self.address = address
        self.opened_at = time.monotonic()
        self.call_count = 0
        self.is_closed = False
        if is_loopback(address):
            options += _LOOPBACK_OPTIONS
        if credentials is None:
            self._channel = api.insecure_channel(address, options)
        else:
            self._channel = api.secure_channel(address, credentials, options)
        self.methods = {
            name: self._channel.unary_unary(_SERVICE + name) for name in ("Sample", "SampleBatch", "GetServerInfo")
        }
        self.methods["SampleStream"] = self._channel.unary_stream(_SERVICE + "SampleStream")

    def close(self) -> Any:
        """Cancels the channel's calls. Under asyncio, the result must be awaited."""
        self.is_closed = True
        return self._channel.close()


class ChannelPool:
    """The current channel for each address, and the replaced channels that still have calls."""

    def __init__(self, api: ModuleType, settings: Settings) -> None:
        self._api = api
        self._options: tuple[Any, ...] = _CHANNEL_OPTIONS
        self._credentials = None
        if settings.tls is not None:
            self._credentials = grpc.ssl_channel_credentials(*read_pem_files(settings.tls))
            if settings.tls.server_name:
                self._options += (("grpc.ssl_target_name_override", settings.tls.server_name),)
        self._current = [self._open_channel(address) for address in settings.addresses]
        self._replaced: list[Channel] = []
        self._closing_tasks: set[asyncio.Task[None]] = set()
        self._lock = threading.Lock()

    def acquire(self, index: int) -> Channel:
        with self._lock:
            channel = self._current[index % len(self._current)]
            channel.call_count += 1
            return channel

    def release(self, channel: Channel, *, reconnect: bool) -> None:
        """With `reconnect`, replaces the channel, since gRPC has no call that resolves a name again."""
        with self._lock:
            channel.call_count -= 1
            if channel.is_closed:
                return
            age = time.monotonic() - channel.opened_at
            if reconnect and age >= _MIN_RECONNECT_INTERVAL_SECONDS and channel in self._current:
                self._current[self._current.index(channel)] = self._open_channel(channel.address)
                self._replaced.append(channel)
            if channel.call_count or channel not in self._replaced:
                return
            self._replaced.remove(channel)
        if (closing := channel.close()) is not None:
            task = asyncio.create_task(closing)
            self._closing_tasks.add(task)  # The event loop holds only a weak reference.
            task.add_done_callback(self._closing_tasks.discard)

    def list_channels(self) -> list[Channel]:
        with self._lock:
            return [*self._current, *self._replaced]

    def _open_channel(self, address: str) -> Channel:
        return Channel(self._api, address, self._options, self._credentials)


class Connection:
    """A client's channels, opened at the first call. `api` is `grpc` or `grpc.aio`."""

    def __init__(self, api: ModuleType, settings: Settings) -> None:
        self._api, self._settings = api, settings
        self._pools: dict[asyncio.AbstractEventLoop | None, ChannelPool] = {}
        self._lock = threading.Lock()
        self.address_indices = itertools.count(system_random.randrange(len(settings.addresses)))
        self.has_had_reply = False

    def get_pool(self) -> ChannelPool:
        global _grpc_process_id
        check_not_forked()
        _grpc_process_id = os.getpid()
        loop = self._get_loop()
        with self._lock:
            if loop not in self._pools:
                self._pools = {key: pool for key, pool in self._pools.items() if key and not key.is_closed()}
                self._pools[loop] = ChannelPool(self._api, self._settings)
            return self._pools[loop]

    def detach_channels(self) -> list[Channel]:
        """Returns the open channels for the caller to close. The next call opens new ones."""
        if is_forked():
            return []
        with self._lock:
            pool = self._pools.pop(self._get_loop(), None)
        return pool.list_channels() if pool else []

    def _get_loop(self) -> asyncio.AbstractEventLoop | None:
        """An asyncio channel works only in the event loop that opened it."""
        return asyncio.get_running_loop() if self._api is grpc.aio else None


def is_forked() -> bool:
    return _grpc_process_id not in (None, os.getpid())


def check_not_forked() -> None:
    if is_forked():
        raise ForkError(
            "gRPC does not support fork, and this process's parent had already called a server; start workers "
            "with multiprocessing's 'spawn' or 'forkserver' method, or draw with variate.local()"
        )


class RemoteClientBase:
    """The settings and channels of a remote client."""

    _API: ModuleType

    def __init__(self, settings: Settings, connection: Connection | None = None) -> None:
        self._settings = settings
        self._connection = connection or Connection(self._API, settings)

    def with_timeout(self, seconds: float | None) -> Self:
        """Returns a client on the same connections whose draws have another timeout."""
        return type(self)(dataclasses.replace(self._settings, timeout=seconds), self._connection)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._settings,)

    def __repr__(self) -> str:
        return f"<variate.{type(self).__name__} of {', '.join(self._settings.addresses)}>"
