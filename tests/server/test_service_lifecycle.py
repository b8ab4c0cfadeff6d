"""Start-up, draining and failover."""

import hashlib
import json
import re
import subprocess
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from plain_stub import Stub, get_error, join_data, make_request, make_stream_request, pb, read_metric
from polling import TIMEOUT_SECONDS, wait_until

import variate

Health = health_pb2.HealthCheckResponse
HEALTH_REQUEST = health_pb2.HealthCheckRequest()
LONG_SIZE = 8_000_000  # More than the connection can buffer.


def find_event(server, name):
    return next((entry for entry in server.read_events() if entry["event"] == name), None)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--color=red", "--color"),
        ("--threads=0", "--threads"),
        ("--device=tpu", "tpu"),
        ("--drain_s=nan", "--drain_s"),
        ("--memory_budget_mb=1", "--memory_budget_mb"),
        ("--listen=50051", "HOST:PORT"),
        ("--listen=127.0.0.1:70000", "HOST:PORT"),
        ("--tls_key=/dev/null", "--tls_cert"),
        ("--token_file=/nowhere", "/nowhere"),
    ],
)
def test_invalid_flag_fails_startup(get_startup_error, flag, cause):
    assert cause in get_startup_error(flag)


@pytest.mark.parametrize("flag", ["--listen", "--metrics_listen", "--health_listen"])
def test_port_in_use_fails_startup(get_startup_error, server, flag):
    assert f"{flag}={server.address}: Address already in use" in get_startup_error(f"{flag}={server.address}")


def test_device_cuda_fails_startup_without_a_gpu(get_startup_error, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "--device=cuda requires a usable GPU" in get_startup_error("--device=CUDA")


def test_the_manual_lists_every_flag(variate_bin):
    usage = subprocess.run([variate_bin / "variate-server", "--help"], capture_output=True, text=True, check=True)
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    listed = set(re.findall(r"^\| `(--\w+)`", manual, re.MULTILINE))
    assert set(re.findall(r"--\w+", usage.stdout)) == listed | {"--help", "--version"}


def test_the_health_port_serves_nothing_else(start_server):
    with Stub(find_event(start_server("--health_listen=127.0.0.1:0"), "serving")["health_listen"]) as stub:
        assert health_pb2_grpc.HealthStub(stub.channel).Check(HEALTH_REQUEST).status == Health.SERVING
        assert get_error(stub.sample, make_request(1)).code() == grpc.StatusCode.UNIMPLEMENTED


def test_sigterm_reports_not_serving_and_lets_open_calls_finish(start_server):
    server = start_server("--health_listen=127.0.0.1:0", "--drain_s=600")
    with Stub(server.address) as stub, Stub(find_event(server, "serving")["health_listen"]) as probe:
        watch = health_pb2_grpc.HealthStub(stub.channel).Watch(HEALTH_REQUEST)
        assert next(watch).status == Health.SERVING
        stream = stub.stream(make_stream_request(LONG_SIZE))
        first = next(stream)

        server.process.terminate()
        assert next(watch).status == Health.NOT_SERVING
        assert health_pb2_grpc.HealthStub(probe.channel).Check(HEALTH_REQUEST).status == Health.NOT_SERVING
        assert read_metric(server, "serving") == 0
        wait_until(lambda: stub.sample.future(make_request(1)).code() == grpc.StatusCode.UNAVAILABLE)
        assert len(join_data([first, *stream])) == 4 * LONG_SIZE
        assert server.process.wait(TIMEOUT_SECONDS) == 0
    assert [json.loads(line)["event"] for line in server.log.read_text().splitlines()][-2:] == ["draining", "stopped"]


def test_a_drain_ends_at_its_deadline(start_server):
    server = start_server("--drain_s=0.5", "--stall_timeout_s=600")
    with Stub(server.address) as stub:
        stream = stub.stream(make_stream_request(1 << 50))
        next(stream)
        server.process.terminate()
        assert server.process.wait(TIMEOUT_SECONDS) == 0
        assert get_error(lambda: stream).code() == grpc.StatusCode.UNAVAILABLE


def test_max_connection_age_does_not_interrupt_a_stream(start_server):
    server = start_server("--max_connection_age_s=0.2", "--log_level=debug")
    with Stub(server.address) as stub:
        stream = stub.stream(make_stream_request(LONG_SIZE))
        first = next(stream)

        def reconnected():
            get_error(stub.sample, pb.SampleRequest())
            return len({entry["peer"] for entry in server.read_events() if entry["event"] == "call_failed"}) > 1

        wait_until(reconnected)
        assert len(join_data([first, *stream])) == 4 * LONG_SIZE


def test_stream_resumes_after_a_replica_is_killed(start_server):
    draw = variate.request.normal(LONG_SIZE, seed=7)
    replicas = [start_server(), start_server()]
    with Stub(replicas[0].address) as stub:
        expected = hashlib.sha256(join_data(stub.stream(make_stream_request(LONG_SIZE, seed=7)))).digest()

    def kill_in_mid_stream():
        """False if the client had received the whole stream before the kill."""
        with variate.connect([replica.address for replica in replicas], retries=20) as client:
            chunks = client.chunks(draw)
            digest = hashlib.sha256(next(chunks))
            replicas.sort(key=lambda replica: read_metric(replica, "calls_in_flight"))
            replicas.pop().kill()
            served_before = read_metric(replicas[0], "elements_total")
            for chunk in chunks:
                digest.update(chunk)
        assert digest.digest() == expected
        replicas.append(start_server())
        return 0 < read_metric(replicas[0], "elements_total") - served_before < LONG_SIZE

    for _ in range(20):
        wait_until(kill_in_mid_stream)
