"""A loopback TCP proxy for one connection, which delays or pauses the client's bytes."""

import contextlib
import math
import queue
import socket
import threading
import time

RECEIVE_BYTES = 1 << 20


class DelayProxy(contextlib.AbstractContextManager):
    def __init__(self, server_address, *, delay_seconds=0, pause_after_bytes=math.inf):
        self.paused = threading.Event()
        self.peak_delayed_bytes = 0
        self._delay_seconds, self._pause_after_bytes = delay_seconds, pause_after_bytes
        self._resumed = threading.Event()
        self._chunks = queue.SimpleQueue()
        self._forwarded_bytes = 0
        host, port = server_address.rsplit(":", 1)
        self._server = socket.create_connection((host, int(port)))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._server, self._listener]
        self._threads = []
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._start_thread(self._receive_requests)
        self._start_thread(self._forward_requests)

    def resume(self):
        self._resumed.set()

    def __exit__(self, *exception):
        self.resume()
        self._chunks.put(None)
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join()
        for connection in self._sockets:
            connection.close()

    def _start_thread(self, function, *arguments):
        def run_until_disconnected():
            with contextlib.suppress(OSError):
                function(*arguments)

        thread = threading.Thread(target=run_until_disconnected)
        thread.start()
        self._threads.append(thread)

    def _receive_requests(self):
        client, _ = self._listener.accept()
        self._sockets.append(client)
        for connection in (client, self._server):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._start_thread(self._forward_replies, client)
        received_bytes = 0
        while data := client.recv(RECEIVE_BYTES):
            received_bytes += len(data)
            self.peak_delayed_bytes = max(self.peak_delayed_bytes, received_bytes - self._forwarded_bytes)
            self._chunks.put((time.monotonic() + self._delay_seconds, data))

    def _forward_requests(self):
        for send_time, data in iter(self._chunks.get, None):
            time.sleep(max(0, send_time - time.monotonic()))
            self._forwarded_bytes += len(data)
            if self._forwarded_bytes > self._pause_after_bytes:
                self.paused.set()
                self._resumed.wait()
            self._server.sendall(data)

    def _forward_replies(self, client):
        while data := self._server.recv(RECEIVE_BYTES):
            client.sendall(data)
