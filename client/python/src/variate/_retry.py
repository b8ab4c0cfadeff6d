"""The retry policy of docs/api.md. It computes delays but never waits, so both remote clients share it."""

import time
from typing import Any, Self

from grpc import StatusCode

from ._connection import Channel, ChannelPool, Connection, is_forked, system_random
from ._errors import DeadlineExceededError, Error, InvalidRequestError, ServerError, UnavailableError
from ._settings import Settings

_INITIAL_BACKOFF_SECONDS = 0.05
_MAX_BACKOFF_SECONDS = 1.0
_JITTER = 0.2
_NO_PROGRESS_TIMEOUT_SECONDS = 30.0
_RETRIES_BEFORE_FIRST_REPLY = 5  # About 1.5 s of backoff.
_RETRYABLE_CODES = (StatusCode.UNAVAILABLE, StatusCode.CANCELLED, StatusCode.INTERNAL, StatusCode.UNKNOWN)


class Attempts:
    """The attempts of one call. They share a deadline, and move to the next address after a failure."""

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection, self._settings = connection, settings
        self._address_index = next(connection.address_indices)
        self._deadline = None if settings.timeout is None else time.monotonic() + settings.timeout
        self._acquired: tuple[ChannelPool, Channel] | None = None
        self._failure_count = 0  # Since the last progress, as are the next two.
        self._first_failure_at = 0.0
        self._pushback_ends_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._release_channel(reconnect=False)

    def start(self, method: str, message: bytes) -> Any:
        """Returns what gRPC returns for the method: a reply, an awaitable or a stream."""
        pool, token = self._connection.get_pool(), self._settings.token
        channel = pool.acquire(self._address_index)
        self._acquired = pool, channel
        return channel.methods[method](
            message,
            timeout=None if self._deadline is None else self._deadline - time.monotonic(),
            metadata=None if token is None else (("authorization", f"Bearer {token}"),),
        )

    def record_reply(self, *, is_progress: bool = True) -> None:
        self._connection.has_had_reply = True
        if is_progress:
            self._failure_count = 0

    def compute_delay(self, error: Any) -> float:
        """Returns the seconds to wait after the failed attempt, or raises the call's final error."""
        code, details, pushback = error.code(), error.details(), _read_pushback_seconds(error)
        was_closed_by_caller = self._acquired is not None and self._acquired[1].is_closed
        self._release_channel(reconnect=code == StatusCode.UNAVAILABLE)
        if pushback is not None or code == StatusCode.INVALID_ARGUMENT:
            self.record_reply(is_progress=False)
        is_retryable = code in _RETRYABLE_CODES or (code == StatusCode.RESOURCE_EXHAUSTED and pushback is not None)
        if not is_retryable or was_closed_by_caller or (pushback or 0) < 0:
            raise self._make_error(code, details) from error

        now = time.monotonic()
        if self._failure_count == 0:
            self._first_failure_at = now
        self._failure_count += 1
        self._pushback_ends_at = max(self._pushback_ends_at, now + (pushback or 0))
        # A round tries each address once, without a delay in between.
        round_count, address_offset = divmod(self._failure_count, len(self._settings.addresses))
        delay = 0.0 if address_offset else max(_compute_backoff(round_count), self._pushback_ends_at - now)
        if self._deadline is not None and now + delay >= self._deadline:
            raise self._make_error(StatusCode.DEADLINE_EXCEEDED, details) from error
        if self._is_past_retry_limit(round_count, now + delay):
            addresses = ", ".join(self._settings.addresses)
            raise UnavailableError(f"{addresses} is unavailable: {code.name}: {details}") from error
        self._address_index += 1
        return delay

    def _is_past_retry_limit(self, round_count: int, next_attempt_at: float) -> bool:
        if self._settings.retries is not None:
            return round_count > self._settings.retries
        if not self._connection.has_had_reply:
            return round_count > _RETRIES_BEFORE_FIRST_REPLY
        return next_attempt_at - self._first_failure_at > _NO_PROGRESS_TIMEOUT_SECONDS

    def _release_channel(self, *, reconnect: bool) -> None:
        if self._acquired is not None and not is_forked():
            (pool, channel), self._acquired = self._acquired, None
            pool.release(channel, reconnect=reconnect)

    def _make_error(self, code: StatusCode, details: str) -> Error:
        address = self._settings.addresses[self._address_index % len(self._settings.addresses)]
        if code == StatusCode.INVALID_ARGUMENT:
            return InvalidRequestError(details)
        if code == StatusCode.DEADLINE_EXCEEDED:
            return DeadlineExceededError(f"{address} did not finish within {self._settings.timeout} s: {details}")
        return ServerError(f"{address} returned {code.name}: {details}")


def _read_pushback_seconds(error: Any) -> float | None:
    """As in gRPC, a malformed value counts as negative."""
    text = dict(tuple(error.trailing_metadata() or ())).get("grpc-retry-pushback-ms")
    if text is None:
        return None
    return int(text) / 1000 if text.isdecimal() else -1


def _compute_backoff(round_count: int) -> float:
    backoff = min(_INITIAL_BACKOFF_SECONDS * 2.0 ** min(round_count - 1, 16), _MAX_BACKOFF_SECONDS)
    return backoff * system_random.uniform(1 - _JITTER, 1 + _JITTER)
