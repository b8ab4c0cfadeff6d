"""A gRPC relay in front of a real server, which records calls and injects faults."""

import threading

import grpc
from polling import TIMEOUT_SECONDS

STREAMED_SIZE = 1_500_000  # float32 elements that exceed one reply's limit.


class Relay(grpc.GenericRpcHandler):
    """Forwards calls to a server. The n-th of `faults` may change the n-th call's replies."""

    def __init__(self, channel):
        self.channel, self.calls, self.faults, self.peers = channel, [], [], set()

    def service(self, details):
        self.calls.append(details.method.rpartition("/")[2])
        fault = self.faults.pop(0) if self.faults else lambda replies, context: replies
        forward = self.channel.unary_stream(details.method)

        def handle(request, context):
            self.peers.add(context.peer())
            return fault(forward(request), context)

        return grpc.unary_stream_rpc_method_handler(handle)


def create_fault(code, after=0, pushback=None, details="injected"):
    def fault(replies, context):
        for _ in range(after):
            yield next(replies)
        if pushback is not None:
            context.set_trailing_metadata([("grpc-retry-pushback-ms", pushback)])
        context.abort(code, details)

    return fault


class BlockingFault:
    """A fault that sends nothing, and records when the call ends."""

    def __init__(self):
        self.started, self.ended = threading.Event(), threading.Event()

    def __call__(self, replies, context):
        context.add_callback(self.ended.set)
        self.started.set()
        self.ended.wait(TIMEOUT_SECONDS)
        return iter(())
