"""TLS, client certificates, tokens, and what stays out of the logs."""

import shutil
import subprocess

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from plain_stub import Stub, get_error, is_idle, make_request, make_stream_request, pb, read_metric, scrape_metrics
from polling import wait_until

OK = grpc.StatusCode.OK
UNAUTHENTICATED = grpc.StatusCode.UNAUTHENTICATED
UNAVAILABLE = grpc.StatusCode.UNAVAILABLE


class Identity:
    """A self-signed certificate for 127.0.0.1, which is also its own CA."""

    def __init__(self, directory):
        self.cert, self.key = directory / "tls.crt", directory / "tls.key"
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        names = ["-subj", f"/CN={directory.name}", "-addext", "subjectAltName=IP:127.0.0.1"]
        files = ["-out", self.cert, "-keyout", self.key]
        subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
        self.flags = (f"--tls_cert={self.cert}", f"--tls_key={self.key}")

    def make_credentials(self, client=None):
        key_pair = (client.key.read_bytes(), client.cert.read_bytes()) if client else ()
        return grpc.ssl_channel_credentials(self.cert.read_bytes(), *key_pair)


@pytest.fixture
def identity(tmp_path_factory):
    return lambda: Identity(tmp_path_factory.mktemp("identity"))


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "tokens"
    path.write_bytes(b"\xef\xbb\xbffirst-secret\r\n\r\n# the trainers\r  second-secret  # rotated\r\nthird#secret")
    return path


def get_status_code(server, credentials=None, authorization=None):
    with Stub(server.address, credentials) as stub:
        return stub.sample.future(make_request(1), metadata=authorization and [("authorization", authorization)]).code()


def test_certificate_is_reloaded(start_server, identity):
    old, new = identity(), identity()
    server = start_server(*old.flags)
    trusts_old = old.make_credentials()
    assert (
        get_status_code(server, trusts_old),
        get_status_code(server, new.make_credentials()),
        get_status_code(server),
    ) == (OK, UNAVAILABLE, UNAVAILABLE)
    shutil.copy(new.cert, old.cert)
    shutil.copy(new.key, old.key)
    wait_until(lambda: get_status_code(server, new.make_credentials()) == OK)
    assert get_status_code(server, trusts_old) == UNAVAILABLE


def is_reload_failing(server, credential):
    return read_metric(server, "credential_reload_failing", credential=credential) == 1


def count_events(server, name):
    return sum(event["event"] == name for event in server.read_events())


def replace_with_expired_certificate(current, other):
    command = ["openssl", "x509", "-in", other.cert, "-key", current.key, "-days", "-1", "-out", current.cert]
    subprocess.run(command, check=True, capture_output=True)


CERTIFICATE_FAULTS = {
    "empty certificate": lambda current, other: current.cert.write_text(""),
    "truncated chain": lambda current, other: current.cert.write_text(
        current.cert.read_text() + other.cert.read_text()[:200]
    ),
    "expired certificate": replace_with_expired_certificate,
    "mismatched key": lambda current, other: shutil.copy(other.key, current.key),
    "missing key": lambda current, other: current.key.unlink(),
}


@pytest.mark.parametrize("fault", CERTIFICATE_FAULTS)
def test_invalid_key_pair_is_reported_and_the_last_valid_one_stays(start_server, identity, fault):
    current, other = identity(), identity()
    server = start_server(*current.flags)
    credentials = current.make_credentials()
    assert not is_reload_failing(server, "certificate")
    CERTIFICATE_FAULTS[fault](current, other)
    wait_until(lambda: is_reload_failing(server, "certificate"))
    assert get_status_code(server, credentials) == OK
    assert count_events(server, "certificate_not_reloaded") == 1

    shutil.copy(other.cert, current.cert)
    shutil.copy(other.key, current.key)
    wait_until(lambda: not is_reload_failing(server, "certificate"))
    assert get_status_code(server, other.make_credentials()) == OK


def test_empty_client_ca_is_reported_and_the_last_valid_one_stays(start_server, identity):
    server_identity, client = identity(), identity()
    server = start_server(*server_identity.flags, f"--tls_client_ca={client.cert}")
    credentials = server_identity.make_credentials(client)
    client.cert.write_text("")
    wait_until(lambda: is_reload_failing(server, "client_ca"))
    assert get_status_code(server, credentials) == OK
    assert get_status_code(server, server_identity.make_credentials()) == UNAVAILABLE
    assert count_events(server, "client_ca_not_reloaded") == 1


def test_mutual_tls_requires_the_current_client_ca(start_server, identity):
    server_identity, trusted_client, untrusted_client = identity(), identity(), identity()
    server = start_server(*server_identity.flags, f"--tls_client_ca={trusted_client.cert}")
    trusted_credentials = server_identity.make_credentials(trusted_client)
    assert get_status_code(server, trusted_credentials) == OK
    assert (
        get_status_code(server, server_identity.make_credentials(untrusted_client))
        == get_status_code(server, server_identity.make_credentials())
        == UNAVAILABLE
    )
    shutil.copy(untrusted_client.cert, trusted_client.cert)
    wait_until(lambda: get_status_code(server, server_identity.make_credentials(untrusted_client)) == OK)
    assert get_status_code(server, trusted_credentials) == UNAVAILABLE


