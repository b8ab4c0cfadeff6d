"""The service as plain generated stubs see it, with none of the client library's retries, and its metrics."""

import contextlib
import os
import re
import urllib.request
from pathlib import Path

import grpc
import numpy as np
from polling import TIMEOUT_SECONDS
from prometheus_client.parser import text_string_to_metric_families

from variate.v1 import sampler_service_pb2 as pb

MIB = 1 << 20
SERVICE = "/variate.v1.SamplerService/"
# gRPC would otherwise share one connection between channels, and obey retry hints by itself.
CHANNEL_OPTIONS = (("grpc.use_local_subchannel_pool", 1), ("grpc.enable_retries", 0))
# Otherwise the client would buffer many megabytes of an unread stream.
FIXED_WINDOW = (("grpc.http2.bdp_probe", 0),)


class Stub(contextlib.AbstractContextManager):
    def __init__(self, address, credentials=None, options=FIXED_WINDOW):
        if credentials is None:
            self.channel = grpc.insecure_channel(address, CHANNEL_OPTIONS + options)
        else:
            self.channel = grpc.secure_channel(address, credentials, CHANNEL_OPTIONS + options)
        self.sample = self._method(self.channel.unary_unary, "Sample")
        self.batch = self._method(self.channel.unary_unary, "SampleBatch")
        self.stream = self._method(self.channel.unary_stream, "SampleStream")
        self.info = self._method(self.channel.unary_unary, "GetServerInfo")

    @staticmethod
    def _method(kind, name):
        def serialize(request):
            return request if isinstance(request, bytes) else request.SerializeToString()

        return kind(SERVICE + name, serialize, getattr(pb, name + "Response").FromString)

    def __exit__(self, *exception):
        self.channel.close()


def make_request(*shape, seed=1, encoding="ENCODING_RAW", **fields):
    """A SampleRequest; of normals, unless `fields` names a distribution."""
    message = pb.SampleRequest(shape=shape, encoding=encoding, **fields)
    if seed is not None:
        message.seed.MergeFrom(type(message.seed)(**{"text" if isinstance(seed, str) else "integer": seed}))
    if message.WhichOneof("distribution") is None:
        message.normal.SetInParent()
    return message


def make_stream_request(*shape, offset=0, max_chunk_elements=0, **fields):
    return pb.SampleStreamRequest(
        request=make_request(*shape, **fields), offset=offset, max_chunk_elements=max_chunk_elements
    )


def make_raw_tensor(array):
    return {"dtype": f"DTYPE_{array.dtype.name.upper()}", "shape": array.shape, "data": array.tobytes()}


def make_slow_validation_request(size=1 << 18):
    """A valid request whose `size` squared parameter combinations must each be checked: minutes, by default."""
    values = np.linspace(1, 2, size, dtype=np.float32)
    parameters = {"loc_array": make_raw_tensor(values[:, None]), "scale_array": make_raw_tensor(values[None, :] * 1e-7)}
    return make_request(size, size, truncated_normal=parameters)


def make_upload_request(byte_count):
    """A serialized request of about `byte_count` bytes, which needs no tables and has a one-element reply."""
    loc = np.zeros(byte_count // 4, np.float32)
    return make_request(len(loc), window=[{"size": 1}], normal={"loc_array": make_raw_tensor(loc)}).SerializeToString()


def join_data(replies):
    return b"".join(reply.tensor.data for reply in replies)


def get_error(call, *arguments, **options):
    """The error with which a call, or the reading of its stream, ends."""
    try:
        result = call(*arguments, **options)
        if isinstance(result, grpc.Call):
            for _ in result:
                pass
    except grpc.RpcError as error:
        return error
    raise AssertionError("the call succeeded")


def get_retry_hint_ms(error):
    return int(dict(error.trailing_metadata())["grpc-retry-pushback-ms"])


def scrape_metrics(server):
    with urllib.request.urlopen(server.metrics_url, timeout=TIMEOUT_SECONDS) as page:
        return list(text_string_to_metric_families(page.read().decode()))


def read_metric(server, name, **labels):
    """The sum of a metric's series that have these labels."""
    return sum(
        sample.value
        for family in scrape_metrics(server)
        for sample in family.samples
        if sample.name == f"variate_{name}" and labels.items() <= sample.labels.items()
    )


def read_memory_mib(server, field):
    """A field of /proc/PID/status, such as VmHWM."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+) kB", status)[1]) / 1024


def read_cpu_seconds(server):
    """The server's CPU time, which other processes' load does not inflate."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def is_idle(server):
    return read_metric(server, "calls_in_flight") == 0 and read_metric(server, "memory_used_bytes") == 0
