"""Each call's request and reply messages. Nothing here waits, so both remote clients share it."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ._destination import Destination
from ._errors import InvalidRequestError, ServerError
from ._inputs import convert_chunk_options
from ._messages import write_request
from ._request import Request, get_inputs
from ._types import Array
from .v1 import sampler_service_pb2 as service

_MAX_REPLY_BYTES = 4 << 20  # gRPC's default.
_MAX_PARSED_REPLY_BYTES = 16 << 10  # Up to here, the copies that Protobuf makes cost less than parsing in Python.
_MAX_BATCH_REQUESTS = 1024
_MAX_BATCH_INPUT_BYTES = 16 << 20
_BYTES_PER_STEP = 32  # Also keeps a batch's tuple keys within the server's max_request_messages.
_TENSOR_FIELD = _DATA_FIELD = 15
_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}  # By wire type.


def _bound_reply_bytes(request: Request) -> int:
    """Returns an upper bound on the size of a SampleResponse, which also holds the seed and the shape."""
    seed_bytes = len(request.seed.encode()) if isinstance(request.seed, str) else 0
    return max(request.nbytes, 0) + seed_bytes + 128 + 10 * len(request.shape)


def _estimate_input_bytes(value: object) -> int:
    """Returns the approximate size in a message of a parameter, of keys, or of a part of them."""
    if isinstance(value, tuple):
        return sum(_BYTES_PER_STEP + _estimate_input_bytes(item) for item in value)
    if isinstance(value, str):
        return len(value)
    return value.nbytes if isinstance(value, np.ndarray) else 0


def fits_one_reply(request: Request) -> bool:
    return _bound_reply_bytes(request) <= _MAX_REPLY_BYTES


class IgnoreCallTimeLimit(contextlib.AbstractContextManager[None]):
    """Suppresses the rejection of a unary call past the server's `max_call_seconds`. A stream has no such limit."""

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, InvalidRequestError) and "max_call_seconds" in str(error)


def _write_raw_request(request: Request, message: service.SampleRequest) -> None:
    write_request(request, message)
    message.encoding = service.ENCODING_RAW


def serialize_sample_request(request: Request) -> bytes:
    message = service.SampleRequest()
    _write_raw_request(request, message)
    return message.SerializeToString()


def read_sample_reply(request: Request, reply: bytes, destination: Destination) -> Array:
    """Copies a SampleResponse's tensor to `destination`, and returns the result."""
    is_small = len(reply) <= _MAX_PARSED_REPLY_BYTES
    data = service.SampleResponse.FromString(reply).tensor.data if is_small else _find_tensor_data(reply)
    return destination.assign(_view_result(request, data))


def _view_result(request: Request, data: bytes | memoryview) -> Array:
    """Returns a flat, read-only view."""
    if len(data) != request.nbytes:
        raise ServerError(f"the server sent {len(data)} bytes of a tensor that has {request.nbytes}")
    return np.frombuffer(data, request.dtype)


class Stream:
    """A SampleStream's request and current offset, from which another attempt resumes."""

    def __init__(self, request: Request, offset: int = 0, max_elements: int = 0) -> None:
        offset, max_elements = convert_chunk_options(offset, max_elements)
        self._request = request
        self._message = service.SampleStreamRequest(offset=offset, max_chunk_elements=max_elements)
        _write_raw_request(request, self._message.request)

    def serialize_request(self) -> bytes:
        return self._message.SerializeToString()

    def read_reply(self, reply: bytes) -> Array:
        """Returns a flat, read-only view of a SampleStreamResponse's values."""
        values = np.frombuffer(_find_tensor_data(reply), self._request.dtype)
        self._message.offset += len(values)
        if self._message.offset > self._request.size:
            self.check_complete()
        return values

    def check_complete(self) -> None:
        if self._message.offset != self._request.size:
            raise ServerError(f"the server sent {self._message.offset} of a tensor's {self._request.size} elements")


def _find_tensor_data(reply: bytes) -> memoryview:
    """Returns `tensor.data` without parsing the message, which would copy it twice more."""
    return _find_field(_find_field(memoryview(reply), _TENSOR_FIELD), _DATA_FIELD)


def _find_field(message: memoryview, number: int) -> memoryview:
    position = 0
    while position < len(message):
        tag, position = _read_varint(message, position)
        wire_type = tag & 7
        if wire_type == _VARINT:
            _, position = _read_varint(message, position)
        elif wire_type == _LENGTH_DELIMITED:
            length, position = _read_varint(message, position)
            if tag >> 3 == number:
                return message[position : position + length]
            position += length
        else:
            position += _FIXED_WIDTHS[wire_type]
    return message[:0]


def _read_varint(message: memoryview, position: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := message[position]) & 0x80:
        value |= (byte & 0x7F) << shift
        position, shift = position + 1, shift + 7
    return value | byte << shift, position + 1


class Batch:
    """Many requests, as SampleBatch calls whose results each fit one reply."""

    def __init__(self, requests: Iterable[Request]) -> None:
        self._requests = list(requests)
        self.results: list[Any] = [None] * len(self._requests)

    def serialize_calls(self) -> Iterator[tuple[list[int], bytes]]:
        """Yields each call's request indices and message."""
        for group in self._group_requests():
            message = service.SampleBatchRequest()
            for index in group:
                _write_raw_request(self._requests[index], message.requests.add())
            yield group, message.SerializeToString()

    def _group_requests(self) -> Iterator[list[int]]:
        group: list[int] = []
        group_reply_bytes = group_input_bytes = 0
        for index, request in enumerate(self._requests):
            if not fits_one_reply(request):
                continue
            reply_bytes = _bound_reply_bytes(request)
            input_bytes = sum(map(_estimate_input_bytes, get_inputs(request).values()))
            if group and (
                len(group) == _MAX_BATCH_REQUESTS
                or group_reply_bytes + reply_bytes > _MAX_REPLY_BYTES
                or group_input_bytes + input_bytes > _MAX_BATCH_INPUT_BYTES
            ):
                yield group
                group, group_reply_bytes, group_input_bytes = [], 0, 0
            group.append(index)
            group_reply_bytes += reply_bytes
            group_input_bytes += input_bytes
        if group:
            yield group

    def read_reply(self, group: list[int], reply: bytes) -> None:
        for index, result in zip(group, service.SampleBatchResponse.FromString(reply).results, strict=True):
            if result.HasField("response"):
                request = self._requests[index]
                values = _view_result(request, result.response.tensor.data)
                self.results[index] = values.reshape(request.result_shape).copy()

    def list_remaining(self) -> list[tuple[int, Request]]:
        """Returns the requests that need their own call: they are too large, or failed, possibly transiently."""
        return [(index, request) for index, request in enumerate(self._requests) if self.results[index] is None]