def test_invalid_credential_files_fail_startup(get_startup_error, identity, token_file):
    server_identity, other = identity(), identity()
    assert "--tls_key" in get_startup_error(f"--tls_cert={server_identity.cert}", f"--tls_key={other.key}")
    assert "--tls_cert" in get_startup_error(f"--tls_cert={token_file}", f"--tls_key={server_identity.key}")
    assert "--tls_client_ca" in get_startup_error(*server_identity.flags, f"--tls_client_ca={token_file}")
    assert "--token_file" in get_startup_error("--token_file", "")
    assert "directory" in get_startup_error(f"--token_file={token_file.parent}")
    token_file.write_text("# nobody\n")
    assert "no token" in get_startup_error(f"--token_file={token_file}")
    token_file.write_text("secret", encoding="utf-16")
    assert "line 1" in get_startup_error(f"--token_file={token_file}")


def test_every_method_except_health_requires_a_token(start_server, token_file):
    server = start_server(f"--token_file={token_file}")
    for good in ("Bearer first-secret", "bearer  second-secret", "Bearer third#secret"):
        assert get_status_code(server, authorization=good) == OK
    for bad in (
        None,
        "Bearer",
        "Bearer first-secre",
        "Bearer first-secrets",
        "first-secret",
        "Bearer # rotated",
        "Bearer third",
    ):
        assert get_status_code(server, authorization=bad) == UNAUTHENTICATED
    with Stub(server.address) as stub:
        reflect = stub.channel.unary_unary("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
        for method in (stub.stream, stub.batch, stub.info, reflect):
            assert get_error(method, b"").code() == UNAUTHENTICATED
        assert health_pb2_grpc.HealthStub(stub.channel).Check.future(health_pb2.HealthCheckRequest()).code() == OK


def test_health_watchers_without_a_token_cannot_fill_the_budget(start_server, token_file):
    server = start_server(f"--token_file={token_file}", "--memory_budget_mb=16")
    with Stub(server.address) as stub:
        health = health_pb2_grpc.HealthStub(stub.channel)
        watches = [health.Watch(health_pb2.HealthCheckRequest()) for _ in range(600)]
        wait_until(lambda: read_metric(server, "shed_total", reason="memory") > len(watches) / 2)
        assert get_status_code(server, authorization="Bearer first-secret") == OK
        wait_until(lambda: health.Check.future(health_pb2.HealthCheckRequest()).code() == OK)


@pytest.mark.parametrize(
    ("contents", "new_token_code", "failing"),
    [
        (b"new  # rotated\n", OK, False),
        (b"# first-secret\nnew\t#first-secret\n", OK, False),
        (b"two words\nnew\n", OK, True),
        ("new\n".encode("utf-16"), UNAUTHENTICATED, True),
        (b"", UNAUTHENTICATED, True),
        (None, UNAUTHENTICATED, True),
    ],
)
def test_token_absent_from_the_file_is_revoked(start_server, token_file, contents, new_token_code, failing):
    server = start_server(f"--token_file={token_file}")
    token_file.unlink() if contents is None else token_file.write_bytes(contents)
    wait_until(lambda: get_status_code(server, authorization="Bearer first-secret") == UNAUTHENTICATED)
    assert get_status_code(server, authorization="Bearer new") == new_token_code
    wait_until(lambda: is_reload_failing(server, "tokens") == failing)
    assert count_events(server, "tokens_not_reloaded") == failing


def test_revocation_ends_only_the_open_streams_of_that_token(start_server, token_file):
    server = start_server(f"--token_file={token_file}")
    with Stub(server.address) as stub:
        revoked, kept = (
            stub.stream(make_stream_request(1 << 23), metadata=[("authorization", f"Bearer {token}")])
            for token in ("first-secret", "second-secret")
        )
        next(revoked), next(kept)
        token_file.write_text("second-secret\n")
        wait_until(lambda: read_metric(server, "calls_total", code="UNAUTHENTICATED") == 1)
        assert get_error(lambda: revoked).code() == UNAUTHENTICATED
        assert list(kept)
        wait_until(lambda: is_idle(server))


def test_non_loopback_address_requires_tls_and_authentication(get_startup_error, identity, token_file):
    for insufficient_flags in ((), identity().flags, (f"--token_file={token_file}",)):
        assert "--allow_insecure" in get_startup_error("--listen=0.0.0.0:0", *insufficient_flags)


def test_non_loopback_address_is_accepted_when_secured_or_allowed(get_startup_error, identity, token_file, monkeypatch):
    # The lack of a GPU is noticed next, so these servers never open a port.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    server_identity = identity()
    for sufficient_flags in (
        ("--allow_insecure",),
        (*server_identity.flags, f"--token_file={token_file}"),
        (*server_identity.flags, f"--tls_client_ca={server_identity.cert}"),
    ):
        assert "GPU" in get_startup_error("--listen=0.0.0.0:0", "--device=cuda", *sufficient_flags)


def test_seeds_and_tokens_reach_neither_logs_nor_metrics(start_server, token_file):
    server = start_server(f"--token_file={token_file}", "--log_level=debug")
    hidden = {"seed": "secret-seed", "path": [{"text": "secret-path"}]}
    with Stub(server.address) as stub:
        token = [("authorization", "Bearer first-secret")]
        stub.sample(make_request(1, **hidden), metadata=token)
        get_error(stub.sample, make_request(1, algorithm="secret", **hidden), metadata=token)
        get_error(stub.stream, make_stream_request(1, offset=9, **hidden), metadata=token)
        get_error(stub.sample, b"\x1a\x09\x1a\x07secret\xff", metadata=token)
        get_error(stub.info, pb.GetServerInfoRequest(), metadata=[("authorization", "Bearer wrong-secret")])
        get_error(stub.channel.unary_unary("/secret/secret"), b"")
    assert sum(entry["event"] == "call_failed" for entry in server.read_events()) == 5
    assert len(server.read_events()) == len(server.log.read_text().splitlines())
    assert "secret" not in server.log.read_text() + str(scrape_metrics(server))
