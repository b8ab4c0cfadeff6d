"""An HTTP/2 proxy that injects faults into the gRPC calls that it forwards."""

import asyncio
import contextlib
import enum
import struct
from collections.abc import Callable
from dataclasses import dataclass

PREFACE_BYTES = 24
GRPC_PREFIX_BYTES = 5
END_STREAM = ACK = 0x1
END_HEADERS = 0x4
CONNECTION_ERRORS = (asyncio.IncompleteReadError, ConnectionError)
# With no HPACK dynamic table, the server's header blocks are independent, so any of them can be dropped.
DISABLE_HEADER_TABLE = struct.pack("!HI", 0x1, 0)


class FrameType(enum.IntEnum):
    DATA = 0x0
    HEADERS = 0x1
    RST_STREAM = 0x3
    SETTINGS = 0x4
    GOAWAY = 0x7
    WINDOW_UPDATE = 0x8


class Http2Error(enum.IntEnum):
    NO_ERROR = 0x0
    INTERNAL_ERROR = 0x2
    REFUSED_STREAM = 0x7
    CANCEL = 0x8


class StatusCode(enum.IntEnum):
    OK = 0
    CANCELLED = 1
    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    RESOURCE_EXHAUSTED = 8
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    UNAUTHENTICATED = 16


@dataclass(frozen=True)
class Status:
    """Ends the call with a gRPC status, and optionally a `grpc-retry-pushback-ms` trailer."""

    code: StatusCode
    pushback: str | None = None


@dataclass(frozen=True)
class Reset:
    """Sends RST_STREAM."""

    error: Http2Error


@dataclass(frozen=True)
class Disconnect:
    """Closes the connection, optionally after a GOAWAY."""

    goaway: bool = False


type Fault = Status | Reset | Disconnect


@dataclass(frozen=True)
class Frame:
    type: int
    flags: int
    stream_id: int
    payload: bytes

    def encode(self) -> bytes:
        return len(self.payload).to_bytes(3) + struct.pack("!BBI", self.type, self.flags, self.stream_id) + self.payload


async def read_frame(reader: asyncio.StreamReader) -> Frame:
    header = await reader.readexactly(9)
    frame_type, flags, stream_id = struct.unpack("!BBI", header[3:])
    return Frame(frame_type, flags, stream_id, await reader.readexactly(int.from_bytes(header[:3])))


def encode_status(status: Status, stream_id: int, *, trailers_only: bool) -> bytes:
    fields = {":status": "200", "content-type": "application/grpc"} if trailers_only else {}
    fields |= {"grpc-status": str(status.code), "grpc-message": "injected fault"}
    if status.pushback is not None:
        fields["grpc-retry-pushback-ms"] = status.pushback
    # HPACK literals without indexing (RFC 7541, 6.2.2); each string is shorter than 127 bytes.
    block = "".join(f"\0{len(name):c}{name}{len(value):c}{value}" for name, value in fields.items())
    return Frame(FrameType.HEADERS, END_STREAM | END_HEADERS, stream_id, block.encode()).encode()


@dataclass
class PendingFault:
    """A fault to inject after the stream's first reply."""

    fault: Fault
    received: bytes = b""

    def get_cut_offset(self) -> int | None:
        """Returns the number of DATA bytes to forward before the fault, once that many have been received."""
        # A status follows a complete message; a transport fault truncates the next one.
        extra_bytes = 0 if isinstance(self.fault, Status) else 100
        offset = GRPC_PREFIX_BYTES + int.from_bytes(self.received[1:GRPC_PREFIX_BYTES]) + extra_bytes
        return offset if len(self.received) >= offset else None


class ProxiedConnection:
    """One client connection. `next_fault` is called once for each call, and returns None to forward it unchanged."""

    def __init__(self, next_fault: Callable[[], Fault | None], *, after_first_reply: bool) -> None:
        self._next_fault = next_fault
        self._after_first_reply = after_first_reply
        self._pending_faults: dict[int, PendingFault] = {}
        self._failed_stream_ids: set[int] = set()

    async def run(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, host: str, port: int) -> None:
        server_reader, self._server = await asyncio.open_connection(host, port)
        self._client = writer
        with contextlib.closing(self._client), contextlib.closing(self._server):
            try:
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._forward_requests(reader))
                    tasks.create_task(self._forward_replies(server_reader))
            except* CONNECTION_ERRORS:
                pass

    async def _forward_requests(self, reader: asyncio.StreamReader) -> None:
        self._server.write(await reader.readexactly(PREFACE_BYTES))
        while True:
            frame = await read_frame(reader)
            if frame.type == FrameType.SETTINGS and not frame.flags & ACK:
                frame = Frame(frame.type, frame.flags, 0, frame.payload + DISABLE_HEADER_TABLE)
            self._server.write(frame.encode())
            if frame.type == FrameType.HEADERS and (fault := self._next_fault()):
                if self._after_first_reply:
                    self._pending_faults[frame.stream_id] = PendingFault(fault)
                else:
                    self._inject(fault, frame.stream_id)
            await self._server.drain()

    async def _forward_replies(self, reader: asyncio.StreamReader) -> None:
        while True:
            frame = await read_frame(reader)
            if frame.stream_id in self._failed_stream_ids:
                self._restore_window(len(frame.payload) if frame.type == FrameType.DATA else 0)
            elif frame.type == FrameType.DATA and frame.stream_id in self._pending_faults:
                self._forward_until_fault(frame)
            else:
                self._client.write(frame.encode())
            await self._client.drain()

    def _forward_until_fault(self, frame: Frame) -> None:
        pending = self._pending_faults[frame.stream_id]
        forwarded_bytes = len(pending.received)
        pending.received += frame.payload
        cut_offset = pending.get_cut_offset()
        payload = pending.received[forwarded_bytes:cut_offset]
        self._client.write(Frame(FrameType.DATA, 0, frame.stream_id, payload).encode())
        if cut_offset is not None:
            self._restore_window(len(frame.payload) - len(payload))
            self._inject(self._pending_faults.pop(frame.stream_id).fault, frame.stream_id)

    def _restore_window(self, dropped_bytes: int) -> None:
        """Returns flow-control credit for data that the client will not receive."""
        if dropped_bytes:
            self._server.write(Frame(FrameType.WINDOW_UPDATE, 0, 0, dropped_bytes.to_bytes(4)).encode())

    def _inject(self, fault: Fault, stream_id: int) -> None:
        self._failed_stream_ids.add(stream_id)
        self._server.write(Frame(FrameType.RST_STREAM, 0, stream_id, Http2Error.CANCEL.to_bytes(4)).encode())
        match fault:
            case Status():
                self._client.write(encode_status(fault, stream_id, trailers_only=not self._after_first_reply))
            case Reset(error):
                self._client.write(Frame(FrameType.RST_STREAM, 0, stream_id, error.to_bytes(4)).encode())
            case Disconnect(goaway):
                if goaway:
                    payload = struct.pack("!II", stream_id, Http2Error.NO_ERROR)
                    self._client.write(Frame(FrameType.GOAWAY, 0, 0, payload).encode())
                raise ConnectionAbortedError
