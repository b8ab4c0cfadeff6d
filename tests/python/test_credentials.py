"""TLS, tokens and proxies."""

import socket
import subprocess

import pytest
from relay import STREAMED_SIZE

import variate


@pytest.fixture
def identity(tmp_path):
    """A self-signed certificate for variate.test, and its key."""
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=variate.test"
    names = ["-addext", "subjectAltName=DNS:variate.test"]
    subprocess.run([*command.split(), *names, "-out", cert, "-keyout", key], check=True, capture_output=True)
    return cert, key


def test_mutual_tls_and_tokens(draw, start_server, identity, tmp_path):
    cert, key = identity
    (tokens := tmp_path / "tokens").write_text("a-token-for-this-test\n")
    flags = f"--tls_cert={cert}", f"--tls_key={key}", f"--tls_client_ca={cert}", f"--token_file={tokens}"
    address, tls = start_server(*flags).address, variate.Tls(cert, cert, key, "variate.test")
    for size in 16, STREAMED_SIZE:
        assert draw(size, address, tls=tls, token=tokens.read_text()).size == size
    with pytest.raises(variate.ServerError, match="UNAUTHENTICATED"):
        draw(16, address, tls=tls, token="another")
    for invalid_tls in True, variate.Tls(cert, server_name="variate.test"), variate.Tls(cert, cert, key):
        with pytest.raises(variate.UnavailableError):
            draw(16, address, tls=invalid_tls, token=tokens.read_text(), retries=0)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"address": ""}, "empty"),
        ({"address": "https://localhost:1"}, "URL"),
        ({"address": "localhost:1,variate.invalid:1", "token": "secret"}, "encrypted"),
        ({"address": "localhost.variate.invalid:1", "token": "secret"}, "encrypted"),
        ({"address": "ipv4:127.0.0.1:1,192.0.2.1:1", "token": "secret"}, "encrypted"),
        ({"address": "ipv4:192.0.2.1:1,127.0.0.1:1", "token": "secret"}, "encrypted"),
        ({"address": "variate.invalid:1", "token": "secret", "tls": ""}, "tls = ''"),
        ({"address": "localhost:1", "token": "# secret\n"}, "empty"),
        ({"address": "localhost:1", "token": "secret\nx-other: 1"}, "line 2"),
    ],
)
def test_invalid_settings_are_rejected_before_connecting(settings, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        variate.connect(**settings)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("contents", [b"", b"\n", b"not a certificate", b"-----BEGIN PUBLIC KEY-----\n"])
def test_ca_file_without_a_certificate_is_rejected(tmp_path, contents):
    (file := tmp_path / "ca.pem").write_bytes(contents)
    for connect in variate.connect, variate.aio.connect:
        for ca_file in file, "":
            with pytest.raises(ValueError, match=r"ca_file = .*PEM"):
                connect("localhost:1", tls=variate.Tls(ca_file))


def test_ca_file_emptied_before_the_first_call_is_rejected(identity, closed_address):
    client = variate.connect(closed_address, tls=variate.Tls(identity[0]))
    identity[0].write_bytes(b"")
    with pytest.raises(ValueError, match=r"ca_file = .*empty"):
        client.normal(4)


@pytest.fixture
def token_server(start_server, tmp_path):
    (token_file := tmp_path / "tokens").write_text("first#token\n")
    return start_server(f"--token_file={token_file}")


def test_token_may_be_the_contents_of_a_token_file(token_server):
    for token in "first#token", "\ufeff# comment\r\n\r\n  first#token\t# rotated\r\nsecond\r\n":
        with variate.connect(token_server.address, token=token) as client:
            assert client.normal(4).size == 4


def test_loopback_connections_bypass_proxies(token_server, run_python, monkeypatch):
    port = token_server.address.rpartition(":")[2]
    hosts = ["127.0.0.1", "localhost", "dns:///127.0.0.1", "ipv4:127.0.0.1", "[::ffff:127.0.0.1]"]
    script = """
        import asyncio, sys, variate

        async def draw(address):
            async with variate.aio.connect(address, token="first#token", timeout=30) as client:
                await client.normal(4)

        for address in sys.argv[1:]:
            variate.connect(address, token="first#token", timeout=30).normal(4)
            asyncio.run(draw(address))
    """
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy_address = f"127.0.0.1:{proxy.getsockname()[1]}"
        for name in "grpc_proxy", "https_proxy", "http_proxy":
            monkeypatch.setenv(name, f"http://{proxy_address}")
        for name in "no_grpc_proxy", "no_proxy":
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("GRPC_ADDRESS_HTTP_PROXY", proxy_address)
        monkeypatch.setenv("GRPC_ADDRESS_HTTP_PROXY_ENABLED_ADDRESSES", "127.0.0.0/8")
        run_python(script, *(f"{host}:{port}" for host in hosts))
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
